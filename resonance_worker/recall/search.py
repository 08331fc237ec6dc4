"""One recall: associations, episodes and notes for a query, from one snapshot of the journal."""

import random
from dataclasses import dataclass, field
from datetime import UTC, tzinfo
from sqlite3 import Connection
from typing import Any

from producer.contract.errors import UnavailableError
from producer.contract.zones import zone_named
from resonance_worker.agent_stores import AgentStores
from resonance_worker.journal import episodes, memories
from resonance_worker.journal.episodes_search import Filters
from resonance_worker.journal.memories import Memory
from resonance_worker.language.reader import Language
from resonance_worker.language.terms import terms
from resonance_worker.recall import notes
from resonance_worker.recall.associations import Associations, Link
from resonance_worker.recall.hits import Hit, hits
from resonance_worker.recall.meaning import Meaning, meaning
from resonance_worker.recall.query import Query, clipped, read_query
from resonance_worker.recall.ranking import Candidates, survey

MOST_NOTES = 5


@dataclass(frozen=True, slots=True)
class SearchRequest:
    """`at` is the asker's present. With `only_relevant`, episodes that merely rank best are left out."""

    user: str
    text: str
    at: int
    session: str | None = None
    associations: int = 20
    episodes: int = 5
    hops: int = 1
    explain: bool = False
    only_relevant: bool = False
    filters: Filters = field(default_factory=Filters)
    time_zone: str | None = None


@dataclass
class SearchResult:
    """`understood` is whether the memory knows every concept of the query. `terms` are its rarest first."""

    memory: int | None = None
    generation: int = 0
    concepts: list[str] = field(default_factory=list)
    understood: bool = False
    links: dict[str, list[Link]] = field(default_factory=dict)
    explained_links: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    hits: list[Hit] = field(default_factory=list)
    notes: list[dict[str, Any]] = field(default_factory=list)
    terms: list[str] = field(default_factory=list)
    degraded: str | None = None
    zone: tzinfo = UTC
    """The request's, or else the user's default, or else that of their latest event that has one."""


class Search:
    def __init__(self, stores: AgentStores, language: Language, request: SearchRequest) -> None:
        self._stores = stores
        self._language = language
        self._request = request
        self._found = SearchResult(zone=zone_named(request.time_zone))

    def run(self, source: random.Random) -> SearchResult:
        request, found = self._request, self._found
        with self._stores.journal.read() as db:
            memory = memories.find(db, request.user)
            if memory is None:
                found.concepts = list(dict.fromkeys(names[0] for names in self._spellings()))
                return found
            found.memory, found.generation = memory.id, memory.generation
            found.zone = self._zone(db, memory)
            if request.text.strip():
                self._recall(db, memory, source)
        return found

    def surveyed(self) -> Candidates | None:
        """What the ranker is given, for fitting it."""
        with self._stores.journal.read() as db:
            memory = memories.find(db, self._request.user)
            if memory is None:
                return None
            self._found.zone = self._zone(db, memory)
            query, sense = self._read(db, memory)
            return self._survey(db, memory, query, sense, self._associations(db, memory))

    def _recall(self, db: Connection, memory: Memory, source: random.Random) -> None:
        request, found = self._request, self._found
        associations = self._associations(db, memory)
        found.concepts, found.understood = associations.concepts, associations.understood
        found.links = associations.links(request.associations, hops=request.hops, source=source)
        if request.explain:
            found.explained_links = associations.explained(found.links)
        query, sense = self._read(db, memory)
        vector, words = sense.vector if sense else None, terms(clipped(request.text))
        found.notes = notes.relevant(
            db, memory.id, vector=vector, terms=words, now=request.at, limit=MOST_NOTES
        )
        if (
            request.episodes
            and memory.messages
            and (surveyed := self._survey(db, memory, query, sense, associations))
        ):
            found.terms = surveyed.keywords.terms
            found.hits = hits(
                db,
                surveyed,
                request.episodes,
                session=request.session,
                explain=request.explain,
                only_relevant=request.only_relevant,
            )

    def _zone(self, db: Connection, memory: Memory) -> tzinfo:
        return zone_named(self._request.time_zone or memories.zone_in_force(db, memory))

    def _spellings(self) -> list[list[str]]:
        text = clipped(self._request.text)
        return self._language.query_concepts(text, self._stores.parameters.lexicon) if text.strip() else []

    def _associations(self, db: Connection, memory: Memory) -> Associations:
        associations = Associations(self._stores, db, memory, depth=2 * self._request.associations)
        associations.look_up(self._spellings())
        return associations

    def _read(self, db: Connection, memory: Memory) -> tuple[Query, Meaning | None]:
        request, speakers = self._request, episodes.speakers(db, memory.id)
        query = read_query(request.text, at=request.at, speakers=speakers, zone=self._found.zone)
        try:
            vector = self._language.embed([query.topic])[0]
            self._stores.check_embedder(self._language.embedder_name, len(vector))
            return query, meaning(self._stores, db, memory, self._language, vector)
        except UnavailableError:
            self._found.degraded = "the embedder is unavailable, so messages were found by keyword only"
            return query, None

    def _survey(
        self, db: Connection, memory: Memory, query: Query, sense: Meaning | None, associations: Associations
    ) -> Candidates | None:
        return survey(
            self._stores,
            db,
            memory,
            query,
            meaning=sense,
            associated=associations.messages(),
            filters=self._request.filters,
            wanted=self._request.episodes,
        )

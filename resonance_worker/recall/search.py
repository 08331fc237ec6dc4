"""One recall: associations, ranked messages and notes for a query, from one snapshot of the journal."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, tzinfo
from sqlite3 import Connection
from typing import Any

from producer.contract.errors import UnavailableError
from producer.contract.zones import zone_named
from resonance_worker.agent_stores import AgentStores
from resonance_worker.journal import episodes, episodes_search, memories
from resonance_worker.journal.episodes_search import Filters
from resonance_worker.journal.memories import Memory
from resonance_worker.language.embedding import TextRefusedError
from resonance_worker.language.foreign import is_foreign, is_unreadable, without_function_words
from resonance_worker.language.reader import Language
from resonance_worker.language.terms import terms
from resonance_worker.recall import aliases, instructions, notes, question, scope
from resonance_worker.recall.associations import Associations, Link
from resonance_worker.recall.linker import Revision
from resonance_worker.recall.meaning import Meaning, meaning
from resonance_worker.recall.model import Models, fitted
from resonance_worker.recall.query import Query, read_query
from resonance_worker.recall.ranking import Candidates, Ranking, survey
from resonance_worker.recall.relevance import relevant
from resonance_worker.recall.revisions import revisions

MOST_NOTES = 5
_ANCHORS_AMONG = 30
_SEEDS_PER_EPISODE = 3


@dataclass(frozen=True, slots=True)
class SearchRequest:
    """`at` is the asker's present, and `as_of` the last instant whose messages and notes count.

    A search `for_block` leaves out the messages that merely rank best, and finds the standing instructions.
    """

    text: str
    at: int
    session: str | None = None
    associations: int = 20
    episodes: int = 5
    hops: int = 1
    explain: bool = False
    for_block: bool = False
    filters: Filters = field(default_factory=Filters)
    time_zone: str | None = None
    as_of: int | None = None


@dataclass
class SearchResult:
    """`understood` is whether the memory knows every concept of the query."""

    generation: int = 0
    concepts: list[str] = field(default_factory=list)
    understood: bool = False
    links: dict[str, list[Link]] = field(default_factory=dict)
    explained_links: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    rankings: list[Ranking] = field(default_factory=list)
    notes: list[dict[str, Any]] = field(default_factory=list)
    instructions: list[dict[str, Any]] = field(default_factory=list)
    query: Query | None = None
    degraded: str | None = None
    zone: tzinfo = UTC
    """The request's, or else the user's default, or else that of their latest event that has one."""


class Search:
    """`db` is a snapshot that the caller holds for as long as it uses the result."""

    def __init__(
        self,
        stores: AgentStores,
        language: Language,
        db: Connection,
        request: SearchRequest,
        models: Models | None = None,
    ) -> None:
        self._stores, self._language, self._db = stores, language, db
        self._request, self._models = request, models or fitted()
        self._found = SearchResult(zone=zone_named(request.time_zone))

    def run(self, searched: Sequence[Memory], source: random.Random) -> SearchResult:
        """The first is the asker's own memory, which gives the zone, aliases, links and instructions."""
        request, found = self._request, self._found
        text = question.without_preamble(request.text)
        if not searched:
            found.concepts = list(dict.fromkeys(names[0] for names in self._spellings(text)))
            return found
        own = searched[0]
        found.generation = own.generation
        found.zone = zone_named(request.time_zone or memories.zone_in_force(self._db, own))
        if text.strip():
            self._recall(searched, question.without_header(self._db, own, text), source)
        elif request.for_block:
            found.instructions = instructions.applying(
                self._db, own.id, vector=None, terms=[], until=request.as_of
            )
        return found

    def _recall(self, searched: Sequence[Memory], text: str, source: random.Random) -> None:
        db, request, found, own = self._db, self._request, self._found, searched[0]
        associations = self._associations(own, text, source)
        known = aliases.expansions(db, own.id, text, until=request.as_of)
        meant = aliases.expanded(text, known)
        query = found.query = read_query(
            meant, at=request.at, speakers=episodes.speakers(db, own.id), zone=found.zone
        )
        if request.for_block and is_foreign(query.topic):
            query = found.query = replace(query, terms=terms(without_function_words(query.topic)))
        sense = self._meaning(own, query)
        vector, words = sense.vector if sense else None, terms(meant)
        if request.for_block:
            found.instructions = instructions.applying(
                db, own.id, vector=vector, terms=words, until=request.as_of
            )
            if "acknowledgement" in query.cues:
                return
        for memory in searched:
            found.notes += notes.relevant(
                db, memory.id, meant, vector=vector, until=request.as_of, limit=MOST_NOTES
            )
            if request.episodes and memory.messages:
                around = sense and meaning(self._stores, db, memory, self._language, sense.vector)
                self._rank(memory, text, query, around, associations.messages() if memory is own else {})
        found.notes = sorted(found.notes, key=lambda note: -note["score"])[:MOST_NOTES]
        leading = notes.about_user(db, own.id, until=request.as_of) if "overview" in query.cues else []
        leading += [{**alias.note, "score": 1.0} for alias in known]
        found.notes = list({note["id"]: note for note in (*leading, *found.notes)}.values())

    def _spellings(self, text: str) -> list[list[str]]:
        return self._language.query_concepts(text, self._stores.parameters.lexicon) if text.strip() else []

    def _associations(self, memory: Memory, text: str, source: random.Random) -> Associations:
        request, found = self._request, self._found
        associations = Associations(self._stores, self._db, memory, depth=2 * request.associations)
        associations.look_up(self._spellings(text))
        found.concepts, found.understood = associations.concepts, associations.understood
        found.links = associations.links(request.associations, hops=request.hops, source=source)
        if request.explain:
            found.explained_links = associations.explained(found.links)
        return associations

    def _meaning(self, memory: Memory, query: Query) -> Meaning | None:
        try:
            if self._request.for_block and is_unreadable(query.topic, self._language):
                return None
            vector = self._language.embed([query.topic])[0]
            self._stores.check_embedder(self._language.embedder_name, len(vector))
            return meaning(self._stores, self._db, memory, self._language, vector)
        except UnavailableError:
            self._found.degraded = "the embedder is unavailable, so messages were found by keyword only"
        except TextRefusedError:
            self._found.degraded = "the embedder refused the query, so messages were found by keyword only"
        return None

    def _rank(
        self, memory: Memory, text: str, query: Query, sense: Meaning | None, associated: dict[int, float]
    ) -> None:
        request = self._request
        candidates = survey(
            self._stores,
            self._db,
            memory,
            query,
            meaning=sense,
            associated=associated,
            filters=self._filters(memory, text, query),
            wanted=request.episodes // _SEEDS_PER_EPISODE if request.for_block else request.episodes,
        )
        if candidates is None:
            return
        log_odds = self._models.ranker.log_odds(candidates.features)
        if request.for_block:
            candidates = replace(
                candidates, allowed=relevant(candidates, log_odds, self._models.gate).tolist()
            )
        rows = candidates.best(log_odds, request.episodes, session=request.session)
        links = self._revisions(memory, candidates, rows)
        self._found.rankings.append(Ranking(memory, candidates, log_odds, rows, links))

    def _filters(self, memory: Memory, text: str, query: Query) -> Filters:
        request, filters = self._request, self._request.filters
        if request.as_of is not None and (filters.until is None or request.as_of < filters.until):
            filters = replace(filters, until=request.as_of)
        if "recap" in query.cues:
            return scope.last_conversation(self._db, memory, filters, session=request.session, at=request.at)
        return scope.labelled(self._db, memory, filters, text)

    def _revisions(self, memory: Memory, candidates: Candidates, rows: list[int]) -> list[Revision]:
        best = [candidates.pool.rows[row] for row in rows]
        links = revisions(
            self._stores,
            self._db,
            memory,
            [row.id for row in best[:_ANCHORS_AMONG] if row.role == "user"],
            until=candidates.filters.until,
            terms=candidates.query.terms,
            meaning=candidates.meaning,
            pool=[row.id for row in best],
        )
        if not (links and candidates.filters):
            return links
        passing = episodes_search.passing(
            self._db, {id for link in links for id in link[:2]}, candidates.filters
        )
        return [link for link in links if passing.issuperset(link[:2])]

"""One recall: associations, ranked messages and notes for a query, from one snapshot of the journal."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, tzinfo
from sqlite3 import Connection
from typing import Any

from producer.contract import tracing
from producer.contract.errors import UnavailableError
from producer.contract.zones import zone_named
from resonance_worker.agent_stores import AgentStores
from resonance_worker.journal import episodes, episodes_search, memories, unlinked
from resonance_worker.journal.episodes_search import Filters
from resonance_worker.journal.memories import Memory
from resonance_worker.language.embedding import TextRefusedError
from resonance_worker.language.reader import Language
from resonance_worker.language.terms import terms
from resonance_worker.recall import aliases, instructions, notes, question, scope
from resonance_worker.recall.associations import Associations, Link, explained, strongest
from resonance_worker.recall.linker import Revision
from resonance_worker.recall.meaning import Meaning, Vector, meaning
from resonance_worker.recall.model import Models, fitted
from resonance_worker.recall.other_languages import in_own_language, is_unreadable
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
    """`understood` is whether a memory knows every concept of the query."""

    searched: Sequence[Memory] = ()
    generation: int = 0
    concepts: list[str] = field(default_factory=list)
    understood: bool = False
    links: dict[str, list[Link]] = field(default_factory=dict)
    explained_links: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    ranking: Ranking | None = None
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
        """The first is the asker's own memory, which alone gives the zone, aliases and instructions."""
        request, found, own = self._request, self._found, searched[0]
        text = question.without_preamble(request.text)
        found.searched, found.generation = searched, own.generation
        found.zone = zone_named(request.time_zone or memories.zone_in_force(self._db, own))
        if not any(memory.id for memory in searched):
            found.concepts = list(dict.fromkeys(names[0] for names in self._spellings(text)))
        elif text.strip():
            self._recall(question.without_header(self._db, own, text), source)
        elif request.for_block:
            self._find_instructions(None, [])
        return found

    def _recall(self, text: str, source: random.Random) -> None:
        db, request, found = self._db, self._request, self._found
        associations = self._associations(text, source)
        known = aliases.expansions(db, found.searched[0].id, text, until=request.as_of)
        meant = aliases.expanded(text, known)
        speakers = dict.fromkeys(name for one in found.searched for name in episodes.speakers(db, one.id))
        query = found.query = read_query(meant, at=request.at, speakers=list(speakers), zone=found.zone)
        query = found.query = in_own_language(query, self._language, for_block=request.for_block)
        sense = self._meaning(query)
        vector = sense.scaled if sense else None
        if request.for_block:
            self._find_instructions(vector, terms(meant))
            if "acknowledgement" in query.cues:
                return
        self._find_notes(meant, query, vector, [{**alias.note, "score": 1.0} for alias in known])
        if request.episodes and any(memory.messages for memory in found.searched):
            ties = (tie for each in associations for tie in each.messages().items())
            self._rank(text, query, sense, dict(sorted(ties, key=lambda tie: -tie[1])))

    @tracing.stage("recall.instructions")
    def _find_instructions(self, vector: Vector | None, words: list[str]) -> None:
        own = self._found.searched[0]
        found = instructions.applying(self._db, own.id, vector=vector, terms=words, until=self._request.as_of)
        self._found.instructions = notes.held_by(own, found)

    @tracing.stage("recall.notes")
    def _find_notes(
        self, text: str, query: Query, vector: Vector | None, named: list[dict[str, Any]]
    ) -> None:
        db, searched, until = self._db, self._found.searched, self._request.as_of
        leading = notes.about_user(db, searched[0].id, until=until) if "overview" in query.cues else []
        best = notes.best_of(db, searched, text, vector=vector, until=until, limit=MOST_NOTES)
        every = (*notes.held_by(searched[0], [*leading, *named]), *best)
        self._found.notes = list({(note["memory"], note["id"]): note for note in every}.values())

    def _spellings(self, text: str) -> list[list[str]]:
        return self._language.query_concepts(text, self._stores.parameters.lexicon) if text.strip() else []

    @tracing.stage("recall.associations")
    def _associations(self, text: str, source: random.Random) -> list[Associations]:
        request, found, spellings = self._request, self._found, self._spellings(text)
        each = [Associations(self._stores, self._db, one, 2 * request.associations) for one in found.searched]
        for associations in each:
            associations.look_up(spellings)
        knowing = [one for one in each if one.held] or each[:1]
        found.concepts = list(dict.fromkeys(name for one in knowing for name in one.concepts))
        found.understood = any(one.understood for one in knowing)
        links = [one.links(request.associations, hops=request.hops, source=source) for one in knowing]
        found.links = strongest(links, request.associations)
        if request.explain:
            found.explained_links = explained(found.links, zip(knowing, links, strict=True))
        return knowing

    @tracing.stage("recall.embed")
    def _meaning(self, query: Query) -> Meaning | None:
        try:
            if self._request.for_block and is_unreadable(query.topic, self._language):
                return None
            vector = self._language.embed([query.topic])[0]
            self._stores.check_embedder(self._language.embedder_name, len(vector))
            return meaning(self._stores, self._db, self._found.searched, self._language, vector)
        except UnavailableError:
            self._found.degraded = "the embedder is unavailable, so messages were found by keyword only"
        except TextRefusedError:
            self._found.degraded = "the embedder refused the query, so messages were found by keyword only"
        return None

    @tracing.stage("recall.rank")
    def _rank(self, text: str, query: Query, sense: Meaning | None, associated: dict[int, float]) -> None:
        request = self._request
        # "Where did we leave off?" is about the asker's own conversations.
        searched = self._found.searched[: 1 if "recap" in query.cues else None]
        candidates = survey(
            self._stores,
            self._db,
            searched,
            query,
            meaning=sense,
            associated={} if "recap" in query.cues and len(self._found.searched) > 1 else associated,
            filters=self._filters(searched, text, query),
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
        self._found.ranking = Ranking(candidates, log_odds, rows, self._revisions(candidates, rows))

    def _filters(self, searched: Sequence[Memory], text: str, query: Query) -> Filters:
        db, request, filters = self._db, self._request, self._request.filters
        if request.as_of is not None and (filters.until is None or request.as_of < filters.until):
            filters = replace(filters, until=request.as_of)
        if "recap" in query.cues:
            return scope.last_conversation(db, searched[0], filters, session=request.session, at=request.at)
        narrowed = (scope.labelled(db, memory, filters, text) for memory in searched)
        return next((one for one in narrowed if one != filters), filters)

    @tracing.stage("recall.revisions")
    def _revisions(self, candidates: Candidates, rows: list[int]) -> list[Revision]:
        best = [candidates.pool.rows[row] for row in rows]
        links = revisions(
            self._stores,
            self._db,
            self._found.searched,
            [row.id for row in best[:_ANCHORS_AMONG] if row.role == "user"],
            until=candidates.filters.until,
            terms=candidates.query.terms,
            meaning=candidates.meaning,
            pool=[row.id for row in best],
        )
        links = self._without_unlinked(links)
        if not (links and candidates.filters):
            return links
        passing = episodes_search.passing(
            self._db, {id for link in links for id in link[:2]}, candidates.filters
        )
        return [link for link in links if passing.issuperset(link[:2])]

    def _without_unlinked(self, links: list[Revision]) -> list[Revision]:
        if not (links and (denied := unlinked.pairs(self._db, (one.id for one in self._found.searched)))):
            return links
        names = unlinked.fingerprints(self._db, {id for link in links for id in link[:2]})
        return [link for link in links if (names[link.earlier], names[link.later]) not in denied]

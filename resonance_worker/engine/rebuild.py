"""Checking the indexes against the journal, remaking them, and reading its text again with other models."""

from collections.abc import Sequence
from sqlite3 import Connection

from resonance_worker.agent_stores import AgentStores
from resonance_worker.engine.storing import concept_ids, id_pairs
from resonance_worker.engine.time_zones import with_default_zone
from resonance_worker.journal import concepts, edges, events, marks, memories, messages, meta
from resonance_worker.journal.events import StoredEvent
from resonance_worker.language.reader import Language
from resonance_worker.notes import recording, summaries
from resonance_worker.rules.records import Extraction

_BATCH = 64


def rebuild(stores: AgentStores) -> None:
    with stores.journal.write() as db:
        meta.put(db, "recount", True)
        stores.recount(db)
    stores.graph.flush(force=True)
    stores.vectors.replace()
    stores.vectors.flush()


def re_extract(stores: AgentStores, language: Language) -> int:
    """How many events were read again. Follow it with `rebuild`. If it is cut short, run it again."""
    _begin(stores, language)
    after = done = 0
    while batch := _next_batch(stores, after):
        extractions = language.extract([stored.event for stored in batch], stores.parameters.lexicon)
        with stores.journal.write() as db:
            _replace(db, batch, extractions)
        after, done = batch[-1].row, done + len(batch)
    _finish(stores, language)
    return done


def _begin(stores: AgentStores, language: Language) -> None:
    language.warm(stores.parameters.lexicon)
    held = stores.embedder
    if held and held != {"name": language.embedder_name, "dimensions": language.dimensions}:
        stores.vectors.replace(unusable=True)
        # Until the last vector is replaced, the journal matches no embedder.
        with stores.journal.write() as db:
            stores.record_embedder(
                db, f"an unfinished change to {language.embedder_name}", language.dimensions
            )
            messages.drop_vectors(db)


def _next_batch(stores: AgentStores, after: int) -> list[StoredEvent]:
    with stores.journal.read() as db:
        return events.with_text(db, after=after, limit=_BATCH)


def _replace(db: Connection, batch: Sequence[StoredEvent], extractions: Sequence[Extraction]) -> None:
    meta.put(db, "recount", True)
    for stored, extracted in zip(batch, extractions, strict=True):
        # A `forget` or retention may have taken text while the models were reading it.
        if events.with_text(db, after=stored.row - 1, limit=1) != [stored]:
            continue
        extraction = _zoned(db, stored, extracted)
        ids = concept_ids(db, stored.memory, [extraction])
        messages.reread(
            db, stored.memory, dict(zip(stored.message_rows, extraction.readings, strict=True)), ids
        )
        if not messages.has_expired(db, stored.row):
            events.set_pairs(db, stored.row, id_pairs(extraction.pairs, ids))
        recording.record(db, stored.memory, extraction, again=True)


def _zoned(db: Connection, stored: StoredEvent, extraction: Extraction) -> Extraction:
    """An event that has no zone takes its user's default, and may so move to another day's summary."""
    memory = memories.find(db, stored.event["user"])
    zoned = with_default_zone(extraction, memory.time_zone if memory else None)
    if zoned is not extraction:
        (before,) = marks.names(db, stored.message_rows[:1])
        events.set_zone(db, stored.row, zoned.event)
        (after,) = marks.names(db, stored.message_rows[:1])
        if before.day != after.day:
            summaries.retract(db, stored.memory, {before.day, after.day})
    return zoned


def _finish(stores: AgentStores, language: Language) -> None:
    with stores.journal.write() as db:
        stores.recount(db)
        for memory in memories.page(db):
            concepts.drop_unused(db, memory.id)
        recording.reembed(db, language.embed)
        stores.record_embedder(db, language.embedder_name, language.dimensions)


def verify(stores: AgentStores) -> list[str]:
    """What is wrong, in sentences. Damage that the store knew of is reported, and mended on the way."""
    problems = [f"The store was {stores.degraded}."] if stores.degraded else []
    problems += _journal_problems(stores)
    if count := stores.graph.differences():
        problems.append(f"The graph differs from the journal in {count} edges. Run `resonance rebuild`.")
    if count := stores.vectors.differences():
        problems.append(f"Chroma lacks {count} of the journal's vectors. Run `resonance rebuild`.")
    return problems


def _journal_problems(stores: AgentStores) -> list[str]:
    if not stores.journal.is_sound():
        return ["The journal's file is damaged. Use `resonance restore`."]
    with stores.journal.read() as db:
        wrong = sum(edges.stored(db, one.id) != edges.replayed(db, one.id) for one in memories.page(db))
    return (
        [f"In {wrong} memories the edges are not the sum of the events. Run `resonance rebuild`."]
        if wrong
        else []
    )

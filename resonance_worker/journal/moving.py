"""Handing all rows of one memory to another. No two of their events, or of their notes, have one id."""

from collections.abc import Mapping
from sqlite3 import Connection

from producer.contract.times import DAY
from resonance_worker.journal import concepts, keywords, memories, meta
from resonance_worker.journal.memories import Memory

_MADE_AGAIN = frozenset({"concepts", "edges", "keyword_counts", "passages"})


def mark_as_merged(db: Connection, memory: int) -> None:
    db.execute("UPDATE events SET sent_as = key WHERE memory = ? AND author IS NULL", (memory,))


def move(db: Connection, source: Memory, target: Memory) -> None:
    """The source is deleted. The caller counts the target's edges again."""
    names = {"source": source.id, "target": target.id}
    _renumber_concepts(db, source.id, target.id)
    _move_keywords(db, source.id, target.id)
    _move_passages(db, names)
    _align_generations(db, source, target)
    db.execute(
        """INSERT OR IGNORE INTO unsummarised
           SELECT (at + utc_offset) / ?1 - ((at + utc_offset) % ?1 < 0), ?2 FROM events WHERE memory = ?3""",
        (DAY, target.id, source.id),
    )
    for table, condition in memories.USER_TABLES.items():
        if condition == memories.OWN and table not in _MADE_AGAIN:
            db.execute(f"UPDATE OR IGNORE {table} SET memory = :target WHERE memory = :source", names)
    counts = {name: getattr(source, name) for name in ("events", "messages", "passages", "terms")}
    memories.add_counts(db, target.id, **counts)
    # The moved messages keep their ids, so no cache of the target can catch up by adding the newest.
    db.execute("UPDATE memories SET erasures = erasures + 1 WHERE id = :target", names)
    memories.set_zone(db, target.id, target.time_zone or source.time_zone)
    memories.delete(db, source.id)


def _renumber_concepts(db: Connection, source: int, target: int) -> None:
    names = concepts.every(db, source)
    ids = concepts.ensure(db, target, names.values())
    new = {old: ids[name] for old, name in names.items()}
    db.create_function("new_concept", 1, new.get)
    db.create_function(
        "new_concepts", 1, lambda old: concepts.pack([new[one] for one in concepts.unpack(old)])
    )
    db.create_function("new_pairs", 1, lambda old: _renumbered_pairs(old, new))
    db.execute("UPDATE messages SET concepts = new_concepts(concepts) WHERE memory = ?", (source,))
    db.execute("UPDATE events SET pairs = new_pairs(pairs) WHERE memory = ?", (source,))
    db.execute(
        f"UPDATE mentions SET concept = new_concept(concept) WHERE {memories.USER_TABLES['mentions']}",
        {"memory": source},
    )


def _renumbered_pairs(packed: bytes, new: Mapping[int, int]) -> bytes:
    pairs = ((new[a], new[b]) for a, b in concepts.unpack_pairs(packed))
    return concepts.pack_pairs(sorted((min(pair), max(pair)) for pair in pairs))


def _move_keywords(db: Connection, source: int, target: int) -> None:
    query = "SELECT id, terms FROM messages WHERE memory = ? AND content IS NOT NULL"
    rows = db.execute(query, (source,)).fetchall()
    keywords.remove(db, [(source, id, terms) for id, terms in rows])
    keywords.add(db, [(target, id, terms) for id, terms in rows])


def _move_passages(db: Connection, names: Mapping[str, int]) -> None:
    """They take new ids, because the vector index learns only of new rows."""
    added = db.execute(
        """INSERT INTO passages (memory, message, start, stop, vector)
           SELECT :target, message, start, stop, vector FROM passages WHERE memory = :source ORDER BY id""",
        names,
    )
    meta.increase(db, "vectors_dropped", added.rowcount)


def _align_generations(db: Connection, source: Memory, target: Memory) -> None:
    """The younger memory's clock is set to the older one's, so every association keeps its age."""
    present = max(source.generation, target.generation)
    for memory in (source, target):
        if lag := present - memory.generation:
            db.execute("UPDATE events SET generation = generation + ? WHERE memory = ?", (lag, memory.id))
    memories.set_generation(db, target.id, present, active=bool(source.active or target.active))

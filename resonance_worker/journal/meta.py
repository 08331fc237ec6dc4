"""The journal's single values, as JSON.

salt                               random, for tombstones
parameters                         the agent's own settings, over the defaults
chroma                             where Chroma lives, if not in the agent's folder
curve                              the parameters that edges.strength and edges.expires follow
embedder                           the name and size of the model that made the vectors
slot, slots                        the last tick's time slot, in format 2 and before; the last few since
edge_revision                      rises with every change to the edges
graph, vectors                     which index is current, how much of the journal it holds, and whether
                                   a restore or an adoption left it behind
graph_writing, vectors_writing     present while that index is being written
erasures_wiped                     the last erasure whose bytes have left the journal
graph_stale                        the last revision that lowered or removed edges
vectors_dropped, vectors_replace   how many deleted vectors Chroma still holds; whether to remake it
vectors_of_all                     present if Chroma is to hold small memories too, as `make chaos` needs
recount                            present while events.pairs and the edges may disagree
purge                              present from an erasure until its bytes are gone
zeroes_deleted                     present if `secure_delete` has been on since the file was last rewritten
clock_settings                     how the machine's clock was set at the latest writes
tombstones_until, tombstone_widths the newest tombstone; the word counts of forgotten concepts
"""

import json
from sqlite3 import Connection
from typing import Any


def get(db: Connection, key: str, default: Any = None) -> Any:
    row = db.execute("SELECT value FROM meta WHERE key = ?", (key,)).fetchone()
    return json.loads(row[0]) if row else default


def put(db: Connection, key: str, value: Any) -> None:
    db.execute("REPLACE INTO meta VALUES (?, ?)", (key, json.dumps(value)))


def drop(db: Connection, *keys: str) -> None:
    db.executemany("DELETE FROM meta WHERE key = ?", [(key,) for key in keys])


def increase(db: Connection, key: str, by: int = 1) -> int:
    value: int = get(db, key, 0) + by
    put(db, key, value)
    return value

"""Extractions made without models, for tests of the stores and the engine."""

import zlib
from itertools import combinations

import numpy as np

from producer.contract.events import accept
from resonance_worker.agent_stores import AgentStores
from resonance_worker.journal import concepts, memories
from resonance_worker.rules.parameters import Parameters
from resonance_worker.rules.records import Extraction, Passage, Reading


def vector_of(text):
    vector = np.random.default_rng(zlib.crc32(text.encode())).normal(size=16)
    return (vector / np.linalg.norm(vector)).astype(np.float32)


def extracted(*texts, **fields):
    """An event with a message for each text. Every word is a concept."""
    event = accept({"messages": [{"role": "user", "content": text} for text in texts], **fields})
    readings = [
        Reading(
            list(dict.fromkeys(text.split())),
            [Passage(0, len(text), vector_of(text).astype("<f2").tobytes())],
            text.split(),
            [],
        )
        for text in texts
    ]
    names = sorted({word for text in texts for word in text.split()})
    return Extraction(event, readings, list(combinations(names, 2)), "test", Parameters().fingerprint)


def open_stores(folder, engine="kuzu", **parameters):
    folder.mkdir(parents=True, exist_ok=True)
    return AgentStores(folder, Parameters(**parameters), engine=engine)


def neighbours(stores, concept, user="default", depth=0):
    with stores.journal.read() as db:
        memory = memories.find(db, user)
        found = concepts.ids(db, memory.id, [concept]) if memory else {}
        around = stores.graph.neighbours(db, memory, found[concept], depth) if found else []
    return {one.concept: one.strength for one in around}


def nearest_texts(stores, text, user="default", k=1):
    with stores.journal.read() as db:
        ids = stores.vectors.nearest(db, memories.find(db, user), vector_of(text), k)
        query = "SELECT content FROM passages JOIN messages ON messages.id = message WHERE passages.id = ?"
        return [db.execute(query, [one]).fetchone()[0] for one in ids]


def files_holding(folder, text):
    needle = text.lower().encode()
    return [path.name for path in folder.rglob("*") if path.is_file() and needle in path.read_bytes().lower()]

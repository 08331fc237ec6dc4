"""What the service is measured against: the bare models, the bare search, and the direct design."""

import shutil
import sqlite3
import tempfile
import time
from collections.abc import Sequence
from contextlib import closing
from functools import cache
from itertools import combinations
from pathlib import Path

import chromadb
import kuzu
import spacy
from chromadb.config import Settings as ChromaSettings
from redis import Redis
from rq import Queue, SimpleWorker
from rq.serializers import JSONSerializer

from producer.contract.events import Event
from resonance_worker.downloads import fetch_spacy_model
from resonance_worker.indexes.chroma import ChromaIndex
from resonance_worker.journal.database import JOURNAL_FILE
from resonance_worker.journal.passages import following
from resonance_worker.language import passages
from resonance_worker.language.reader import Language
from resonance_worker.settings import load_model_settings

DIRECT_SECONDS = 20
_MERGE_EDGE = """MATCH (a:Concept {name: $a}), (b:Concept {name: $b}) MERGE (a)-[e:Associated]->(b)
                 ON CREATE SET e.activations = 1 ON MATCH SET e.activations = e.activations + 1"""


@cache
def stock_spacy() -> spacy.Language:
    nlp = spacy.load(fetch_spacy_model("en_core_web_sm", load_model_settings().cache_dir))
    nlp("Warm up.")
    return nlp


def _chroma(folder: Path) -> chromadb.ClientAPI:
    return chromadb.PersistentClient(folder, ChromaSettings(anonymized_telemetry=False))


def models_cpu_seconds(events: Sequence[Event], language: Language) -> float:
    """Stock spaCy's `pipe`, and the embedder over every passage, so that both see all of the text."""
    texts = [message["content"] for event in events for message in event["messages"]]
    pieces = [text[start:end] for text in texts for start, end in passages.split(text)]
    nlp, _ = stock_spacy(), language.dimensions
    began = time.process_time()
    for _ in nlp.pipe(texts, batch_size=64):
        pass
    language.embed(pieces)
    return time.process_time() - began


def own_index(agent: Path, folder: Path) -> Path:
    """A copy of the agent's Chroma index or, if it is too small for one, an index of its vectors."""
    for held in agent.glob("vectors-*"):
        return shutil.copytree(held, folder)
    journal = f"{(agent / JOURNAL_FILE).as_uri()}?mode=ro"
    with (
        closing(sqlite3.connect(journal, uri=True)) as db,
        closing(ChromaIndex(folder, "resonance")) as index,
    ):
        after = 0
        while (block := following(db, None, after, 1000)).ids:
            index.add(block)
            after = block.ids[-1]
    return folder


class BareSearch:
    """A query's spaCy, embedding and Chroma search, in this process, on a copy of the store's index."""

    def __init__(self, index: Path, language: Language) -> None:
        self._client, self._language = _chroma(index), language
        self._collection = self._client.get_collection("resonance", embedding_function=None)

    def __call__(self, query: str) -> None:
        stock_spacy()(query)
        self._collection.query(self._language.embed([query]), n_results=10, include=["distances"])

    def close(self) -> None:
        self._client.close()


class Direct:
    """A job for each event, a Kuzu statement for each edge, a Chroma call for each event."""

    current: "Direct"

    def __init__(self, folder: Path, language: Language) -> None:
        self.language, self.chroma = language, _chroma(folder / "chroma")
        self.collection = self.chroma.create_collection("direct", embedding_function=None)
        self.database = kuzu.Database(str(folder / "graph"), buffer_pool_size=1 << 30, max_db_size=1 << 36)
        self.graph = kuzu.Connection(self.database)
        self.graph.execute("CREATE NODE TABLE Concept (name STRING PRIMARY KEY)")
        self.graph.execute("CREATE REL TABLE Associated (FROM Concept TO Concept, activations INT64)")

    def remember(self, event: Event) -> None:
        text = "\n".join(message["content"] for message in event["messages"])
        doc = stock_spacy()(text)
        roots = [chunk.root for chunk in doc.noun_chunks if not chunk.root.is_stop]
        concepts = sorted({one.lemma_.lower() for one in (*doc.ents, *roots)})
        for name in concepts:
            self.graph.execute("MERGE (:Concept {name: $name})", {"name": name})
        for a, b in combinations(concepts, 2):
            self.graph.execute(_MERGE_EDGE, {"a": a, "b": b})
        self.collection.add(ids=[event["id"]], embeddings=self.language.embed([text]), documents=[text])

    def close(self) -> None:
        self.graph.close()
        self.database.close()
        self.chroma.close()


def direct_job(event: Event) -> None:
    Direct.current.remember(event)


def direct_rate(events: Sequence[Event], language: Language, redis: Redis) -> float:
    """Events a second over its first 20 seconds, while its graph is small and it is at its fastest."""
    queue = Queue("direct", connection=redis, serializer=JSONSerializer)
    stock_spacy()
    with tempfile.TemporaryDirectory() as folder:
        Direct.current = Direct(Path(folder), language)
        worker = SimpleWorker([queue], connection=redis, serializer=JSONSerializer)
        began, done = time.perf_counter(), 0
        while done < len(events) and time.perf_counter() - began < DIRECT_SECONDS:
            queue.enqueue(direct_job, events[done], description="event", result_ttl=0, job_timeout=-1)
            worker.execute_job(*Queue.dequeue_any([queue], None, connection=redis, serializer=JSONSerializer))
            done += 1
        elapsed = time.perf_counter() - began
        if Direct.current.collection.count() != done:
            raise SystemExit("The direct design lost events.")
        Direct.current.close()
    return done / elapsed

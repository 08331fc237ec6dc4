"""Plain ways of searching a memory and of filling a prompt, for comparison."""

from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

import bm25s
import numpy as np
import Stemmer

from benchmarks.recall_data import Conversation
from producer.contract.times import format_time
from resonance_worker.agent_stores import AgentStores
from resonance_worker.context.quoting import tokens
from resonance_worker.journal import episodes, memories
from resonance_worker.language.reader import Language
from resonance_worker.recall.hits import Hit
from resonance_worker.rules.parameters import Parameters


def by_vectors(
    conversation: Conversation, queries: list[str], folder: Path, language: Language
) -> list[list[str]]:
    """For each query, message ids by the exact cosine of their best passage."""
    with (
        closing(AgentStores(folder / conversation.name, Parameters())) as stores,
        stores.journal.read() as db,
    ):
        memory = memories.find(db, "default")
        passages = episodes.first_passages(db, memory.id, memory.passages)
        keys = {said.id: said.key for said in episodes.exchanges(db, set(passages.messages.tolist()), 0)}
    orders = np.argsort(-language.embed(queries) @ passages.vectors.T)
    return [
        [keys[message] for message in dict.fromkeys(passages.messages[order].tolist())] for order in orders
    ]


def by_bm25(conversation: Conversation, queries: list[str]) -> list[list[str]]:
    """For each query, the first message ids by `bm25s` with its defaults, English stop words and stemming."""
    messages = conversation.messages
    options = {"stopwords": "en", "stemmer": Stemmer.Stemmer("english"), "show_progress": False}
    index = bm25s.BM25()
    texts = [f"{message.get('name') or ''} {message['content']}" for message in messages]
    index.index(bm25s.tokenize(texts, **options), show_progress=False)
    found, _ = index.retrieve(
        bm25s.tokenize(queries, **options), k=min(10, len(messages)), show_progress=False
    )
    return [[messages[place]["id"] for place in row] for row in found]


def whole_messages(ranked: Iterable[Hit], budget: int) -> str:
    """The episodes of a recall, dated and best first. One that does not fit is passed over."""
    text = ""
    for hit in ranked:
        said = hit.message
        longer = f"{text}[{format_time(said.at)[:10]}] {said.name or said.role}: {said.content}\n"
        text = longer if len(longer) <= 4 * budget and tokens(longer) <= budget else text
    return text

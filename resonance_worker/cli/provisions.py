"""The parts that pip does not install."""

import shutil
from collections.abc import Callable, Iterator
from typing import NamedTuple

from resonance_worker.downloads import has_conda_program, has_spacy_model
from resonance_worker.language.onnx_embedder import is_at_hand
from resonance_worker.language.reader import Language
from resonance_worker.service.private_redis import find_server
from resonance_worker.settings import Settings


class Provision(NamedTuple):
    """`fetch` also loads a model, so that a damaged download shows now."""

    name: str
    at_hand: Callable[[], bool]
    fetch: Callable[[], object]


def provisions(settings: Settings) -> Iterator[Provision]:
    cache, language = settings.cache_dir, Language.from_settings(settings)
    yield Provision(
        f"the spaCy model {settings.spacy_model}",
        lambda: has_spacy_model(settings.spacy_model, cache),
        lambda: language.concepts("A first sentence.", settings.parameters.lexicon),
    )
    if not settings.embedder_url:
        yield Provision(
            f"the embedder {settings.embedder}",
            lambda: is_at_hand(settings.embedder),
            lambda: language.dimensions,
        )
    if not settings.redis_url:
        yield Provision(
            "a Redis server",
            lambda: (
                bool(shutil.which("valkey-server"))
                or has_conda_program("redis-server", "redis-server", cache)
            ),
            lambda: find_server(cache),
        )

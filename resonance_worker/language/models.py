"""Loading each model once per process, however many memories and threads use it."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import TYPE_CHECKING, Generic, TypeVar

from producer.contract.errors import InvalidInputError
from resonance_worker.downloads import fetch_spacy_model
from resonance_worker.language.concepts.glossary import Glossary
from resonance_worker.language.embedders.base import Embedder
from resonance_worker.language.embedders.model_files import locate
from resonance_worker.rules.parameters import Lexicon

if TYPE_CHECKING:
    from spacy.language import Language as Spacy

    from resonance_worker.language.concepts.finder import Finder
    from resonance_worker.language.concepts.pipeline import RenewedPipeline

T = TypeVar("T")


class Shelf(Generic[T]):
    """The most recently used of something costly to make. Making one never delays the use of another."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._items: OrderedDict[Hashable, T] = OrderedDict()
        self._looking = threading.Lock()
        self._making = threading.Lock()

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        if (item := self._find(key)) is not None:
            return item
        with self._making:
            item = self._find(key) or make()
            with self._looking:
                self._items[key] = item
                if len(self._items) > self._size:
                    self._items.popitem(last=False)
        return item

    def _find(self, key: Hashable) -> T | None:
        with self._looking:
            if key in self._items:
                self._items.move_to_end(key)
            return self._items.get(key)


_embedders: Shelf[Embedder] = Shelf(4)
_pipelines: "Shelf[RenewedPipeline]" = Shelf(8)
_glossaries: Shelf[Glossary] = Shelf(128)


def local_embedder(name: str, threads: int) -> Embedder:
    from resonance_worker.language.embedders.onnx import OnnxEmbedder

    return _embedders.get((name, threads), lambda: OnnxEmbedder(locate(name), threads=threads))


def finder(lexicon: Lexicon, cache_dir: Path) -> "Finder":
    from resonance_worker.language.concepts.finder import Finder
    from resonance_worker.language.concepts.pipeline import RenewedPipeline

    model = lexicon.spacy_model
    pipeline = _pipelines.get(model, lambda: RenewedPipeline(lambda: _load_spacy(model, cache_dir))).current()
    glossary = _glossaries.get(lexicon.fingerprint, lambda: Glossary(lexicon, stop_words=pipeline.stop_words))
    return Finder(pipeline, glossary)


def _load_spacy(model: str, cache_dir: Path) -> "Spacy":
    import spacy

    source = fetch_spacy_model(model, cache_dir)
    try:
        return spacy.load(source)
    except (OSError, ImportError, ValueError, AttributeError) as error:
        raise InvalidInputError(f"spacy_model {model!r} could not be loaded: {error}") from error

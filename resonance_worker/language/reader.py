"""`Language`: everything that the models make of a text. Each model is loaded once per process."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Generic, Self, TypeVar

import numpy as np

from producer.contract.errors import UnavailableError
from producer.contract.events import Event
from resonance_worker.language.calibration import Calibration, calibrate
from resonance_worker.language.concepts.glossary import Glossary
from resonance_worker.language.embedding import CustomEmbedder, Embedder, Embeddings, TextRefusedError
from resonance_worker.language.local_embedder import open_embedder
from resonance_worker.language.onnx_embedder import is_folder
from resonance_worker.rules.pairing import choose_pairs
from resonance_worker.rules.parameters import Lexicon
from resonance_worker.rules.records import Extraction, Pair
from resonance_worker.settings import DEFAULT_EMBEDDER, ModelSettings

if TYPE_CHECKING:
    from spacy.tokens import Doc

    from resonance_worker.language.concepts.mentions import MentionFinder
    from resonance_worker.language.concepts.pipeline import RenewedPipeline
    from resonance_worker.language.extraction import Extractor


class Language:
    """Cheap to make and safe to share between threads. Models load on first use."""

    def __init__(
        self,
        embedder: str | object = DEFAULT_EMBEDDER,
        *,
        cache_dir: Path,
        threads: int = 1,
        embedder_url: str | None = None,
        embedder_api_key: str | None = None,
    ) -> None:
        self._cache_dir = cache_dir
        self._threads = threads
        self._url = embedder_url
        self._api_key = embedder_api_key
        self._custom = None if isinstance(embedder, str | Path) else CustomEmbedder(embedder)
        self.embedder_name = self._custom.name if self._custom else str(embedder)
        if not self._custom and not embedder_url and is_folder(self.embedder_name):
            self.embedder_name = str(Path(self.embedder_name).expanduser().absolute())

    @classmethod
    def from_settings(cls, settings: ModelSettings, embedder: str | object | None = None) -> Self:
        """`embedder`, if given, takes the place of the one in the settings."""
        key = settings.embedder_api_key
        return cls(
            settings.embedder if embedder is None else embedder,
            cache_dir=settings.cache_dir,
            threads=settings.model_threads,
            embedder_url=settings.embedder_url,
            embedder_api_key=key.get_secret_value() if key else None,
        )

    @cached_property
    def dimensions(self) -> int:
        return int(self.embed(["size"]).shape[1])

    @cached_property
    def calibration(self) -> Calibration | None:
        return None if self.embedder_name == DEFAULT_EMBEDDER else calibrate(self.embed)

    def is_multilingual(self) -> bool:
        """Raises what `embed` raises."""
        return bool(self.calibration and self.calibration.is_multilingual)

    def seems_multilingual(self) -> bool:
        """For a query, which is answered by its keywords while the embedder fails."""
        try:
            return self.is_multilingual()
        except (UnavailableError, TextRefusedError):
            return False

    def warm(self, lexicon: Lexicon) -> None:
        self.concepts("Load the models.", lexicon)
        _ = self.dimensions
        if not (self._url or self._custom):
            _ = self.calibration

    def embed(self, texts: Sequence[str]) -> Embeddings:
        """One float32 row of unit length for each text."""
        return self._embedder.embed(texts) if texts else np.empty((0, self.dimensions), np.float32)

    def extract(
        self, events: Sequence[Event], lexicon: Lexicon, *, hurried: bool = False
    ) -> list[Extraction]:
        """What the store needs of each event. One event's result never depends on the others."""
        return self.extractor(lexicon).extract(events, hurried=hurried)

    def extractor(self, lexicon: Lexicon) -> "Extractor":
        from resonance_worker.language.extraction import Extractor

        return Extractor(self._finder(lexicon), lexicon, self.embed, self.embedder_name)

    def concepts(self, text: str, lexicon: Lexicon) -> list[str]:
        """The concepts of `text` as a user's message, in order of first mention."""
        return self._finder(lexicon).read(text).concepts

    def pairs(self, text: str, lexicon: Lexicon) -> list[Pair]:
        return choose_pairs([self._finder(lexicon).read(text)], limit=lexicon.max_pairs)

    def query_concepts(self, text: str, lexicon: Lexicon) -> list[list[str]]:
        """For each concept of a query, the names that it may be stored under, best first."""
        from resonance_worker.language.concepts.queries import query_concepts

        return query_concepts(text, self._finder(lexicon, for_query=True))

    def parse(self, text: str, lexicon: Lexicon) -> "Doc":
        """`text` with tags, lemmas, sentences and dependencies, as far as the model has them."""
        pipeline = self._finder(lexicon).pipeline
        return pipeline.parse(next(pipeline.tag([text])))

    def _finder(self, lexicon: Lexicon, *, for_query: bool = False) -> "MentionFinder":
        from resonance_worker.language.concepts.mentions import MentionFinder
        from resonance_worker.language.concepts.pipeline import RenewedPipeline
        from resonance_worker.language.spacy_loading import load_spacy

        model = lexicon.spacy_model
        pipeline = _pipelines.get(
            model, lambda: RenewedPipeline(lambda: load_spacy(model, self._cache_dir))
        ).current()
        glossary = _glossaries.get(
            lexicon.fingerprint, lambda: Glossary(lexicon, stop_words=pipeline.stop_words)
        )
        if self.embedder_name == DEFAULT_EMBEDDER:
            return MentionFinder(pipeline, glossary)
        return MentionFinder(
            pipeline, glossary, self.seems_multilingual if for_query else self.is_multilingual
        )

    @cached_property
    def _embedder(self) -> Embedder:
        if self._custom:
            return self._custom
        if self._url:
            from resonance_worker.language.endpoint_embedder import EndpointEmbedder

            return EndpointEmbedder(self.embedder_name, url=self._url, api_key=self._api_key)
        name, threads = self.embedder_name, self._threads
        return _embedders.get((name, threads), lambda: open_embedder(name, threads=threads))


T = TypeVar("T")


class _ModelCache(Generic[T]):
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


_embedders: _ModelCache[Embedder] = _ModelCache(4)
_pipelines: "_ModelCache[RenewedPipeline]" = _ModelCache(8)
_glossaries: _ModelCache[Glossary] = _ModelCache(128)

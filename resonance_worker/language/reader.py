"""`Language`: everything that the models make of a text."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from producer.contract.events import Event
from resonance_worker.language import models
from resonance_worker.language.embedders.base import Embedder, Vectors
from resonance_worker.language.embedders.custom import CustomEmbedder
from resonance_worker.language.embedders.model_files import is_folder
from resonance_worker.rules.pairing import choose_pairs
from resonance_worker.rules.parameters import Lexicon
from resonance_worker.rules.records import Extraction, Pair
from resonance_worker.settings import DEFAULT_EMBEDDER, ModelSettings

if TYPE_CHECKING:
    from spacy.tokens import Doc

    from resonance_worker.language.concepts.finder import Finder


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

    def warm(self, lexicon: Lexicon) -> None:
        self.concepts("Load the models.", lexicon)
        _ = self.dimensions

    def embed(self, texts: Sequence[str]) -> Vectors:
        """One float32 row of unit length for each text."""
        return self._embedder.embed(texts) if texts else np.empty((0, self.dimensions), np.float32)

    def extract(self, events: Sequence[Event], lexicon: Lexicon) -> list[Extraction]:
        """What the store needs of each event. One event's result never depends on the others."""
        from resonance_worker.language.extraction import Extractor

        return Extractor(self._finder(lexicon), lexicon, self.embed, self.embedder_name).extract(events)

    def concepts(self, text: str, lexicon: Lexicon) -> list[str]:
        """The concepts of `text` as a user's message, in order of first mention."""
        return self._finder(lexicon).turn(text).concepts

    def pairs(self, text: str, lexicon: Lexicon) -> list[Pair]:
        return choose_pairs([self._finder(lexicon).turn(text)], limit=lexicon.max_pairs)

    def query_concepts(self, text: str, lexicon: Lexicon) -> list[list[str]]:
        """For each concept of a query, the names that it may be stored under, best first."""
        from resonance_worker.language.concepts.queries import query_concepts

        return query_concepts(text, self._finder(lexicon))

    def parse(self, text: str, lexicon: Lexicon) -> "Doc":
        """`text` with tags, lemmas, sentences and dependencies, as far as the model has them."""
        pipeline = self._finder(lexicon).pipeline
        return pipeline.parse(next(pipeline.tag([text])))

    def _finder(self, lexicon: Lexicon) -> "Finder":
        return models.finder(lexicon, self._cache_dir)

    @cached_property
    def _embedder(self) -> Embedder:
        if self._custom:
            return self._custom
        if self._url:
            from resonance_worker.language.embedders.endpoint import EndpointEmbedder

            return EndpointEmbedder(self.embedder_name, url=self._url, api_key=self._api_key)
        return models.local_embedder(self.embedder_name, self._threads)

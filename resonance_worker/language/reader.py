"""`Language`: everything that the models make of a text."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from producer.events import Event, Message
from producer.times import parse_time
from resonance_worker.language import models, passages
from resonance_worker.language.dates import periods
from resonance_worker.language.embedders.base import Embedder, Vectors
from resonance_worker.language.embedders.custom import CustomEmbedder
from resonance_worker.language.embedders.model_files import is_folder
from resonance_worker.language.terms import terms
from resonance_worker.memory.pairing import all_pairs
from resonance_worker.memory.parameters import Lexicon
from resonance_worker.memory.records import Extraction, Pair, Passage, Reading
from resonance_worker.settings import DEFAULT_EMBEDDER, ModelSettings

if TYPE_CHECKING:
    from spacy.tokens import Doc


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
        return [self._extract(event, lexicon) for event in events]

    def concepts(self, text: str, lexicon: Lexicon) -> list[str]:
        nouns = (t for t in self.parse(text[:20_000], lexicon) if t.pos_ in ("NOUN", "PROPN") and t.is_alpha)
        return list(dict.fromkeys(token.lemma_.lower() for token in nouns))

    def pairs(self, text: str, lexicon: Lexicon) -> list[Pair]:
        return all_pairs(self.concepts(text, lexicon)[:12])

    def query_concepts(self, text: str, lexicon: Lexicon) -> list[list[str]]:
        return [[concept] for concept in self.concepts(text, lexicon)]

    def parse(self, text: str, lexicon: Lexicon) -> "Doc":
        return models.pipeline(lexicon.spacy_model, self._cache_dir)(text)

    def _extract(self, event: Event, lexicon: Lexicon) -> Extraction:
        readings = [self._read(message, parse_time(event["at"]), lexicon) for message in event["messages"]]
        concepts = list(dict.fromkeys(concept for reading in readings for concept in reading.concepts))
        return Extraction(event, readings, all_pairs(concepts[:12]), self.embedder_name, lexicon.fingerprint)

    def _read(self, message: Message, at: int, lexicon: Lexicon) -> Reading:
        text = message["content"]
        spans = passages.split(text)
        vectors = self.embed([passages.embedded_text(text[a:b], message.get("name")) for a, b in spans])
        found = [
            Passage(a, b, row.tobytes()) for (a, b), row in zip(spans, vectors.astype("<f2"), strict=True)
        ]
        return Reading(self.concepts(text, lexicon), found, terms(text), periods(text, at))

    @cached_property
    def _embedder(self) -> Embedder:
        if self._custom:
            return self._custom
        if self._url:
            from resonance_worker.language.embedders.endpoint import EndpointEmbedder

            return EndpointEmbedder(self.embedder_name, url=self._url, api_key=self._api_key)
        return models.local_embedder(self.embedder_name, self._threads)

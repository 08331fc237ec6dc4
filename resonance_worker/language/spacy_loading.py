"""Loading a spaCy pipeline, without the work that its own files would undo."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import spacy
from spacy.language import Language as Spacy
from spacy.tokenizer import Tokenizer  # type: ignore[import-not-found]
from spacy.util import registry

from producer.contract.errors import InvalidInputError
from resonance_worker.downloads import fetch_spacy_model

_EMPTY_TOKENIZER = "resonance.EmptyTokenizer.v1"
_OPTIONS: dict[str, Any] = {
    "exclude": ["senter"],
    "config": {"nlp": {"tokenizer": {"@tokenizers": _EMPTY_TOKENIZER}}},
}
"""For spaCy's own English pipelines. They ship `senter` disabled, and their files hold the whole tokenizer,
which replaces the one that spaCy would first build from the language's defaults."""
_ENGLISH = ("en_core_web_sm", "en_core_web_md", "en_core_web_lg")


def load_spacy(model: str, cache_dir: Path) -> Spacy:
    source = fetch_spacy_model(model, cache_dir)
    registry.tokenizers.register(_EMPTY_TOKENIZER, func=_empty_tokenizer)
    try:
        return spacy.load(source, **(_OPTIONS if model in _ENGLISH else {}))
    except (OSError, ImportError, ValueError, AttributeError) as error:
        raise InvalidInputError(f"spacy_model {model!r} could not be loaded: {error}") from error


def _empty_tokenizer() -> Callable[[Spacy], Tokenizer]:
    return lambda pipeline: Tokenizer(pipeline.vocab)

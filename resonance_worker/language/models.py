"""Loading each model once per process, however many memories and threads use it."""

import threading
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from resonance_worker.language.embedders.base import Embedder
from resonance_worker.language.embedders.model_files import locate

if TYPE_CHECKING:
    from spacy.language import Language as Pipeline

MAX_LOADED = 8
_loading = threading.Lock()


def local_embedder(name: str, threads: int) -> Embedder:
    with _loading:
        return _load_embedder(name, threads)


def pipeline(model: str, cache_dir: Path) -> "Pipeline":
    with _loading:
        return _load_pipeline(model, cache_dir)


@lru_cache(MAX_LOADED)
def _load_embedder(name: str, threads: int) -> Embedder:
    from resonance_worker.language.embedders.onnx import OnnxEmbedder

    return OnnxEmbedder(locate(name), threads=threads)


@lru_cache(MAX_LOADED)
def _load_pipeline(model: str, cache_dir: Path) -> "Pipeline":
    import spacy

    from resonance_worker.downloads import fetch_spacy_model

    return spacy.load(fetch_spacy_model(model, cache_dir))

"""A model with no ONNX export, run by the optional sentence-transformers package."""

import logging
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from producer.contract.errors import UnavailableError
from resonance_worker.language.embedding import Embeddings, unit_rows
from resonance_worker.language.onnx_embedder import MAX_CHARACTERS, MAX_TOKENS

logger = logging.getLogger(__name__)

_BATCH = 16
"""A query waits for at most this many passages."""


class TorchEmbedder:
    def __init__(self, name: str, *, at_hand: bool, threads: int) -> None:
        from sentence_transformers import SentenceTransformer

        if not at_hand:
            logger.info("Fetching the embedder %s from Hugging Face. This happens once.", name)
        try:
            with _without_progress_bars():
                self._model = SentenceTransformer(name, device="cpu", local_files_only=at_hand)
        except Exception as error:
            raise UnavailableError(
                f"sentence-transformers could not load the embedder {name!r} ({type(error).__name__}). "
                "Check the network, or set RESONANCE_EMBEDDER to a folder that holds the whole model."
            ) from error
        # Many models are saved to stop at 128 tokens, which would leave the end of a passage unread.
        if positions := getattr(self._model.config, "max_position_embeddings", None):
            self._model.max_seq_length = min(MAX_TOKENS, positions - 2)
        self._threads = threads
        self._running = threading.Lock()

    def embed(self, texts: Sequence[str]) -> Embeddings:
        cut = [text[:MAX_CHARACTERS] for text in texts]
        batches = [self._encode(cut[start : start + _BATCH]) for start in range(0, len(cut), _BATCH)]
        return unit_rows(np.concatenate(batches), len(texts))

    def _encode(self, texts: list[str]) -> Embeddings:
        import torch

        # The tokenizer cannot be shared by threads, and the number of torch's own may be our caller's choice.
        with self._running:
            before = torch.get_num_threads()
            torch.set_num_threads(self._threads)
            try:
                return np.asarray(self._model.encode(texts, show_progress_bar=False))
            finally:
                torch.set_num_threads(before)


@contextmanager
def _without_progress_bars() -> Iterator[None]:
    """transformers draws one whenever it loads weights, and a service's log is no place for it."""
    from transformers.utils import logging as bars

    were_shown = bars.is_progress_bar_enabled()
    bars.disable_progress_bar()
    try:
        yield
    finally:
        if were_shown:
            bars.enable_progress_bar()

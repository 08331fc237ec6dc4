"""What runs a model in this process: ONNX Runtime if it has an export, or else sentence-transformers."""

from importlib.util import find_spec

from resonance_worker.language import onnx_embedder
from resonance_worker.language.embedding import Embedder
from resonance_worker.language.onnx_embedder import POOLING, OnnxEmbedder, is_folder, local_file
from resonance_worker.language.torch_embedder import TorchEmbedder

_TORCH_WEIGHTS = ("model.safetensors", "model.safetensors.index.json", "pytorch_model.bin")
_TORCH_FILES = ("modules.json", "tokenizer_config.json", POOLING)


def open_embedder(name: str, *, threads: int) -> Embedder:
    if _has_extra() and not onnx_embedder.is_at_hand(name):
        at_hand = _is_saved(name)
        if at_hand or not (is_folder(name) or onnx_embedder.find_export(name)):
            return TorchEmbedder(name, at_hand=at_hand, threads=threads)
    return OnnxEmbedder(onnx_embedder.locate(name), threads=threads)


def is_at_hand(name: str) -> bool:
    """Whether `open_embedder` would succeed with no network."""
    return onnx_embedder.is_at_hand(name) or (_has_extra() and _is_saved(name))


def _has_extra() -> bool:
    return find_spec("sentence_transformers") is not None


def _is_saved(name: str) -> bool:
    has_weights = any(local_file(name, file) for file in _TORCH_WEIGHTS)
    return has_weights and all(local_file(name, file) for file in _TORCH_FILES)

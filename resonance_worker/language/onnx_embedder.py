"""A sentence model run in this process: finding its files, in a folder or on the hub, and running it."""

import logging
import mmap
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any

import numpy as np

from producer.contract.errors import InvalidInputError, UnavailableError
from resonance_worker.language.embedding import Embeddings, unit_rows
from resonance_worker.language.pooling import pooling_in
from resonance_worker.settings import DEFAULT_EMBEDDER

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
TOKENIZER = "tokenizer.json"
POOLING = "1_Pooling/config.json"

# In ONNX's protobuf, a tensor that is kept in another file has the entry {key: "location", value: its name}.
_LOCATION = re.compile(rb"\x0a\x08location\x12([\x01-\x7f])")

Lookup = Callable[[str], Path | None]

logger = logging.getLogger(__name__)

MAX_TOKENS = 256
MAX_CHARACTERS = 16 * MAX_TOKENS
"""The tokenizer would read all of a huge text before it dropped the excess."""


@dataclass(frozen=True)
class ModelFiles:
    weights: Path
    tokenizer: Path
    pooling: Path | None


def is_folder(name: str) -> bool:
    """Whether `name` means a folder rather than a model on the hub."""
    return name.startswith(("/", ".", "~")) or Path(name).is_dir()


def locate(name: str) -> ModelFiles:
    """The files of a folder or a hub model. Once they are cached, the network is not asked again."""
    files = find_export(name)
    if files is None:
        raise InvalidInputError(
            f"The embedder {name!r} has no {TOKENIZER} with an ONNX model ({', '.join(WEIGHTS)}) and "
            "the data files that it names. "
            "Name a whole ONNX export, or serve the model and set RESONANCE_EMBEDDER_URL. "
            "A sentence-transformers model runs with the extra: pip install '.[sentence-transformers]'."
        )
    return files


def find_export(name: str) -> ModelFiles | None:
    return _at_hand(name) or (None if is_folder(name) else _download(name))


def is_at_hand(name: str) -> bool:
    """Whether `locate` would succeed with no network."""
    return _at_hand(name) is not None


def local_file(name: str, file: str) -> Path | None:
    """One of a model's files, in its folder or in the hub's cache."""
    return _existing(Path(name).expanduser() / file) if is_folder(name) else _cached(name, file)


def _at_hand(name: str) -> ModelFiles | None:
    return _gather(name, partial(local_file, name))


def _gather(name: str, find: Lookup) -> ModelFiles | None:
    # What may be absent comes first, so that the presence of the rest means that the download was finished.
    pooling = None if name == DEFAULT_EMBEDDER else find(POOLING)
    if not (tokenizer := find(TOKENIZER)):
        return None
    for file in WEIGHTS:
        if (weights := find(file)) and all(map(find, _data_files(file, weights))):
            return ModelFiles(weights, tokenizer, pooling)
    return None


def _data_files(file: str, weights: Path) -> list[str]:
    """The files beside a large model that hold its tensors. ONNX Runtime refuses any that lie elsewhere."""
    if not weights.stat().st_size:
        return []
    with weights.open("rb") as opened, mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ) as model:
        names = {model[found.end() : found.end() + found[1][0]] for found in _LOCATION.finditer(model)}
    paths = (PurePosixPath(name.decode(errors="replace")) for name in sorted(names))
    folder = PurePosixPath(file).parent
    return [str(folder / path) for path in paths if not path.is_absolute() and ".." not in path.parts]


def _existing(path: Path) -> Path | None:
    return path if path.is_file() else None


def _cached(name: str, file: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    try:
        path = try_to_load_from_cache(name, file)
    except ValueError:
        raise InvalidInputError(f"The embedder {name!r} is neither a folder nor a hub name.") from None
    return Path(path) if isinstance(path, str) else None


def _download(name: str) -> ModelFiles | None:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError, HfHubHTTPError, LocalEntryNotFoundError

    def fetch(file: str) -> Path | None:
        try:
            return Path(hf_hub_download(name, file))
        except LocalEntryNotFoundError as error:
            # This means that the hub was out of reach, or that a mirror answered with a plain 404.
            if isinstance(error.__cause__, HfHubHTTPError) and error.__cause__.response.status_code == 404:
                return None
            raise
        except EntryNotFoundError:
            return None

    logger.info("Fetching the embedder %s from Hugging Face. This happens once.", name)
    try:
        return _gather(name, fetch)
    except Exception as error:
        raise UnavailableError(
            f"Could not fetch the embedder {name!r} from Hugging Face ({type(error).__name__}). "
            "Check the name and the network, or set RESONANCE_EMBEDDER to a folder that holds the model."
        ) from error


class OnnxEmbedder:
    def __init__(self, files: ModelFiles, *, threads: int) -> None:
        self._tokenizer = _open_tokenizer(files)
        self._session = _open_session(files, threads)
        self._inputs = [given.name for given in self._session.get_inputs()]
        outputs = [made.name for made in self._session.get_outputs()]
        self._output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]
        self._pool = pooling_in(None if self._output == "sentence_embedding" else files.pooling)

    def embed(self, texts: Sequence[str]) -> Embeddings:
        # A quantised model scales its activations over the whole batch, so a text's vector would depend on
        # its companions. On a CPU, one text at a time is no slower.
        return unit_rows([self._embed_one(text) for text in texts], len(texts))

    def _embed_one(self, text: str) -> Embeddings:
        ids = np.array([self._tokenizer.encode(text[:MAX_CHARACTERS]).ids], dtype=np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        states: Embeddings = self._session.run([self._output], {name: given[name] for name in self._inputs})[
            0
        ][0]
        pooled: Embeddings = states if states.ndim == 1 else self._pool(states)
        return pooled


def _open_tokenizer(files: ModelFiles) -> Any:
    import tokenizers

    tokenizer: Any = tokenizers.Tokenizer.from_file(str(files.tokenizer))
    # transformers, which the sentence-transformers extra brings, holds tokenizers below 1.0.
    if tokenizers.__version__.startswith("0."):
        tokenizer.no_padding()
        tokenizer.enable_truncation(MAX_TOKENS)
        return tokenizer
    tokenizer.padding = None
    tokenizer.truncation = tokenizers.Truncation(MAX_TOKENS)
    return tokenizer.compile()


def _open_session(files: ModelFiles, threads: int) -> "InferenceSession":
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.inter_op_num_threads = 1
    options.log_severity_level = 3
    options.enable_mem_pattern = False  # It would keep a plan for every length of input.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(str(files.weights), options, providers=["CPUExecutionProvider"])

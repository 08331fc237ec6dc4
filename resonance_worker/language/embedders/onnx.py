"""A sentence model run in this process by onnxruntime."""

from collections.abc import Sequence

import numpy as np
import onnxruntime
from tokenizers import Tokenizer, Truncation

from resonance_worker.language.embedders.base import Vectors, unit_rows
from resonance_worker.language.embedders.model_files import ModelFiles

MAX_TOKENS = 256
MAX_CHARACTERS = 16 * MAX_TOKENS
"""The tokenizer would read all of a huge text before it dropped the excess."""


class OnnxEmbedder:
    def __init__(self, files: ModelFiles, *, threads: int) -> None:
        tokenizer = Tokenizer.from_file(str(files.tokenizer))
        tokenizer.padding = None
        tokenizer.truncation = Truncation(MAX_TOKENS)
        self._tokenizer = tokenizer.compile()
        self._session = _open_session(files, threads)
        self._inputs = [given.name for given in self._session.get_inputs()]
        outputs = [made.name for made in self._session.get_outputs()]
        self._output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]
        self._first_token_pooling = files.first_token_pooling

    def embed(self, texts: Sequence[str]) -> Vectors:
        # A quantised model scales its activations over the whole batch, so a text's vector would depend on
        # its companions. On a CPU, one text at a time is no slower.
        return unit_rows([self._embed_one(text) for text in texts], len(texts))

    def _embed_one(self, text: str) -> Vectors:
        ids = np.array([self._tokenizer.encode(text[:MAX_CHARACTERS]).ids], dtype=np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        states: Vectors = self._session.run([self._output], {name: given[name] for name in self._inputs})[0][
            0
        ]
        if states.ndim == 1:
            return states
        pooled: Vectors = states[0] if self._first_token_pooling else states.mean(axis=0)
        return pooled


def _open_session(files: ModelFiles, threads: int) -> onnxruntime.InferenceSession:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.inter_op_num_threads = 1
    options.log_severity_level = 3
    options.enable_mem_pattern = False  # It would keep a plan for every length of input.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(str(files.weights), options, providers=["CPUExecutionProvider"])

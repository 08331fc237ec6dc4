"""A fresh process that opens a small memory and recalls, beside one that only loads the models."""

import os
import resource
import subprocess
import sys
import tempfile
import time
from statistics import median

from benchmarks.performance import report
from benchmarks.performance.workload import Workload
from resonance import ResonanceMemory
from resonance_worker.downloads import fetch_spacy_model
from resonance_worker.settings import load_model_settings

RUNS = 7

_OURS = """
import sys
from resonance import ResonanceMemory

with ResonanceMemory(sys.argv[1]) as memory:
    assert memory.recall(sys.argv[2])["episodes"]
"""
_BARE = """
import sys
import onnxruntime, spacy, tokenizers
from huggingface_hub import try_to_load_from_cache

spacy.load(sys.argv[1])
tokenizers.Tokenizer.from_file(try_to_load_from_cache(sys.argv[2], "tokenizer.json"))
onnxruntime.InferenceSession(try_to_load_from_cache(sys.argv[2], "onnx/model_quantized.onnx"))
"""


def fresh(workload: Workload) -> None:
    events, queries = workload.conversation()
    settings = load_model_settings()
    model = fetch_spacy_model("en_core_web_sm", settings.cache_dir)
    with tempfile.TemporaryDirectory() as folder:
        with ResonanceMemory(folder) as memory:
            memory.remember_many({**one, "user": "default"} for one in events)
        # The first run compiles the source, as installing a wheel does.
        _, *runs = [
            (*_seconds(_OURS, folder, query), *_seconds(_BARE, str(model), settings.embedder))
            for query in queries[: RUNS + 1]
        ]
    ours, our_cpu, bare, bare_cpu = map(median, zip(*runs, strict=True))
    report.compare("A fresh process that recalls, against the bare models", ours, bare, "s", at_most=1.1)
    report.compare("The same in CPU time", our_cpu, bare_cpu, "s", at_most=1.1)


def _seconds(script: str, *arguments: str) -> tuple[float, float]:
    """From start to exit, by the clock and by the processor."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    began, spent = time.perf_counter(), _children_seconds()
    subprocess.run([sys.executable, "-c", script, *arguments], env=environment, check=True)
    return time.perf_counter() - began, _children_seconds() - spent


def _children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime

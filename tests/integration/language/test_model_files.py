"""The real model, in the other forms in which exports come."""

import json
import shutil
from types import SimpleNamespace

import huggingface_hub
import numpy as np
import onnxruntime
import pytest
from huggingface_hub.errors import EntryNotFoundError

from producer.contract.errors import InvalidInputError
from resonance_worker.language import onnx_embedder
from resonance_worker.language.onnx_embedder import is_at_hand, locate
from resonance_worker.language.reader import Language

TEXT = "My dog barks at night"


@pytest.fixture
def pooled(language, tmp_path):
    """The text's vector under a pooling configuration."""
    files = locate(language.embedder_name)
    (tmp_path / "model.onnx").symlink_to(files.weights)
    (tmp_path / "tokenizer.json").symlink_to(files.tokenizer)
    (tmp_path / "1_Pooling").mkdir()

    def embed(config):
        (tmp_path / "1_Pooling/config.json").write_text(json.dumps(config))
        return onnx_embedder.OnnxEmbedder(locate(str(tmp_path)), threads=1).embed([TEXT])[0]

    return embed


@pytest.fixture(scope="module")
def tokens(language):
    embedder = onnx_embedder.OnnxEmbedder(locate(language.embedder_name), threads=1)
    ids = np.array([embedder._tokenizer.encode(TEXT).ids])
    given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
    return embedder._session.run(None, given)[0][0]


@pytest.mark.parametrize(
    ("mode", "flag", "pool"),
    [
        ("cls", "cls_token", lambda rows: rows[0]),
        ("lasttoken", "lasttoken", lambda rows: rows[-1]),
        ("max", "max_tokens", lambda rows: np.maximum.reduce(rows)),
        ("mean", "mean_tokens", lambda rows: sum(rows) / len(rows)),
        ("mean_sqrt_len_tokens", "mean_sqrt_len_tokens", lambda rows: sum(rows) / len(rows) ** 0.5),
        ("weightedmean", "weightedmean_tokens", lambda rows: sum(n * row for n, row in enumerate(rows, 1))),
    ],
)
def test_pooling_is_read_in_its_new_form_and_its_old(pooled, tokens, mode, flag, pool):
    expected = pool(tokens) / np.linalg.norm(pool(tokens))
    for config in ({"pooling_mode": mode}, {"pooling_mode": [mode]}, {f"pooling_mode_{flag}": True}):
        assert pooled(config) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("config", "reason"),
    [
        ({"pooling_mode": "attention"}, "by attention"),
        ({"pooling_mode": ["cls", "max"]}, "by cls and max"),
        (["cls"], "JSON object"),
    ],
)
def test_pooling_that_cannot_be_done_is_refused(pooled, config, reason):
    with pytest.raises(InvalidInputError, match=reason):
        pooled(config)


@pytest.fixture
def export(language, tmp_path):
    """A folder with the model's tensors in a file of their own."""
    files, folder = locate(language.embedder_name), tmp_path / "export"
    (folder / "onnx").mkdir(parents=True)
    shutil.copy(files.tokenizer, folder)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.optimized_model_filepath = str(folder / "onnx/model.onnx")
    options.add_session_config_entry(
        "session.optimized_model_external_initializers_file_name", "model.onnx_data"
    )
    onnxruntime.InferenceSession(str(files.weights), options, providers=["CPUExecutionProvider"])
    return folder


@pytest.fixture
def hub(export, tmp_path, monkeypatch):
    """Serves the export into a cache that is laid out as the hub's is: links to blobs."""
    snapshot, blobs = tmp_path / "snapshot", tmp_path / "blobs"
    (snapshot / "onnx").mkdir(parents=True)
    blobs.mkdir()

    def cached(name, file):
        return str(snapshot / file) if (snapshot / file).exists() else None

    def download(name, file):
        if not (export / file).exists():
            raise EntryNotFoundError(file)
        if not cached(name, file):
            (snapshot / file).symlink_to(shutil.copy(export / file, blobs / file.encode().hex()))
        return cached(name, file)

    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", cached)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    return SimpleNamespace(download=download, name=f"tests/{tmp_path.name}")


@pytest.mark.parametrize("left_behind", [(), ("tokenizer.json", "onnx/model.onnx")], ids=["new", "resumed"])
def test_a_models_external_data_is_fetched_with_it(language, hub, tmp_path, left_behind):
    for file in left_behind:
        hub.download(hub.name, file)
    assert not is_at_hand(hub.name)
    assert Language(hub.name, cache_dir=tmp_path).embed([TEXT])[0] @ language.embed([TEXT])[0] > 0.99
    assert is_at_hand(hub.name)


def test_a_folder_that_lacks_a_models_external_data_is_refused(export):
    (export / "onnx/model.onnx_data").unlink()
    with pytest.raises(InvalidInputError, match="data files"):
        locate(str(export))

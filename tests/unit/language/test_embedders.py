import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

from producer.contract.errors import AccessError, InvalidInputError, UnavailableError
from resonance_worker.language.reader import Language

TEXTS = ["tea", "ginger", "elephants"]


def vector(text):
    return [len(text), 1.0, 2.0]


def expected(texts):
    rows = np.array([vector(text) for text in texts])
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


class TakesList:
    def embed(self, texts):
        return [vector(text) for text in texts]


class Yields:
    def embed(self, texts):
        yield from (np.array(vector(text)) for text in texts)


class TakesText:
    def embed(self, text):
        return vector(text.lower())


class TakesAnythingAsOneText:
    def embed(self, text):
        return vector(text)


class Returns:
    def __init__(self, rows):
        self.rows = rows

    def embed(self, texts):
        return self.rows


@pytest.mark.parametrize("kind", [TakesList, Yields, TakesText, TakesAnythingAsOneText])
def test_an_object_may_embed_a_list_or_one_text(kind, tmp_path):
    language = Language(kind(), cache_dir=tmp_path)
    assert language.embed(TEXTS) == pytest.approx(expected(TEXTS))
    assert language.embed(TEXTS[:1]).dtype == np.float32
    assert (language.embedder_name, language.dimensions, language.embed([]).shape) == (
        kind.__name__,
        3,
        (0, 3),
    )


def test_an_object_that_fails_at_first_is_not_taken_for_the_other_kind(tmp_path):
    class WarmsUp(TakesList):
        failures = 1

        def embed(self, texts):
            self.failures -= 1
            if self.failures == 0:
                raise RuntimeError("loading")
            return super().embed(texts)

    assert Language(WarmsUp(), cache_dir=tmp_path).embed(TEXTS) == pytest.approx(expected(TEXTS))


@pytest.mark.parametrize("rows", [[1.0, float("nan")], [], "words", [[1.0], [1.0, 2.0]], None])
def test_unusable_vectors_are_refused(rows, tmp_path):
    with pytest.raises(InvalidInputError, match="embedder"):
        Language(Returns(rows), cache_dir=tmp_path).embed(TEXTS)


def test_what_is_no_embedder_is_refused_with_the_choices(tmp_path):
    with pytest.raises(InvalidInputError, match="object with `embed`"):
        Language(object(), cache_dir=tmp_path)
    with pytest.raises(InvalidInputError, match="ONNX"):
        Language(str(tmp_path), cache_dir=tmp_path).embed(TEXTS)


class Endpoint(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.seen.append((self.path, self.headers["Authorization"], request["model"]))
        rows = [{"index": index, "embedding": vector(text)} for index, text in enumerate(request["input"])]
        self.send_response(self.server.status)
        self.end_headers()
        self.wfile.write(json.dumps({self.server.key: rows[::-1], "input": request["input"]}).encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server():
    with HTTPServer(("127.0.0.1", 0), Endpoint) as server:
        server.status, server.key, server.seen = 200, "data", []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def remote(server, tmp_path):
    url = f"http://127.0.0.1:{server.server_port}/v1/"
    return Language("small", cache_dir=tmp_path, embedder_url=url, embedder_api_key="secret")


def test_an_endpoint_gets_batches_and_its_rows_are_put_in_order(server, remote):
    texts = ["x" * length for length in range(1, 41)]
    assert remote.embed(texts) == pytest.approx(expected(texts))
    assert server.seen == [("/v1/embeddings", "Bearer secret", "small")] * 2


@pytest.mark.parametrize(
    ("status", "key", "error"),
    [
        (503, "data", UnavailableError),
        (429, "data", UnavailableError),
        (200, "other", UnavailableError),
        (401, "data", AccessError),
        (400, "data", InvalidInputError),
    ],
)
def test_an_endpoints_failure_names_a_setting_and_no_text(server, remote, status, key, error):
    server.status, server.key = status, key
    with pytest.raises(error, match="RESONANCE_EMBEDDER") as raised:
        remote.embed(TEXTS)
    assert "ginger" not in str(raised.value)


def test_an_endpoint_that_is_down_is_an_outage(server, remote):
    server.shutdown()
    server.server_close()
    with pytest.raises(UnavailableError, match="did not answer"):
        remote.embed(TEXTS)

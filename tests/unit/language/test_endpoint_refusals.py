"""What an embedding endpoint is asked after it has refused something."""

import time
from contextlib import ExitStack
from email.utils import formatdate
from types import SimpleNamespace

import numpy as np
import pytest

from producer.contract.errors import UnavailableError
from resonance_worker.language.endpoint_embedder import LONGEST_PAUSE, EndpointEmbedder
from tests.support.stand_in import stand_in

TEXTS = ["x" * length for length in range(1, 65)]


@pytest.fixture
def serve():
    """`refusal` gives the answer to texts that are not taken. A vector tells the length of its text."""

    def start(refusal):
        def answer(request):
            texts = request.body["input"]
            return refusal(texts) or (200, {"data": [{"embedding": [len(text), 1]} for text in texts]})

        server, clock = stack.enter_context(stand_in(answer)), SimpleNamespace(now=0)
        embedder = EndpointEmbedder("small", url=server.url, api_key=None, clock=lambda: clock.now)

        def lengths(texts):
            server.requests.clear()
            vectors = embedder.embed(texts)
            return np.rint(vectors[:, 0] / vectors[:, 1]).tolist()

        def sizes():
            return [len(request.body["input"]) for request in server.requests]

        return SimpleNamespace(lengths=lengths, sizes=sizes, clock=clock)

    with ExitStack() as stack:
        yield start


def test_a_refused_batch_is_halved_and_later_ones_are_smaller(serve):
    endpoint = serve(lambda texts: len(texts) > 10 and (400, {}))
    assert endpoint.lengths(TEXTS) == endpoint.lengths(TEXTS) == list(range(1, 65))
    assert endpoint.sizes() == [8] * 8


@pytest.mark.parametrize("status", [400, 413, 500])
def test_only_the_text_that_is_too_long_is_shortened_and_batches_stay_large(serve, status, caplog):
    endpoint = serve(lambda texts: max(map(len, texts)) > 300 and (status, {}))
    assert endpoint.lengths(["tea", "Zorvane " * 125, "ginger", "y" * 400]) == [3, 250, 6, 200]
    assert caplog.text.count("embedded by their beginning") == 1 and "Zorvane" not in caplog.text
    endpoint.lengths(TEXTS)
    assert endpoint.sizes() == [32, 32]


@pytest.mark.parametrize("texts", [["x" * 100], TEXTS])
def test_a_passing_500_costs_no_text_and_no_batch_size(serve, texts):
    faults = [(500, {})]
    endpoint = serve(lambda texts: faults and faults.pop())
    assert endpoint.lengths(texts) == list(map(len, texts))
    endpoint.lengths(TEXTS)
    assert endpoint.sizes() == [32, 32]


@pytest.mark.parametrize("status", [400, 500])
def test_a_server_that_refuses_the_probe_too_is_left_alone(serve, status):
    endpoint = serve(lambda texts: (status, {}))
    with pytest.raises(UnavailableError, match=str(status)):
        endpoint.lengths(TEXTS)
    assert endpoint.sizes() == [32, 1]


@pytest.mark.parametrize(
    ("status", "header", "too_soon", "in_time"),
    [
        (429, lambda: "60", 59, 60),
        (503, lambda: formatdate(time.time() + 1000, usegmt=True), 500, 1001),
        (429, lambda: "9" * 400, LONGEST_PAUSE - 1, LONGEST_PAUSE),
    ],
    ids=["seconds", "date", "for ever"],
)
def test_retry_after_is_honoured(serve, status, header, too_soon, in_time):
    faults = [(status, {}, {"Retry-After": header()})]
    endpoint = serve(lambda texts: faults and faults.pop())
    with pytest.raises(UnavailableError, match=str(status)):
        endpoint.lengths(["tea"])
    endpoint.clock.now = too_soon
    with pytest.raises(UnavailableError, match="asked for a pause"):
        endpoint.lengths(["tea"])
    assert endpoint.sizes() == []
    endpoint.clock.now = in_time
    assert endpoint.lengths(["tea"]) == [3]


@pytest.mark.parametrize("header", ["soon", "-5", "nan", ""])
def test_a_retry_after_that_makes_no_sense_stops_nothing(serve, header):
    faults = [(429, {}, {"Retry-After": header})]
    endpoint = serve(lambda texts: faults and faults.pop())
    with pytest.raises(UnavailableError, match="429"):
        endpoint.lengths(["tea"])
    assert endpoint.lengths(["tea"]) == [3]

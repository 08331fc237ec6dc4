import itertools
import json
import threading

import pytest

from producer.contract.errors import AccessError, InvalidInputError, NotFoundError, UnavailableError
from resonance_worker.companions.llm_agent import LLMAgent, tags_in
from resonance_worker.service.ports import free_ports
from tests.support.llm import Raw, chat_server, chunk


@pytest.mark.parametrize("address", ["{}", "http://{}/", "http://{}/v1", "http://{}/v1/chat/completions"])
def test_any_usual_spelling_of_the_server_works(address):
    with chat_server(small="Hello\u2028there") as server:
        agent = LLMAgent(
            "small", "Be brief.", address.format(server.url.removeprefix("http://")), api_key="k"
        )
        assert agent.chat("Hi") == "Hello\u2028there"
    assert server.messages("small") == [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": "Hi"},
    ]
    assert server.headers[0]["Authorization"] == "Bearer k"


def test_pieces_arrive_before_the_reply_is_finished():
    seen = threading.Event()

    def chunks():
        yield chunk("one")
        yield chunk("two" if seen.wait(30) else "late") + b"data: [DONE]\n\n"

    with chat_server(small=Raw(chunks())) as server:
        pieces = LLMAgent("small", server_ip=server.url).stream("Hi")
        assert next(pieces) == "one"
        seen.set()
        assert list(pieces) == ["two"]


def test_a_chat_keeps_a_reply_that_reached_its_limit():
    with chat_server(small=Raw([chunk("Hel"), chunk("lo", "length")])) as server:
        assert LLMAgent("small", server_ip=server.url, max_tokens=2).chat("Hi") == "Hello"


def test_a_server_that_does_not_stream_is_understood():
    whole = json.dumps({"choices": [{"message": {"content": "Hello"}}]}, indent=1).encode()
    with chat_server(small=Raw([whole], content_type="application/json")) as server:
        assert LLMAgent("small", server_ip=server.url).chat("Hi") == "Hello"


@pytest.mark.parametrize(
    ("answer", "error", "advice"),
    [
        (None, NotFoundError, "ollama pull small"),
        (Raw([b"secret"], 401), AccessError, "RESONANCE_LLM_API_KEY"),
        (Raw([b"secret"], 400), InvalidInputError, "HTTP 400"),
        (Raw([b"max_tokens: secret"], 400), InvalidInputError, "HTTP 400"),
        (Raw([b"secret"], 429), UnavailableError, "HTTP 429"),
        (Raw([b"<p>secret"], 200, "text/html"), UnavailableError, "OpenAI-compatible"),
        (Raw([chunk("secret")]), UnavailableError, "broke off"),
        (Raw([b'data: {"error": "secret"}\n\n']), UnavailableError, "broke off"),
        (Raw(itertools.repeat(b": still here\n\n")), UnavailableError, "did not finish within 0.5 s"),
    ],
)
def test_a_failure_says_what_to_do_and_quotes_nothing(answer, error, advice):
    timeout = 0.5 if "within" in advice else 60
    with chat_server(small=answer) as server, pytest.raises(error, match=advice) as raised:
        LLMAgent("small", server_ip=server.url, timeout=timeout).chat("secret")
    assert "secret" not in str(raised.value)


def test_an_absent_server_is_named_without_its_password():
    (port,) = free_ports(1)
    with pytest.raises(UnavailableError, match=f"at http://127.0.0.1:{port}. Start one"):
        LLMAgent("small", server_ip=f"http://me:secret@127.0.0.1:{port}").chat("Hi")


@pytest.mark.parametrize(
    "answer",
    [
        "Tags: family, Road Trip",
        '```json\n["family", "road trip"]\n```',
        "1. Family\n2. road trip",
        "#family #road_trip",
        "<think>hmm, well</think>Here are the tags you asked for:\n- family\n- road trip",
    ],
)
def test_tags_are_read_however_a_model_lists_them(answer):
    assert tags_in(answer) == ["family", "road_trip"]

import json

import pytest

from producer.contract.times import DAY, now, parse_time
from resonance import MemoryManager, MemoryStore
from resonance_worker.engine.tick import tidy
from resonance_worker.language.llm import Llm
from tests.support.extractions import files_holding
from tests.support.llm import Raw, chat_server, chunk

NEXT_DAY = parse_time("2023-05-09T01:00:00Z")


@pytest.fixture
def day(memory):
    memory.remember_interaction(
        "Hi! Zorvane planted tomatoes in the garden.", "Nice.", at="2023-05-08T09:00", id="a"
    )
    memory.remember_interaction(
        "Thanks. The garden needs compost.", "It does.", at="2023-05-08T10:00", id="b"
    )
    return memory


def tick(memory, at=NEXT_DAY, llm=None):
    tidy(memory._folder.stores, now=at, llm=llm)
    return memory.search_notes(kinds="summary")


def test_a_finished_day_is_summarised_once_in_the_users_own_words(day):
    assert tick(day, NEXT_DAY - DAY // 2) == []
    (summary,) = tick(day)
    assert summary["content"] == "Zorvane planted tomatoes in the garden. The garden needs compost."
    assert (summary["details"]["date"], summary["tags"][0]) == ("2023-05-08", "garden")
    assert tick(day) == [summary]

    day.remember_interaction("The shed has a leak.", "Oh.", at="2023-05-08T11:00")
    assert [one["content"].endswith("The shed has a leak.") for one in tick(day)] == [True]


def test_a_summary_goes_with_any_of_its_messages_and_is_made_again(day):
    tick(day)
    day.forget("default", event_id="a", purge=True)
    assert files_holding(day.graph_path, "zorvan") == []
    assert [summary["content"] for summary in tick(day)] == ["The garden needs compost."]


def test_a_callers_summary_stands(day):
    tick(day)
    MemoryManager(day).save_conversation_summary("default", "Gardening", date="2023-05-08")
    day.remember_interaction("The shed has a leak.", "Oh.", at="2023-05-08T11:00")
    assert [summary["content"] for summary in tick(day)] == ["Gardening"]


@pytest.mark.parametrize(
    ("model", "start"), [("writer", "A day of gardening."), ("absent", "Zorvane planted")]
)
def test_an_llm_writes_the_summary_if_it_can(day, model, start):
    with chat_server(writer="A day of gardening.") as server:
        (summary,) = tick(day, llm=Llm(server.url, model))
    assert summary["content"].startswith(start)
    assert "The garden needs compost." in server.messages(model)[1]["content"]


@pytest.mark.parametrize(
    "reply",
    [
        Raw([chunk("<think>The user wants"), chunk("", "length"), b"data: [DONE]\n\n"]),
        Raw([chunk("A day of", "content_filter")]),
        Raw(
            [
                json.dumps(
                    {"choices": [{"message": {"content": "A day"}, "finish_reason": "length"}]}
                ).encode()
            ],
            content_type="application/json",
        ),
        "<think>The user wants",
    ],
    ids=["length", "filter", "not streamed", "no reason given"],
)
def test_a_reply_that_was_cut_off_is_not_the_summary(day, reply, caplog):
    with chat_server(writer=reply) as server:
        (summary,) = tick(day, llm=Llm(server.url, "writer"))
    assert summary["content"] == "Zorvane planted tomatoes in the garden. The garden needs compost."
    assert "cut off" in caplog.text


def test_a_model_that_refuses_max_tokens_is_asked_by_the_newer_name(day):
    def reasoner(request):
        refusal = b'{"error": {"param": "max_tokens", "code": "unsupported_parameter"}}'
        return Raw([refusal], 400, "application/json") if "max_tokens" in request else "A day of gardening."

    with chat_server(reasoner=reasoner) as server:
        (summary,) = tick(day, llm=Llm(server.url, "reasoner", max_tokens=400))
    assert summary["content"] == "A day of gardening."
    assert [request.get("max_completion_tokens") for request in server.requests] == [None, 400]


def test_a_message_erased_while_the_llm_writes_is_not_summarised(day):
    def erase_meanwhile(request):
        day.forget("default", event_id="a", purge=False)
        return "Zorvane gardened."

    with chat_server(writer=erase_meanwhile) as server:
        assert tick(day, llm=Llm(server.url, "writer")) == []


def test_with_no_time_for_the_llm_yesterday_waits_and_older_days_do_not(day, monkeypatch):
    monkeypatch.setattr("resonance_worker.notes.summaries.LLM_SECONDS", -1)
    with chat_server() as server:
        llm = Llm(server.url, "writer")
        assert [len(tick(day, at, llm)) for at in (NEXT_DAY, NEXT_DAY + DAY)] == [0, 1]
    assert server.requests == []


def test_the_tick_fades_stored_memories(memory):
    store = MemoryStore(memory)
    store.store("insight", "Demos convert well")
    tick(memory, now() + 31 * DAY)
    assert store.get_all()[0]["confidence"] == pytest.approx(0.475)

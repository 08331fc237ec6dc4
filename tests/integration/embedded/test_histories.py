"""A history that is sent again after some of it was erased."""

import pytest

from producer.contract.conversation import raw_events
from resonance import ResonanceMemory
from tests.support.cli import Shell
from tests.support.extractions import files_holding
from tests.support.histories import ADDRESS, HISTORY, PLEASE, SCOPE, each_selector, exchange


def holds_address(memory):
    found = memory.recall("Where do I live? Zorvane Street", user="ana", semantic_results=20)
    return any("Zorvane" in episode["text"] for episode in found["episodes"])


@each_selector
def test_an_erased_exchange_stays_erased_when_its_history_is_sent_again(tmp_path, selector):
    with ResonanceMemory(tmp_path) as first:
        first.remember(HISTORY, **SCOPE)
        first.forget("ana", **selector, purge=True)
    with ResonanceMemory(tmp_path) as second:
        for history in (HISTORY, [*HISTORY, PLEASE[0]], HISTORY + PLEASE):
            second.remember(history, **SCOPE)
        assert not holds_address(second)
        assert "forget my address" in second.recall("forget my address", user="ana")["episodes"][0]["text"]
    assert files_holding(tmp_path, "zorvane") == []


@each_selector
def test_an_exchange_that_is_said_once_more_lands_and_can_be_erased_again(memory, selector):
    history = list(HISTORY)
    for _ in range(2):
        memory.remember(history, **SCOPE)
        assert holds_address(memory)
        if "event_id" in selector:
            selector = {"event_id": raw_events(history, **SCOPE)[-1]["id"]}
        memory.forget("ana", **selector)
        memory.remember(history, **SCOPE)
        assert not holds_address(memory)
        history += ADDRESS
    memory.remember(history, **SCOPE)
    assert holds_address(memory)
    assert memory._call("verify", {})["problems"] == []


@pytest.mark.parametrize(
    "say",
    [
        lambda memory: memory.remember_interaction(*(one["content"] for one in ADDRESS), **SCOPE),
        lambda memory: memory.remember(ADDRESS, user="ana", session="another"),
        lambda memory: memory.remember(HISTORY + exchange(ADDRESS[0]["content"], "Got it."), **SCOPE),
    ],
)
def test_the_same_thing_can_be_said_anew(memory, say):
    memory.remember(HISTORY, **SCOPE)
    memory.forget("ana")
    say(memory)
    assert holds_address(memory)


def test_a_repetition_from_before_the_erasure_is_not_taken_for_a_new_one(memory):
    memory.remember(HISTORY + ADDRESS, **SCOPE)
    assert memory.stats("ana")["events"] == 3
    memory.forget("ana")
    memory.remember(HISTORY + ADDRESS, **SCOPE)
    assert memory.stats("ana")["events"] == 0


def test_another_user_with_the_same_history_is_spared(memory):
    memory.remember(HISTORY, **SCOPE)
    memory.forget("ana")
    memory.remember(HISTORY, **SCOPE | {"user": "ben"})
    assert memory.stats("ben")["events"] == 2


@pytest.mark.parametrize("selector", [{}, {"concept": "Zorvane"}])
@pytest.mark.parametrize("sent", [ADDRESS[:1], ADDRESS])
def test_an_erased_exchange_stays_erased_when_it_has_grown_since(memory, sent, selector):
    memory.remember(sent, **SCOPE)
    memory.forget("ana", **selector)
    memory.remember([*ADDRESS, {"role": "assistant", "content": "Shall I order a kayak?"}], **SCOPE)
    assert not holds_address(memory)
    assert "kayak" in memory.recall("kayak", user="ana")["episodes"][0]["text"]


@pytest.mark.parametrize("secret", ["My password is hunter2hunter2", "See redis://me:abc@zorvane.example"])
def test_an_exchange_with_a_masked_credential_stays_erased(memory, secret):
    history = exchange(secret, "Noted.")
    memory.remember(history, **SCOPE)
    memory.forget("ana")
    memory.remember(history + PLEASE, **SCOPE)
    assert memory.stats("ana")["events"] == 1


def test_a_deleted_note_is_not_found_again_in_a_history(memory):
    history = exchange("I love jazz", "Noted.")
    memory.remember(history, **SCOPE)
    (note,) = memory.search_notes(user="ana")
    memory.forget("ana", note_id=note["id"])
    memory.remember(history + PLEASE, **SCOPE)
    assert memory.search_notes("jazz", user="ana", kinds=["preference"]) == []


def test_a_callers_own_id_can_be_used_again_even_if_it_looks_derived(memory):
    for _ in range(2):
        memory.remember(ADDRESS, **SCOPE, id="0123456789abcdef" * 2)
        assert memory.forget("ana")["events"] == 1


def test_an_export_still_brings_an_erased_history_back(tmp_path):
    path, shell = tmp_path / "memory", Shell({})
    with ResonanceMemory(path) as memory:
        memory.remember(HISTORY, **SCOPE)
    shell("export", tmp_path / "all.jsonl", "--path", path)
    shell("forget", "--user", "ana", "--path", path)
    shell("ingest", tmp_path / "all.jsonl", "--path", path)
    with ResonanceMemory(path) as memory:
        assert holds_address(memory)
        assert memory.forget("ana", event_id=raw_events(ADDRESS, **SCOPE)[0]["id"])["events"] == 1

import pytest

from producer.contract import times
from resonance import ResonanceMemory
from resonance_worker.engine import strict_retention
from resonance_worker.engine.tick import tidy
from tests.support.extractions import files_holding
from tests.support.histories import HISTORY, PLEASE

PASSPORT = "My passport number is X1234567. I love Zorvane cheese."
OLD = "2020-01-01T12:00:00Z"


def upkeep(memory):
    tidy(memory._folder.stores, now=times.now())


def live(memory):
    """An old message that has a note, a summary, tags and many points, and a recent one."""
    memory.remember_interaction(PASSPORT, "Noted.", id="old", at=OLD, metadata={"ticket": "Quillon"})
    memory.remember_interaction("My greenhouse is cold", "Buy a heater", id="new")
    memory._call("notes/tag", {"event_id": "old", "message_id": "old:0", "tags": ["Brindlewick"]})
    for _ in range(4):
        assert "X1234567" in memory.context("What is my passport number?")
    upkeep(memory)
    assert {note["kind"] for note in memory.search_notes()} >= {"preference", "summary"}
    memory.flush()


@pytest.mark.parametrize("after_ordinary", [False, True])
def test_strict_retention_spares_nothing_and_takes_all_that_was_derived(
    tmp_path, after_ordinary, monkeypatch
):
    monkeypatch.setattr("resonance_worker.indexes.vectors.EXACT_LIMIT", 0)
    with ResonanceMemory(tmp_path) as memory:
        live(memory)
        (index,) = tmp_path.glob("vectors-*")
        if after_ordinary:
            memory.configure(retention_days=30)
            upkeep(memory)
        memory.configure(retention_days=30, strict_retention=True)
    traces = ("x1234567", "passport", "zorvane", "quillon", "brindlewick")
    assert ([files_holding(tmp_path, word) for word in traces], index.exists()) == ([[]] * 5, False)
    with ResonanceMemory(tmp_path) as memory:
        assert "1234567" not in memory.context("What is my passport number?")
        assert dict(memory.recall("greenhouse")["associations"]["greenhouse"])["heater"] == 0.1
        assert (memory.stats()["events"], memory.search_notes(history=True)) == (1, [])
        assert memory._call("verify", {})["problems"] == []
        (record,) = memory.erasures()
        assert (record["selector"], record["events"], bool(record["purged_at"])) == ("retention", 1, True)


def test_ordinary_retention_leaves_what_the_manual_says(memory):
    memory.remember_interaction(PASSPORT, "Noted.", at=OLD)
    memory.configure(retention_days=30)
    upkeep(memory)
    found = memory.recall("passport number")
    assert (found["episodes"], "x1234567" in dict(found["associations"]["passport_number"])) == ([], True)


def test_it_leaves_a_callers_note_and_one_that_was_said_again_lately(memory):
    memory.remember_interaction("I love jazz", "Noted.", at=OLD)
    memory.remember_interaction("I love jazz", "Noted.")
    memory.add_note("Waters on Sundays", at=OLD)
    memory.configure(retention_days=30, strict_retention=True)
    upkeep(memory)
    notes = {note["content"]: note["reinforcements"] for note in memory.search_notes(history=True)}
    assert notes == {"Loves jazz": 0, "Waters on Sundays": 0}


def test_an_expired_history_stays_out_when_it_is_sent_again(memory):
    memory.remember(HISTORY, at=OLD)
    memory.configure(retention_days=30, strict_retention=True)
    upkeep(memory)
    memory.remember(HISTORY + PLEASE)
    assert memory.stats()["events"] == 1


def test_it_takes_imported_notes_and_summaries_whose_messages_never_came(memory):
    live(memory)
    records = [one for one in memory._call("notes/export", {})["records"] if one["type"] == "note"]
    assert memory._call("notes/restore", {"user": "copy", "records": records})["restored"] == len(records)
    memory.configure(retention_days=30, strict_retention=True)
    upkeep(memory)
    assert memory.search_notes(user="copy", history=True) == []


def test_one_record_counts_a_pass_over_many_batches_and_users(memory, monkeypatch):
    monkeypatch.setattr(strict_retention, "_BATCH", 2)
    for user in ("ana", "ben", "cy"):
        memory.remember_many([{"user_input": "Tea", "agent_response": "Milk", "at": OLD, "user": user}] * 3)
    memory.configure(strict_retention=True)
    assert memory._call("expire", {"user": "ana", "before": "2021-01-01"})["messages"] == 6
    memory.configure(retention_days=30)
    for _ in range(2):
        upkeep(memory)
    assert [record["events"] for record in memory.erasures()] == [6, 3]
    assert [record["events"] for record in memory.erasures("ana")] == [3]

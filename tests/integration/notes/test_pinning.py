import pytest

from producer.contract import times
from resonance import InvalidInputError, UnavailableError
from resonance_worker.engine.tick import tidy
from resonance_worker.language.reader import Language

NEVER = "Never phone this customer"
OLD = "2020-01-01T12:00:00Z"


def pinned(memory, **scope):
    return sorted(note["content"] for note in memory.search_notes(pinned=True, history=True, **scope))


def test_a_note_is_pinned_found_as_such_and_unpinned(shared, user):
    note, other = shared.add_note(NEVER, user=user, pinned=True), shared.add_note("Has a cat", user=user)
    assert (note["pinned"], other["pinned"], pinned(shared, user=user)) == (True, False, [NEVER])
    assert [one["id"] for one in shared.search_notes(user=user, pinned=False)] == [other["id"]]
    assert shared.update_note(note["id"], user=user, content="Never phone")["pinned"] is True
    assert shared.update_note(note["id"], user=user, pinned=False)["pinned"] is False
    assert pinned(shared, user=user) == []
    with pytest.raises(InvalidInputError, match="pinned"):
        shared.update_note(note["id"], user=user, pinned="yes")


@pytest.mark.parametrize(
    "query", ["", "thanks", "What is the capital of Peru?", "Can we phone the customer?"]
)
def test_it_is_once_in_every_block_of_a_call_that_names_its_memory(shared, user, query):
    own = shared.add_note(NEVER, user=user, pinned=True)
    shared.add_note("Invoices go by post", user=f"{user}-firm", kind="instruction", pinned=True)
    block = shared.context_block(query, user=user, metadata={"ticket": 1})
    assert (block["note_ids"], block["context"].count(NEVER), block["degraded"]) == ([own["id"]], 1, None)
    colleagues = shared.context(query, user=f"{user}-new", shared=[f"{user}-firm"])
    assert "Invoices go by post" in colleagues and NEVER not in colleagues


def test_it_is_in_the_block_while_the_embedder_is_away(shared, user, monkeypatch):
    def fail(*_):
        raise UnavailableError("It is away.")

    shared.add_note(NEVER, user=user, pinned=True)
    monkeypatch.setattr(Language, "embed", fail)
    block = shared.context_block("Where is my parcel?", user=user)
    assert NEVER in block["context"] and "embedder" in block["degraded"]


def test_a_small_budget_takes_the_most_important_whole_and_counts_the_rest(shared, user, say):
    say("My parcel went to the wrong depot")
    long = " ".join(f"Rule {number} covers parcels." for number in range(100))
    for content, importance in (("Writes in capitals", 0.1), (long, 1.0), (NEVER, 0.9)):
        shared.add_note(content, user=user, importance=importance, pinned=True)
    none, small, large = (shared.context_block("Where is my parcel?", n, user=user) for n in (0, 45, 2000))
    assert (none["context"], none["degraded"]) == ("", "3 pinned notes do not fit in max_tokens")
    assert NEVER in small["context"] and small["tokens"] <= 45 and small["degraded"].startswith("2 pinned")
    assert long in large["context"] and "wrong depot" in large["context"] and large["degraded"] is None


def test_one_that_is_superseded_or_not_yet_said_is_left_out(shared, user, say):
    say("I live in Leeds", at="2024-01-01")
    shared.update_note(shared.search_notes(user=user, kinds="profile")[0]["id"], user=user, pinned=True)
    say("I live in York", at="2025-01-01")
    blocks = [shared.context("", user=user, as_of=then) for then in ("2023-06-01", "2024-06-01", None)]
    assert ["Leeds" in block for block in blocks] == [False, True, False]


def test_a_merge_keeps_pins_even_where_two_notes_become_one(shared, user, say):
    visitor = f"{user}-visitor"
    say("I live in Leeds")
    shared.add_note(user=visitor, kind="profile", category="home", details={"value": "Leeds"}, pinned=True)
    shared.add_note(NEVER, user=visitor, pinned=True)
    shared.merge(visitor, into=user)
    assert pinned(shared, user=user) == ["Lives in Leeds", NEVER]


def test_a_duplicate_brings_its_pin_and_takes_none_away(shared, user):
    pins = [
        shared.add_note(NEVER, user=user, merge="substring", pinned=pin)["pinned"]
        for pin in (False, True, False)
    ]
    assert (pins, shared.stats(user)["notes"]) == ([False, True, True], 1)


def test_a_pin_outlives_its_note_being_corrected_into_another(shared, user):
    def likes(item, **fields):
        return shared.add_note(
            user=user, kind="preference", details={"item": item, "stance": "likes"}, **fields
        )

    likes("tea", pinned=True)
    shared.update_note(likes("coffee")["id"], user=user, details={"item": "tea"})
    assert pinned(shared, user=user) == ["Likes tea"]


@pytest.mark.parametrize("pin", [False, True])
def test_a_later_request_ends_an_instruction_unless_it_is_pinned(shared, user, say, pin):
    note = shared.add_note("Always answer in French.", user=user, kind="instruction", pinned=pin)
    say("From now on, always answer in German.")
    assert (note["id"] in [one["id"] for one in shared.search_notes(user=user)]) == pin


def test_it_does_not_fade_and_once_unpinned_starts_from_then(shared, user):
    note = shared.add_note(NEVER, user=user, at=OLD, fades=True, pinned=True)
    shared.add_note("Has a cat", user=user, at=OLD, fades=True)
    assert shared._call("notes/decay", {"user": user}) == {"decayed": 0, "deleted": 1}
    shared.update_note(note["id"], user=user, pinned=False)
    shared._call("notes/decay", {"user": user})
    assert [(one["confidence"], one["fades"]) for one in shared.search_notes(user=user)] == [(0.5, True)]


@pytest.mark.parametrize("strict", [False, True])
def test_retention_and_clean_up_leave_it(memory, strict):
    memory.remember_interaction("I'm allergic to penicillin. I love jazz.", "Noted.", at=OLD)
    tidy(memory._folder.stores, now=times.now())
    kept = memory.search_notes(kinds=["profile", "summary"])
    for note in kept:
        memory.update_note(note["id"], pinned=True)
    memory.configure(retention_days=30, strict_retention=strict)
    memory._call("notes/cleanup", {"days": 30})
    tidy(memory._folder.stores, now=times.now())
    assert (len(kept), pinned(memory)) == (2, sorted(note["content"] for note in kept))
    assert bool(memory.search_notes(kinds="preference")) != strict


def test_forgetting_its_message_erases_it(shared, user, say):
    say("I'm allergic to penicillin", id="e1")
    shared.update_note(shared.search_notes(user=user)[0]["id"], user=user, pinned=True)
    assert shared.forget(user, event_id="e1", purge=False)["notes"] == 1

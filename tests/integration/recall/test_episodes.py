import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from benchmarks.recall_data import chats
from producer.contract.errors import UnavailableError
from resonance import ResonanceMemory
from resonance_worker.engine import upkeep
from resonance_worker.recall.model import fitted
from tests.support.sayings import SMALL_TALK, said, tell, texts

KEYS = {"concepts", "associations", "semantic_context", "generation", "degraded", "episodes", "notes"}


def test_a_result_has_the_documented_shape(own):
    messages = [
        {"id": "m1", "role": "user", "name": "Ana", "content": "Tell me about Shollublip"},
        {"id": "m2", "role": "assistant", "content": "Shollublip is an elephant"},
    ]
    own.remember({"id": "e1", "session": "s1", "at": "2026-03-01T09:30:00Z", "messages": messages})
    result = own.recall("elephants")
    best, other = result.pop("episodes")
    assert result == {
        "concepts": ["elephant"],
        "associations": {"elephant": [("shollublip", 0.1)]},
        "semantic_context": ["Tell me about Shollublip\nShollublip is an elephant"],
        "generation": 0,
        "degraded": None,
        "notes": [],
    }
    assert 1 >= best.pop("score") > other["score"] >= 0
    assert best == {
        "id": "m2",
        "event_id": "e1",
        "role": "assistant",
        "name": None,
        "text": "Shollublip is an elephant",
        "at": "2026-03-01T09:30:00Z",
        "session": "s1",
        "revises": [],
        "revised_by": [],
        "memory": "test_a_result_has_the_documented_shape",
        "author": None,
        "metadata": {},
        "title": None,
        "heading": None,
    }


def test_two_interactions_in_one_generation_are_both_recalled(own):
    own.remember_interaction("I keep bees", "Bees make honey")
    own.remember_interaction("I sail a dinghy", "Mind the boom")
    assert texts(own, "bees")[0] in ("I keep bees", "Bees make honey")
    assert texts(own, "sailing")[0] == "I sail a dinghy"


@pytest.mark.parametrize("stored", [0, 1, 2])
def test_tiny_memories_and_empty_queries_give_well_formed_results(own, stored):
    tell(own, *SMALL_TALK[:stored])
    for query in ("", " \n", "the of and", "ferry"):
        result = own.recall(query)
        assert result.keys() == KEYS
        assert len(result["episodes"]) == (stored if query.strip() else 0)
    assert texts(own, "ferry", semantic_results=0) == []


def test_messages_without_words_do_no_harm(own):
    tell(own, "", "  ")
    assert texts(own, "anything yesterday") == []
    tell(own, "👍")
    assert texts(own, "anything") == ["👍"]


def test_query_syntax_is_searched_as_text(own):
    tell(own, *SMALL_TALK, "I write c++ at work", "I write c# at home", "The shop is near the station")
    for query in (
        '"',
        "a AND",
        "it's",
        "*",
        "'}) DETACH DELETE n",
        "\0",
        "\ud800",
        "tokens:x",
        "x " * 50_000,
    ):
        assert len(texts(own, query)) == 5
    assert texts(own, "c++")[0] == "I write c++ at work"
    assert texts(own, "NEAR(")[0] == "The shop is near the station"


def test_flight_numbers_are_told_apart(own):
    tell(own, "Flight LH400 is late", "Flight LH401 is on time")
    assert texts(own, "LH401")[0] == "Flight LH401 is on time"
    assert texts(own, "LH400")[0] == "Flight LH400 is late"
    assert [own.recall(code)["concepts"] for code in ("LH400", "LH401")] == [["lh400"], ["lh401"]]


def test_a_function_name_in_a_code_fence_is_recalled(own):
    answer = "1. Load it\n2. Check it\n\n| a | b |\n|---|---|\n\n"
    answer += "```python\ndef merge_ledger_rows(rows): ...\n```\nThanks!"
    tell(own, *SMALL_TALK, "Merge the branch, then fix the rows")
    own.remember_interaction("Write the script", answer)
    assert texts(own, "merge_ledger_rows")[0] == answer
    assert texts(own, "Where did I use mergeLedgerRows?")[0] == answer


def test_the_end_of_a_long_message_is_recalled_and_is_the_text_returned(own):
    filler = "\n\n".join(
        f"Item {n} of the minutes was read out, debated and put off. " * 8 for n in range(110)
    )
    fact = "The spare key is under the blue flowerpot."
    tell(own, *SMALL_TALK, f"{filler}\n\n{fact}")
    assert len(filler) > 50_000
    for query in ("Where did I leave the spare key?", "flowerpot"):
        result = own.recall(query)
        assert fact in result["episodes"][0]["text"]
        assert fact in result["semantic_context"][0]
        assert len(result["semantic_context"][0]) <= 1200


@pytest.mark.parametrize("reply", ["ok", "Thanks, noted.", "That was a long meeting."])
def test_a_long_message_that_matches_beats_the_reply_to_it(own, reply):
    minutes = "\n\n".join(f"The committee reviewed item {n} and deferred it." for n in range(40))
    own.remember_interaction(f"{minutes}\n\nThe spare key is under the blue flowerpot.", reply)
    assert "flowerpot" in texts(own, "where's the spare key")[0]


def test_the_words_of_a_date_are_not_searched_for(own):
    tell(own, "I adopted a kitten two days ago", at="2024-03-12")
    tell(own, "I painted the fence last Saturday", at="2024-04-17")
    tell(own, "We saw a play last night", at="2024-06-02")
    for query in ("What did I do last week?", "What happened last week?"):
        assert texts(own, query, at="2024-03-13")[0] == "I adopted a kitten two days ago"


def test_other_scripts_and_accents_are_found(own):
    tell(own, *SMALL_TALK, "我的猫叫豆腐", "今天天气很好", "Wir wohnen in Köln")
    assert texts(own, "我的猫叫什么")[0] == "我的猫叫豆腐"
    assert texts(own, "koln")[0] == "Wir wohnen in Köln"


def test_relative_dates_are_resolved_on_both_sides(own):
    tell(own, "I ran a marathon yesterday", at="2023-05-08T10:00:00Z")
    tell(own, "I cleaned the attic yesterday", at="2023-06-20T10:00:00Z")
    tell(own, *SMALL_TALK, at="2023-05-09T10:00:00Z")
    assert texts(own, "What did I do on 7 May 2023?")[0] == "I ran a marathon yesterday"
    assert texts(own, "What did I do last week?", at="2023-06-28")[0] == "I cleaned the attic yesterday"


def test_the_speaker_whom_a_query_names_comes_first(own):
    own.remember_many([said("I drive a red van", name="Ana"), said("I drive a blue van", name="Bo")])
    assert texts(own, "What does Ana drive?")[0] == "I drive a red van"
    assert texts(own, "What does Bo drive?")[0] == "I drive a blue van"


def test_an_answer_is_found_through_its_question_whatever_order_they_arrived_in(own):
    def at(minute):
        return {"session": "s", "at": f"2024-01-01T10:{minute:02}:00Z"}

    own.remember(said("Pistachio, always.", **at(31)))
    own.remember_many(said(text, **at(minute)) for minute, text in enumerate(SMALL_TALK))
    own.remember(said("Best gelato in town, in your view?", **at(30)))
    found = own.recall("gelato", explain=True)["episodes"]
    assert [episode["text"] for episode in found[:2]] == [
        "Best gelato in town, in your view?",
        "Pistachio, always.",
    ]
    assert found[1]["explanation"]["features"]["answers_similar"] > 0


def test_a_direct_match_beats_its_neighbours(own):
    tell(own, *SMALL_TALK, "Last year I visited Rome, Paris and Vienna with 3 friends.")
    for text in SMALL_TALK:
        assert texts(own, text)[0] == text
        assert texts(own, text.split()[-1])[0] == text


def test_ordinary_chat_is_recalled(own):
    chat = chats()[0]
    own.remember_many(chat.events)
    asked = [question for question in chat.questions if question.evidence]
    found = [
        {one["id"] for one in own.recall(question.query, at=question.at)["episodes"]} for question in asked
    ]
    missed = [
        question.query for question, ids in zip(asked, found, strict=True) if not question.evidence & ids
    ]
    assert len(missed) <= len(asked) // 10, missed


def test_ties_go_to_the_current_session_and_then_to_the_latest(own):
    for day in (2, 3, 1):
        tell(own, "The boiler is leaking", session=f"s{day}", at=f"2024-01-0{day}")
    assert [one["session"] for one in own.recall("boiler")["episodes"]] == ["s3", "s2", "s1"]
    assert [one["session"] for one in own.recall("boiler", session="s1")["episodes"]] == ["s1", "s3", "s2"]
    assert own.recall("boiler")["semantic_context"] == ["The boiler is leaking"]


def test_an_explanation_adds_up_to_the_score(own):
    tell(own, *SMALL_TALK)
    for episode in own.recall("tomato plants", explain=True)["episodes"]:
        reasons = episode["explanation"]
        assert reasons["features"].keys() <= fitted().ranker.weights.keys()
        log_odds = reasons["bias"] + sum(reasons["features"].values())
        assert 1 / (1 + np.exp(-log_odds)) == pytest.approx(episode["score"], abs=1e-3)


def test_another_users_messages_change_no_score(own):
    tell(own, *SMALL_TALK)
    before = own.recall("late ferry")
    tell(own, *["The ferry is never late"] * 5, user="someone else")
    assert own.recall("late ferry") == before


def test_recall_writes_nothing(memory, monkeypatch):
    # The points that a recall awards are written later, by a thread that could run at any moment.
    monkeypatch.setattr(upkeep, "step", lambda stores: False)
    tell(memory, *SMALL_TALK)
    memory.flush()
    with closing(sqlite3.connect(Path(memory.graph_path) / "journal.sqlite")) as db:
        before = db.execute("PRAGMA data_version").fetchone()
        assert memory.recall("ferry", hops=2)["episodes"]
        assert memory.context("ferry")
        assert memory.recall("ferry", user="nobody")["episodes"] == []
        assert db.execute("PRAGMA data_version").fetchone() == before


def test_waiting_for_an_event_that_never_comes_degrades(own):
    tell(own, SMALL_TALK[0], id="e1")
    assert own.recall("ferry", after="e1")["degraded"] is None
    result = own.recall("ferry", after="e2", timeout=0)
    assert "after" in result["degraded"]
    assert result["episodes"]


class Crowded:
    """An embedder whose vectors all point much the same way, as those of some models do."""

    name = "crowded"
    is_away = False

    def __init__(self, language):
        self._language = language

    def embed(self, texts):
        if self.is_away:
            raise UnavailableError("The embedder is away.")
        return np.hstack([self._language.embed(texts), np.full((len(texts), 1), 2.0)])


def test_another_embedders_scale_and_outage_are_coped_with(tmp_path, language):
    embedder = Crowded(language)
    with ResonanceMemory(tmp_path, embedder=embedder) as memory:
        tell(memory, *SMALL_TALK)
        assert texts(memory, "computer trouble")[0] == "My laptop needs a new battery."
        assert memory.context("What is my passport number?") == ""
        embedder.is_away = True
        result = memory.recall("whales")
        assert result["episodes"][0]["text"] == "We watched a documentary about whales."
        assert "embedder" in result["degraded"]
        assert "whales" in memory.context("whales")

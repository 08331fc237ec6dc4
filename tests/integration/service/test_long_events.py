import pytest

from producer.contract.events import accept
from resonance_worker.engine import finishing
from resonance_worker.jobs import keys
from resonance_worker.language.embedding import TextRefusedError
from resonance_worker.rules.effort import SECOND
from tests.support.extractions import files_holding
from tests.support.long_texts import minutes
from tests.support.queues import said

LAST = "Zorvane keeps a spare key under the flowerpot beside the shed."
LONG = f"{minutes(280)}\n\n{LAST}"


class Recording:
    """In the embedder's place, since it is the number of vectors that matters to most of these tests."""

    def __init__(self, embed):
        self.texts, self.meanwhile, self._vector = [], lambda texts: None, embed(["text"])

    def __call__(self, texts):
        self.meanwhile(texts)
        self.texts += texts
        return self._vector.repeat(len(texts), axis=0)


@pytest.fixture
def embedder(language, monkeypatch):
    monkeypatch.setattr(language, "embed", recording := Recording(language.embed))
    return recording


def rows(rig, query, agent="default"):
    with rig.agents.open(agent) as stores, stores.journal.read() as db:
        return db.execute(query).fetchall()


def spans(rig, user="default", agent="default"):
    query = f"""SELECT position, start, stop FROM passages p JOIN messages m ON m.id = message
                JOIN memories ON memories.id = p.memory WHERE user = '{user}' ORDER BY 1, 2"""
    return rows(rig, query, agent)


def all_spans(rig, language, event):
    (whole,) = language.extract([event], rig.settings.lexicon)
    return [(place, *one[:2]) for place, reading in enumerate(whole.readings) for one in reading.passages]


def transcript(*last):
    texts = [*(f"Note {number} is filed." for number in range(150)), *last]
    return accept({"id": "long", "messages": [{"role": "user", "content": text} for text in texts]})


def test_a_long_event_is_found_by_keyword_at_once_and_by_meaning_later(rig):
    rig.land(said(f"{minutes(220)}\n\n{LAST}"))

    def found(query):
        return rig.call("recall", query=query)["episodes"][0]["text"]

    assert (LAST in found("flowerpot"), LAST in found("hidden garden lock")) == (True, False)
    assert (rig.status["backlog"], rig.status["unfinished"]) == (0, 1)
    rig.finish()
    assert (LAST in found("hidden garden lock"), rig.status["unfinished"]) == (True, 0)
    assert rig.call("verify")["problems"] == []


@pytest.mark.parametrize(
    "event",
    [
        said(LONG),
        accept({"user_input": "Summarise", "agent_response": minutes(2500)}),
        accept({"id": "d", "title": "Minutes", "document": minutes(400)}),
        transcript(),
    ],
    ids=["user", "answer", "document", "transcript"],
)
def test_each_part_is_embedded_once_in_short_steps_however_often_the_event_comes(
    rig, language, embedder, event
):
    rig.land(event)
    steps = [embedder.texts]
    rig.land(event)
    while rig.finisher.waiting():
        steps.append([])
        embedder.texts = steps[-1]
        rig.finisher.step("default")
    assert len(steps) > 1 and max(sum(map(len, texts)) for texts in steps[1:]) < SECOND / 2
    rig.land(event)
    assert (spans(rig), rig.status["unfinished"]) == (all_spans(rig, language, event), 0)


def test_notes_and_concepts_late_in_an_event_of_many_messages_follow_in_order(rig, embedder):
    event = transcript("I live in Porto.")
    event["messages"][0]["content"] = "I love jazz. I love tea. I live in Lisbon."
    rig.land(event)

    def known():
        return {content for (content,) in rows(rig, "SELECT content FROM notes WHERE current")}

    assert "Lives in Lisbon" in known()
    rig.finish()
    assert known() == {"Loves jazz", "Loves tea", "Lives in Porto"}
    assert rows(rig, "SELECT count(*) FROM mentions JOIN concepts ON id = concept WHERE name = 'porto'") == [
        (1,)
    ]


def test_a_step_that_is_cut_short_or_overtaken_doubles_nothing(rig, language, embedder, monkeypatch):
    rig.land(event := said(LONG))
    with rig.agents.open("default") as stores:
        with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
            patch.setattr(finishing.unfinished, "put", lambda *_: 1 / 0)
            finishing.step(stores, language)

        def overtake(_):
            embedder.meanwhile = lambda _: None
            finishing.step(stores, language)

        embedder.meanwhile = overtake
        rig.finish()
    assert spans(rig) == all_spans(rig, language, event)


@pytest.mark.parametrize("selector", [{}, {"event_id": "long"}, {"concept": "Zorvane"}])
def test_what_is_forgotten_during_a_step_does_not_come_back(rig, embedder, selector):
    rig.land(said(LONG, id="long"))
    embedder.meanwhile = lambda _: rig.call("forget", user="default", **selector)
    rig.finish()
    rig.tick()
    assert rows(rig, "SELECT id FROM passages UNION SELECT message FROM unfinished") == []
    assert (files_holding(rig.settings.data_dir, "zorvane"), rig.redis.keys("rq:job:*")) == ([], [])


def test_a_forgotten_concept_goes_from_a_message_that_was_not_read_yet(rig, embedder):
    rig.land(transcript("The geese attacked me."))
    rig.call("forget", user="default", concept="goose")
    rig.finish()
    rig.tick()
    assert (rig.call("stats")["messages"], files_holding(rig.settings.data_dir, "geese")) == (150, [])


def test_the_rest_follows_a_merge_and_reaches_a_shared_memory(rig, language, embedder):
    rig.land(event := said(LONG, user="guest", shared=["team"]))
    rig.call("merge", user="guest", into="ann")
    rig.finish()
    assert spans(rig, "ann") == spans(rig, "team") == all_spans(rig, language, event)


def test_a_tick_finds_the_rest_that_redis_has_forgotten_and_a_flush_finishes_it(rig, language, embedder):
    rig.land(event := said(LONG))
    rig.redis.delete(keys.UNFINISHED)
    rig.tick()
    assert rig.finisher.waiting() == ["default"]
    rig.call("flush")
    assert spans(rig) == all_spans(rig, language, event)


def test_a_passage_that_the_embedder_refuses_holds_up_no_other(rig, language, embedder, caplog):
    rig.land(event := said(f"{LONG}\n\n{minutes(40, seed=1)}"))
    expected = all_spans(rig, language, event)

    def refuse(texts):
        if any("Zorvane" in text for text in texts):
            raise TextRefusedError("No.")

    embedder.meanwhile = refuse
    rig.finish()
    assert (len(spans(rig)), spans(rig)[-1]) == (len(expected) - 1, expected[-1])
    assert "refused a passage" in caplog.text


def test_one_agents_failure_leaves_its_rest_waiting_and_the_others_go_on(rig, embedder, caplog):
    rig.land(said(LONG, agent="a"), said(minutes(280), agent="b"))
    embedder.meanwhile = lambda texts: [int(text) for text in texts if "Zorvane" in text]
    rig.finish()
    assert rig.redis.hgetall(keys.UNFINISHED) == {b"a": b"1"}
    assert "must wait" in caplog.text and "Zorvane" not in caplog.text

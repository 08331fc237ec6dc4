import pytest

from tests.support.sayings import said, texts

RARE = "The lunch menu has changed"
METADATA = {"team": "ops", 'odd "key".x': 1, "on": True, "none": None, "place": {"a": [1, 2], "b": "x"}}


@pytest.fixture(scope="module")
def crowd(shared):
    """A thousand look-alikes, and older messages that differ from them in what filters test."""
    shared.remember(said(RARE, role="tool", session="rare", at="2020-06-01T12:00:00Z", metadata=METADATA))
    shared.remember(said("I got engaged last Friday", session="old", at="2021-03-08T12:00:00Z"))
    for start in range(4000, 5000, 20):
        messages = [{"role": "user", "content": f"error ZX-{code}"} for code in range(start, start + 20)]
        shared.remember({"messages": messages}, session="logs", at="2024-01-01", metadata={"team": "dev"})
    return shared


@pytest.mark.parametrize("query", ["ZX-4471", "zx4471", "4471", "What was my ZX-4471 error about?"])
def test_an_identifier_is_first_among_a_thousand_look_alikes(crowd, query):
    assert texts(crowd, query)[0] == "error ZX-4471"


@pytest.mark.parametrize(
    "options",
    [
        {"role": "tool"},
        {"until": "2020-06-01T12:00:00Z"},
        {"since": "2020-06-01T12:00:00Z", "until": "2020-07-01"},
        {"exclude_session": "logs", "until": "2021-01-01"},
        {"metadata": {"team": "ops"}},
        {"metadata": {"team": {"$ne": "dev"}}, "exclude_session": "old"},
        {"metadata": {'odd "key".x': 1.0, "on": True, "none": None}},
        {"metadata": {"place": {"b": "x", "a": [1, 2]}}},
    ],
)
def test_a_filter_finds_its_only_match_however_badly_it_ranks(crowd, options):
    assert texts(crowd, "error ZX-4471", **options) == [RARE]


@pytest.mark.parametrize(
    "metadata",
    [
        {"team": "OPS"},
        {"on": 1},
        {"absent": None},
        {"team": "ops", "on": False},
        {"place": {"a": [2, 1], "b": "x"}},
    ],
)
def test_metadata_must_be_equal(crowd, metadata):
    assert texts(crowd, "lunch", metadata=metadata) == []


def test_a_filter_that_most_messages_pass_only_removes(crowd):
    found = texts(crowd, "lunch menu ZX-4471", exclude_session="rare")
    assert found[0] == "error ZX-4471"
    assert len(found) == 5
    assert RARE not in found


def test_a_filter_that_the_nearest_fail_finds_the_best_that_pass(own):
    def batch(texts, team):
        return {"messages": [{"role": "user", "content": text} for text in texts], "metadata": {"team": team}}

    own.remember(batch([f"Printer jam number {n}" for n in range(200)], "dev"))
    own.remember(batch([f"Lunch is at desk {n}" for n in range(40)], "ops"), session="lunch")
    own.remember(batch(["Paper is stuck in the copier"], "ops"), session="other")
    assert texts(own, "printer jam", metadata={"team": "ops"})[0] == "Paper is stuck in the copier"


def test_excluding_a_session_keeps_messages_that_have_none(own):
    own.remember_many([said("tea at four"), said("tea at five", session="now")])
    assert texts(own, "tea", exclude_session="now") == ["tea at four"]


def test_a_date_alone_finds_the_message_that_tells_of_it(crowd):
    assert texts(crowd, "What happened on 5 March 2021?")[0] == "I got engaged last Friday"


def test_many_episodes_can_be_asked_for(crowd):
    found = crowd.recall("error", semantic_results=300)["episodes"]
    assert len({episode["id"] for episode in found}) == 300
    scores = [episode["score"] for episode in found]
    assert scores == sorted(scores, reverse=True)


def test_an_exchange_in_a_long_event_is_the_messages_around_the_match(crowd):
    assert crowd.recall("ZX-4471")["semantic_context"][0].split("\n") == [
        f"error ZX-{code}" for code in range(4469, 4474)
    ]

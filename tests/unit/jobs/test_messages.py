import json

import pytest

from producer.contract.errors import MismatchError
from resonance_worker.jobs import keys, messages, shards
from resonance_worker.rules.parameters import Lexicon
from resonance_worker.rules.records import Extraction, Finding, Passage, Reading
from tests.support.queues import said


def test_an_extraction_crosses_the_queue_unchanged():
    reading = Reading(["köln", "tea"], [Passage(0, 9, bytes(range(256)))], ["koln"], [(1, 2**62)])
    finding = Finding(0, "preference", "Likes tea", "food", {"item": "tea"}, b"\x00\xff")
    event = said("我的猫叫豆腐", metadata={"a": [1, None]})
    extraction = Extraction(event, [reading], [("köln", "tea")], "model", "abc", [finding])
    assert messages.unpack(json.loads(json.dumps(messages.pack(extraction)))) == extraction


def test_a_lexicon_reaches_workers_with_its_fingerprint(redis):
    lexicon = Lexicon(protected_terms=("Node.js",), aliases={"z": "y", "a": "b"})
    shards.publish_lexicon(redis, "a:b", lexicon)
    assert shards.published_lexicon(redis, "a:b").fingerprint == lexicon.fingerprint
    assert shards.published_lexicon(redis, "a") is None


@pytest.mark.parametrize("lexicon", [{"added_later": 1}, {}])
def test_a_lexicon_of_another_release_is_refused(redis, lexicon):
    redis.hset(keys.LEXICONS, "a", json.dumps({"fingerprint": "other", "lexicon": lexicon}))
    with pytest.raises(MismatchError, match="different releases"):
        shards.published_lexicon(redis, "a")


def test_an_extraction_is_queued_in_format_1():
    reading = Reading(["tea"], [Passage(0, 3, b"\xfb\xff")], ["tea"], [(1, 2)])
    finding = Finding(0, "preference", "Likes tea", None, {"item": "tea"}, b"\xff\xff")
    extraction = Extraction(event := said("tea"), [reading], [("cup", "tea")], "model", "abc", [finding])
    packed = {
        "embedder": "model",
        "lexicon": "abc",
        "pairs": [["cup", "tea"]],
        "readings": [
            {"concepts": ["tea"], "passages": [[0, 3, "+/8="]], "terms": ["tea"], "periods": [[1, 2]]}
        ],
        "findings": [
            {
                "message": 0,
                "kind": "preference",
                "content": "Likes tea",
                "category": None,
                "details": {"item": "tea"},
                "vector": "//8=",
            }
        ],
    }
    assert json.loads(json.dumps(messages.pack(extraction))) == event | {"extraction": packed}
    assert messages.unpack(event | {"extraction": packed}) == extraction

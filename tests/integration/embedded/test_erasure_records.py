import gzip
from pathlib import Path

import pytest

from producer import InvalidInputError
from producer.contract.times import now, parse_time
from resonance import ResonanceMemory
from resonance_worker.engine import upkeep
from resonance_worker.engine.forget import purge
from tests.support.cli import Shell
from tests.support.extractions import files_holding
from tests.support.histories import ADDRESS

USER = "quillon@example.org"


def tell(memory):
    memory.remember_interaction("I love Zorvane", "Noted.", user=USER, id="brindle-1", session="brindle-chat")


@pytest.mark.parametrize("selector", ["user", "session", "event_id", "concept", "note_id"])
def test_each_erasure_leaves_a_record_with_no_text_and_no_name(tmp_path, selector):
    with ResonanceMemory(tmp_path) as memory:
        tell(memory)
        (note,) = memory.search_notes(user=USER)
        values = {
            "session": "brindle-chat",
            "event_id": "brindle-1",
            "concept": "Zorvane",
            "note_id": note["id"],
        }
        began = now()
        counts = memory.forget(
            USER, **({selector: values[selector]} if selector in values else {}), purge=True
        )
        (record,) = memory.erasures()
        assert began <= parse_time(record.pop("at")) <= parse_time(record.pop("purged_at")) <= now()
        assert (record, counts["notes"]) == ({"id": 1, "selector": selector, **counts}, 1)
        memory.forget(USER, purge=True)
        assert [one["selector"] for one in memory.erasures(USER)] == ["user", selector]
    assert [files_holding(tmp_path, word) for word in ("zorvane", "quillon", "brindle")] == [[], [], []]


def test_a_record_is_not_dated_as_purged_while_the_old_vector_index_is_there(memory, monkeypatch):
    monkeypatch.setattr("resonance_worker.indexes.vectors.EXACT_LIMIT", 0)
    memory.remember_interaction("I keep bees", "", user="stays")
    tell(memory)
    memory.flush()
    stores = memory._folder.stores
    memory._folder._shared._upkeep.stop()
    memory.forget(USER, purge=False)
    purge(stores, seconds=0)
    memory.forget("other", purge=False)
    assert [record["purged_at"] for record in memory.erasures()] == [None, None]
    while upkeep.step(stores):
        pass
    assert [record["purged_at"] is None for record in memory.erasures()] == [True, False]


def test_records_are_listed_by_user_and_across_pages(memory, monkeypatch):
    monkeypatch.setattr("producer.methods.memories.MAX_ERASURES_PAGE", 2)
    for user in "abaab":
        memory.forget(user, purge=False)

    def ids(*user, **options):
        return [record["id"] for record in memory.erasures(*user, **options)]

    assert (ids(limit=None), ids(limit=3), ids(limit=0)) == ([5, 4, 3, 2, 1], [5, 4, 3], [])
    assert (ids("a"), ids("nobody")) == ([4, 3, 1], [])
    for mistake in ({"user": None}, {"limit": -1}):
        with pytest.raises(InvalidInputError):
            memory.erasures(**mistake)


def test_the_command_lists_them(tmp_path):
    shell = Shell({})
    with ResonanceMemory(tmp_path) as memory:
        tell(memory)
    assert "No erasure" in shell("erasures", "--path", tmp_path).out
    shell("forget", "--user", USER, "--concept", "Zorvane", "--path", tmp_path)
    assert "concept" in shell("erasures", "--path", tmp_path).out
    (record,) = shell.json("erasures", "--user", USER, "--path", tmp_path)["erasures"]
    assert (record["messages"], bool(record["purged_at"])) == (1, True)
    assert shell.json("erasures", "--user", "ben", "--path", tmp_path) == {"erasures": []}


def test_the_sample_of_format_3_keeps_its_record_and_keeps_its_erased_history_out(tmp_path):
    sample = Path(__file__).parents[2] / "formats/journal-3.sqlite.gz"
    (tmp_path / "journal.sqlite").write_bytes(gzip.decompress(sample.read_bytes()))
    with ResonanceMemory(tmp_path) as memory:
        (record,) = memory.erasures("u3")
        assert (record["selector"], record["events"], bool(record["purged_at"])) == ("user", 1, True)
        memory.remember(ADDRESS * 2, user="u3", session="s1")
        assert memory.stats("u3")["events"] == 0

"""Folders written in every released format still open whole. Never regenerate the files in tests/formats."""

import gzip
from pathlib import Path

import pytest

from resonance import ResonanceMemory
from resonance_worker.journal.migrations import latest_format

JOURNALS = sorted((Path(__file__).parents[2] / "formats").glob("journal-*.sqlite.gz"))


def test_the_current_format_has_a_sample():
    assert f"journal-{latest_format()}.sqlite.gz" in {path.name for path in JOURNALS}


@pytest.mark.parametrize("journal", JOURNALS, ids=lambda path: path.name)
def test_a_released_journal_opens_whole(tmp_path, journal):
    (tmp_path / "journal.sqlite").write_bytes(gzip.decompress(journal.read_bytes()))
    with ResonanceMemory(tmp_path, user="u1") as memory:
        memory.flush()
        found = memory.recall("greenhouse")
        assert (found["generation"], found["degraded"], memory.decay_rate) == (1, None, 0.02)
        assert found["associations"] == {"greenhouse": [("heater", pytest.approx(0.1505, abs=1e-4))]}
        assert memory.recall("music", role="user")["episodes"][0]["text"] == "I love jazz"
        assert {note["content"] for note in memory.search_notes()} == {"Loves jazz", "Waters on Sundays"}
        erased = {
            "id": "gone",
            "submitted": "2026-01-01T00:00:00Z",
            "user_input": "A secret",
            "agent_response": "",
        }
        memory.remember(erased)
        memory.remember_interaction("My greenhouse is cold", "A heater will help", id="e1")
        assert (memory.stats()["events"], memory._call("verify", {})["ok"]) == (3, True)

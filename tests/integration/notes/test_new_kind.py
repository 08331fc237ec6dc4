"""Adding a kind of note takes its row and its finder, and nothing else."""

import pytest

from resonance_worker.language import findings
from resonance_worker.rules.note_kinds import KINDS
from resonance_worker.rules.notes import Claim, NoteKind

ROW = NoteKind(
    finder="shoe_sizes",
    claim=lambda _, details: Claim("shoe_size", str(details["size"])) if "size" in details else None,
    wording=lambda _, details: f"Wears size {details['size']}" if "size" in details else None,
    topic=lambda _: "My shoes",
    importance=lambda *_: 0.8,
)
FINDER = r"""
from resonance_worker.language.findings import FoundNote, NoteFinder


def _find(sentence, at):
    return [FoundNote({"size": match[1]}) for match in sentence.statements(r"i wear size (\d+)")]


FINDER = NoteFinder("i wear size", _find)
"""


@pytest.fixture
def added(monkeypatch, tmp_path):
    (tmp_path / "shoe_sizes.py").write_text(FINDER)
    monkeypatch.setattr(findings, "__path__", [*findings.__path__, str(tmp_path)])
    monkeypatch.setitem(KINDS, "shoe_size", ROW)


def test_without_its_row_the_kind_is_not_looked_for():
    assert not findings.worth_parsing("I wear size 41.")


def test_the_kind_is_found_replaced_recalled_and_erased(added, shared, user, say):
    def held():
        return [
            (note["kind"], note["content"], note["importance"]) for note in shared.search_notes(user=user)
        ]

    say("I wear size 41.", id="first")
    say("Do I wear size 50?")
    say("I wear size 42.", id="second")
    assert held() == [("shoe_size", "Wears size 42", 0.8)]
    assert "Wears size 42" in str(shared.context("Which boots should I order?", user=user))
    shared.forget(user=user, event_id="second")
    assert held() == [("shoe_size", "Wears size 41", 0.8)]
    shared.add_note(user=user, kind="shoe_size", details={"size": 43})
    assert held() == [("shoe_size", "Wears size 43", 0.8)]

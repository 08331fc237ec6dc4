import json

import pytest

from resonance import MemoryManager, MemoryStore, ResonanceMemory
from tests.support.cli import Shell
from tests.support.llm import chat_server


@pytest.fixture
def shell(tmp_path):
    return Shell({"RESONANCE_DATA_DIR": tmp_path / "data"})


@pytest.fixture(scope="module")
def lived(tmp_path_factory):
    """The folder of a memory with history, a correction, a deletion, points and every kind of file."""
    path = tmp_path_factory.mktemp("lived")
    with ResonanceMemory(path, user="ana") as memory:
        manager = MemoryManager(memory)
        for day, text in enumerate(
            ["I live in Oslo", "I moved to Prto", "I love pizza but I hate olives"], 1
        ):
            memory.remember_interaction(text, "Noted.", at=f"2023-05-0{day}")
        memory.remember_interaction(
            "I like chess. Remind me to call mom tomorrow", "I will.", at="2023-05-03"
        )
        ids = {note["content"]: note["id"] for note in memory.search_notes()}
        memory.update_note(ids["Lives in Prto"], details={"value": "Porto"})
        memory.delete_note(ids["Hates olives"])
        manager.add_memory("ana", "Has a cat called 豆腐", "fact", 0.8, ["pets"])
        manager.log_mood("ana", "glad")
        manager.save_conversation_summary("ana", "Moved house", ["moving"], "2023-05-02")
        for _ in range(2):
            MemoryStore(memory).store("pattern", "Writes at night")
        memory.recall("pizza")
    return path


def notes_of(shell, *where):
    return sorted(shell.json("notes", "list", "--history", "-u", "ana", *where), key=lambda note: note["id"])


def test_notes_are_added_listed_corrected_and_deleted(shell):
    id = shell("notes", "add", "[red]Boiler[/] \x1b[2J serviced", "--tag", "home").out.strip()
    listing = shell("notes", "list", "boiler").out
    assert "[red]Boiler[/] \\u001b[2J serviced" in listing
    assert id[:8] in listing
    assert shell("notes", "update", id[:8], "Roof mended").out == "Roof mended\n"
    shell("notes", "delete", id[:8])
    assert "resonance notes list" in shell.run("notes", "delete", id[:8]).err


def test_reminders_and_the_profile(shell):
    id = shell("reminders", "add", "Pay rent", "--due", "1 March 2031 at 5pm").out.strip()
    assert shell.json("reminders", "list")[0]["due_date"] == "2031-03-01T17:00:00Z"
    assert "ISO 8601" in shell.run("reminders", "add", "Pay rent", "--due", "whenever").err
    shell("reminders", "complete", id)
    assert shell.json("reminders", "list") == []
    assert shell.json("profile", "home=Porto", "allergies=nuts") == {"home": "Porto", "allergies": ["nuts"]}
    assert shell.json("profile", "home=") == {"allergies": ["nuts"]}


def test_a_fact_from_one_chat_reaches_the_expert_in_the_next(shell):
    with chat_server(expert="Fine\x1b[2J.") as server:
        llm = {"RESONANCE_LLM_URL": server.url, "RESONANCE_LLM_MODEL": "expert"}
        first = shell("chat", stdin="My tortoise is called Bartholomew.\n\nI love pizza\n", **llm)
        shell("chat", "What is my tortoise called?", **llm)
    assert first.out == "Fine\\u001b[2J.\n" * 2
    assert "My tortoise is called Bartholomew." in server.system_prompt("expert")
    assert "pizza" in shell("preferences", "food").out
    assert "--model" in shell.run("chat", "Hello").err


@pytest.mark.parametrize("form", [["--user", "ana"], []], ids=["folder", "lines"])
def test_an_export_restores_notes_whole_and_twice_changes_nothing(shell, lived, tmp_path, form):
    target = tmp_path / ("ana" if form else "ana.jsonl")
    shell("export", "--path", lived, *form, target)
    original = notes_of(shell, "--path", lived)
    for _ in range(2):
        shell("ingest", target, "--wait")
        assert notes_of(shell) == original
    shell("rebuild", "--extract")
    assert notes_of(shell) == original
    assert any(note["points"] for note in original)


def test_the_folder_is_readable_and_edits_to_it_are_read_back(shell, lived, tmp_path):
    folder = tmp_path / "ana"
    shell("export", "--path", lived, "--user", "ana", folder)
    profile, tastes = folder / "profile/personal_info.json", folder / "profile/preferences.json"
    assert json.loads(profile.read_text()) == {"home": "Porto"}
    assert json.loads(tastes.read_text())["food"] == {
        "likes": [],
        "dislikes": [],
        "loves": ["pizza"],
        "hates": [],
    }
    assert "豆腐" in (folder / "profile/important_memories.json").read_text("utf-8")
    assert (folder / "conversations/summaries/2023-05-02_summary.json").exists()

    profile.write_text(json.dumps({"name": "Ana"}), "utf-16")
    tastes.write_text(json.dumps({"food": {"hates": ["pizza"], "likes": ["figs"]}}))
    (folder / "agent_data/reminders.json").write_text(
        json.dumps([{"text": "Vote", "due_date": "2031-01-01"}])
    )
    shell("ingest", folder, "--wait")

    assert shell.json("profile", "-u", "ana") == {"name": "Ana"}
    found = shell.json("preferences", "-u", "ana")
    assert (found["food"]["hates"], found["food"]["likes"], found["games"]["likes"]) == (
        ["pizza"],
        ["figs"],
        [],
    )
    assert "Vote" in [one["content"] for one in shell.json("reminders", "list", "-u", "ana")]


def test_a_broken_file_in_the_folder_is_named(shell, tmp_path):
    (tmp_path / "ana/profile").mkdir(parents=True)
    (tmp_path / "ana/profile/preferences.json").write_text('{"food":\n[')
    result = shell.run("ingest", tmp_path / "ana")
    assert result.status != 0
    assert "preferences.json is not valid JSON at line 2" in result.out + result.err

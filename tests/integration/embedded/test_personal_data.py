"""Personal data reaches no file of a memory that masks it, whichever way it comes in."""

import asyncio
import json

import pytest
from mcp import Client

from resonance import InvalidInputError, ResonanceMemory
from resonance.integrations.langgraph import ResonanceStore
from resonance_worker.cli.options import open_memory
from resonance_worker.integrations.mcp_server import build_server
from tests.support import cli

CARD, OTHER_CARD, EMAIL = "4111111111111111", "5555555555554444", "ana.silva@example.com"


def journal_of(folder):
    stored = b"".join(path.read_bytes() for path in folder.rglob("journal.sqlite*"))
    assert b"[masked]" in stored
    return stored.decode("latin-1").lower()


def assert_masked(folder):
    assert [secret for secret in (CARD, "silva", "204817") if secret in journal_of(folder)] == []


def history(card=CARD):
    return [
        {"role": "user", "content": f"Charge {card} for the kettle"},
        {"role": "assistant", "content": "Done"},
    ]


def test_events_documents_and_notes_are_stored_masked(tmp_path):
    with ResonanceMemory(tmp_path, mask_personal_data=True, mask_patterns=r"EMP-\d+") as memory:
        memory.remember_interaction(f"My email is {EMAIL}", "Hi EMP-204817", metadata={"card": int(CARD)})
        memory.add_document(f"# Ask {EMAIL}\n\nPay by {CARD}.", id="d", title=f"For {EMAIL}")
        note = memory.add_note(f"Pays by {CARD}", tags=[EMAIL], details={"email": EMAIL})
        assert memory.update_note(note["id"], content=f"Write to {EMAIL}")["content"] == "Write to [masked]"
        store = ResonanceStore(memory, users=[])
        store.put(("contacts",), "first", {"email": EMAIL, "orders": 3})
        assert store.get(("contacts",), "first").value == {"email": "[masked]", "orders": 3}
        assert "My email is [masked]" in memory.context("What is my email?")
    assert_masked(tmp_path)


def test_a_masked_history_counts_once_and_stays_erased(tmp_path):
    with ResonanceMemory(tmp_path, mask_function=lambda text: text.replace(CARD, "<card>")) as memory:
        for _ in range(2):
            memory.remember(history())
        assert memory.stats()["events"] == 1
        memory.forget("default", concept="kettle")
        memory.remember(history())
        assert memory.recall("kettle", role="user")["episodes"] == []


def test_a_function_that_raises_stores_nothing(tmp_path):
    with ResonanceMemory(tmp_path, mask_function=float) as memory:
        for write in (
            memory.add_note,
            memory.add_document,
            lambda text: memory.remember_interaction(text, ""),
        ):
            with pytest.raises(InvalidInputError, match="mask_function raised ValueError"):
                write(EMAIL)
        assert not any(memory.stats().values())


def test_imports_are_masked_and_their_ids_tell_nothing(tmp_path):
    def imported(card):
        records = {
            "chats.jsonl": cli.lines(cli.exchange(f"Charge {card}", metadata={"from": EMAIL})),
            "list.json": json.dumps(history(card)),
            "table.csv": f"role,content\nuser,Refund {card} to EMP-204817\nassistant,Done\n",
            "billing.md": f"# Ask {EMAIL}\n\nPay by {card}.\n",
            "mem0.json": json.dumps([{"memory": f"Pays by {card}"}]),
        }
        (source := tmp_path / f"files-{card[0]}").mkdir()
        for name, text in records.items():
            (source / name).write_text(text)
        options = ("--mask-personal-data", "card,email", "--mask-pattern", r"EMP-\d+")
        shell, path = cli.Shell({}), ("--path", tmp_path / card[0])
        shell(*options, "ingest", source, *path)
        exported = [json.loads(line) for line in shell("export", *path).out.splitlines()]
        return sorted(
            record.get("note", record)["id"] for record in exported if record.keys() & {"id", "note"}
        )

    ids = imported(CARD)
    assert len(ids) == 5 and ids == imported(OTHER_CARD)
    assert_masked(tmp_path / CARD[0])


def test_an_unmasked_export_is_masked_by_importing_it(tmp_path):
    with ResonanceMemory(tmp_path / "old") as memory:
        memory.remember_interaction(f"My email is {EMAIL}. Silva needs a kettle", f"Charged {CARD}")
        memory.add_note(f"Pays by {CARD}")
        ResonanceStore(memory, users=[]).put(("cards",), "first", {"number": int(CARD)})
    shell = cli.Shell({})
    (tmp_path / "old.jsonl").write_text(shell("export", "--path", tmp_path / "old").out)
    masking = {"RESONANCE_MASK_PERSONAL_DATA": "all", "RESONANCE_MASK_PATTERNS": "(?i)silva"}
    shell("ingest", tmp_path / "old.jsonl", "--path", tmp_path / "new", **masking)
    assert_masked(tmp_path / "new")
    with ResonanceMemory(tmp_path / "new") as memory:
        assert ResonanceStore(memory, users=[]).get(("cards",), "first").value == {"number": "[masked]"}


@pytest.mark.parametrize("name", ["table.csv", "chats.jsonl"])
def test_an_import_names_the_records_that_the_function_failed_on(name, tmp_path):
    table = f"role,content\nuser,{EMAIL}\nassistant,Done\n"
    (tmp_path / name).write_text(table if name == "table.csv" else cli.lines(cli.exchange(EMAIL)))
    result = cli.run("--mask-function", "builtins:float", "ingest", tmp_path / name, "--path", tmp_path / "m")
    assert result.status and "mask_function raised ValueError" in result.out + result.err
    assert EMAIL not in result.out + result.err and not (tmp_path / "m" / "journal.sqlite").exists()


def test_mcp_masks_by_the_variables(tmp_path, monkeypatch):
    monkeypatch.setenv("RESONANCE_MASK_PERSONAL_DATA", "true")

    async def use(server):
        async with Client(server) as client:
            assert not (await client.call_tool("remember", {"user_input": f"Charge {CARD}"})).is_error
            assert not (await client.call_tool("add_note", {"content": f"Write to {EMAIL}"})).is_error

    with open_memory(path=tmp_path / "memory", hold=False) as memory:
        asyncio.run(use(build_server(memory, user="ana")))
    assert_masked(tmp_path)


def test_a_wrong_variable_stops_a_command_by_name():
    result = cli.run("stats", env={"RESONANCE_MASK_PERSONAL_DATA": "cards"})
    assert result.status and "mask_personal_data must be" in result.err

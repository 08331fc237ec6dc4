"""Shared memories, documents, merging, correcting and pinning, on the command line."""

from tests.support.cli import Shell
from tests.support.imports import write

RETURNS = "# Returns policy\n\n## Refunds\n\nA refund takes {} days.\n"


def texts(resonance, *arguments):
    return [episode["text"] for episode in resonance.json("recall", *arguments)["episodes"]]


def test_a_folder_of_documents_is_cited_replaced_and_forgotten(resonance, tmp_path):
    page = write(tmp_path / "handbook/shop/returns.md", RETURNS.format(30))
    ingest, ask = ("ingest", tmp_path / "handbook", "-u", "handbook"), ("refund", "--shared", "handbook")
    assert "Would take 1 document" in resonance(*ingest, "--dry-run").out
    first = resonance.json(*ingest)["documents"]
    write(page, RETURNS.format(14))
    entry = {"id": "shop/returns.md", "title": "Returns policy"}
    assert first + resonance.json(*ingest)["documents"] == [
        entry | {"replaced": one} for one in (False, True)
    ]
    assert texts(resonance, *ask) == ["A refund takes 14 days."]
    assert "  document Returns policy > Refunds  in handbook" in resonance("recall", *ask).out
    resonance("forget", "-u", "handbook", "--event", "shop/returns.md")
    assert texts(resonance, *ask) == []


def test_what_is_shared_reaches_a_colleague_and_can_be_corrected(resonance):
    as_bob = ("-u", "bob", "--shared", "acme", "--id", "e1")
    assert resonance("remember", "Our ERP is NetSuite", *as_bob).out == "e1\n"
    resonance("remember", "Our ERP is SAP", *as_bob, "--replace")
    question = ("Which ERP do we use?", "-u", "dana")
    assert (texts(resonance, *question), texts(resonance, *question, "--shared", "acme")) == (
        [],
        ["Our ERP is SAP"],
    )
    assert "in acme, from bob" in resonance("recall", *question, "--shared", "acme").out
    assert "SAP" in resonance("context", *question, "--shared", "acme").out
    assert "needs the id" in resonance.run("remember", "Our ERP is Odoo", "--replace").err


def test_a_visitor_is_merged_once(resonance):
    resonance("remember", "My kettle leaks", "Try a new seal", "-u", "visitor")
    merge = ("merge", "--user", "visitor", "--into", "bob")
    assert resonance(*merge).out.startswith("Moved 1 event, 2 messages")
    assert resonance(*merge).out.startswith("Nothing is stored")
    assert "My kettle leaks" in texts(resonance, "kettle", "-u", "bob")


def test_a_dry_run_shows_the_message_that_forget_then_erases(resonance):
    resonance("remember", "I live in Leeds", "--at", "2024-01-01")
    resonance("remember", "I live in York", "A fine city", "--id", "e1")
    forget = ("forget", "-u", "default", "--message-id", "e1:0")
    shown = resonance(*forget, "--dry-run").out
    assert "0 events, 1 message" in shown and "I live in York" in shown and "Lives in Leeds" in shown
    assert resonance.json(*forget)["messages"] == 1
    assert sorted(texts(resonance, "city")) == ["A fine city", "I live in Leeds"]


def test_a_note_is_pinned_and_unpinned(resonance):
    id = resonance("notes", "add", "Never phone this customer", "--pinned").out.strip()
    resonance("notes", "add", "Has a cat")
    shown = resonance("notes", "list", "--pinned").out
    assert "fact (pinned)" in shown and "Has a cat" not in shown
    resonance("notes", "update", id, "--no-pinned")
    assert resonance.json("notes", "list", "--pinned") == []


def test_export_backup_and_rebuild_keep_pins(tmp_path):
    first, restored, lines, files = (Shell({"RESONANCE_DATA_DIR": tmp_path / name}) for name in "abcd")
    first("remember", "I live in Leeds. I love jazz.")
    first("notes", "update", first.json("notes", "list", "--kind", "profile")[0]["id"], "--pinned")
    first("notes", "add", "Never phone", "--pinned")
    first("rebuild", "--extract")
    first("backup", tmp_path / "backup")
    restored("restore", tmp_path / "backup")
    for export, copy in (("all.jsonl", lines), ("folder", files)):
        first("export", tmp_path / export, "--user", "default")
        copy("ingest", tmp_path / export)
    for copy in (first, restored, lines, files):
        assert {note["content"] for note in copy.json("notes", "list") if note["pinned"]} == {
            "Lives in Leeds",
            "Never phone",
        }

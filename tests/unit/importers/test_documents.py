import unicodedata

import pytest

from producer.contract.limits import MAX_MESSAGE_BYTES
from tests.support.imports import read_paths, write

PAGE = "# Café returns\n\nSend it back in 30 days – it’s free.\n\n## Refunds\n\nThey take a week.\n"
TABLE = "| Question | Answer |\n|---|---|\n| Open on Sunday? | No |\n"


def titles(read):
    return {document["id"]: document["title"] for document in read.documents}


def test_ids_are_paths_within_the_folder_and_the_rest_is_accounted_for(tmp_path):
    files = {
        "returns.md": PAGE,
        unicodedata.normalize("NFD", "é/HOURS.TXT"): "We open at nine.",
        "chat.json": {"user_input": "Hi", "agent_response": "Hello"},
        "log.txt": "user_input\tagent_response\nHi\tHello\n",
        "blank.md": " \n",
        "prices.pdf": b"%PDF-1.7",
        ".git/notes.md": PAGE,
    }
    for name, content in files.items():
        write(tmp_path / name, content)
    read = read_paths(tmp_path)
    assert titles(read) == {"returns.md": "Café returns", "é/HOURS.TXT": "HOURS"}
    assert (read.said, read.problems) == ([["Hi", "Hello"]], [])
    assert sorted(what[:14] for what in read.report.skipped) == [
        ".pdf files: on",
        "documents that",
        "text files tha",
    ]
    assert titles(read_paths(tmp_path / "returns.md", id_prefix="shop/")) == {
        "shop/returns.md": "Café returns"
    }


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("Returns\n=======\n\nText", "Returns"),
        ("[![badge](b.svg)](b)\n\n## Settings > Billing ##\nText", "Settings > Billing"),
        ("```sh\n# a comment\n```\n", "page"),
        ('---\nauthor: x\ntitle: "Returns: a guide"\n---\n# Other\nText', "Returns: a guide"),
        ("---\n# a comment\n---\n# Returns\nText", "Returns"),
        (f"# Questions\n\n{TABLE}", "Questions"),
        ('# Example\n{"user_input": "Hi", "agent_response": "Hello"}\n', "Example"),
    ],
)
def test_title(tmp_path, text, title):
    assert titles(read_paths(write(tmp_path / "page.md", text))) == {"page.md": title}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_saved_on_windows_reads_as_the_clean_one(tmp_path, encoding):
    clean = read_paths(write(tmp_path / "a/page.md", PAGE))
    saved = read_paths(write(tmp_path / "b/page.md", PAGE.replace("\n", "\r\n").encode(encoding)))
    assert (saved.documents, len(saved.documents[0]["messages"])) == (clean.documents, 2)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("log.txt", "Chats of May\nquestion\tanswer\nOpen on Sunday?\tNo\n".encode("utf-16")),
        ("log.txt", {"user_input": "Open on Sunday?", "agent_response": "No"}),
        ("log.md", TABLE),
    ],
)
def test_a_named_file_of_chats_is_read_as_chats_whatever_its_suffix(tmp_path, name, content):
    read = read_paths(write(tmp_path / name, content))
    assert (read.said, read.documents) == ([["Open on Sunday?", "No"]], [])


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ("Возврат товара в течение месяца".encode("cp1251"), "--encoding"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0", "not plain text"),
        ("{\\rtf1\\ansi Returns}", "not plain text"),
        ("word " * (MAX_MESSAGE_BYTES // 4), "over the limit"),
    ],
    ids=["cp1251", "image", "rtf", "large"],
)
def test_a_bad_file_is_named_and_the_rest_go_on(tmp_path, content, reason):
    write(tmp_path / "bad.txt", content)
    write(tmp_path / "good.md", PAGE)
    read = read_paths(tmp_path)
    (problem,) = read.report.problems
    assert (list(titles(read)), problem["file"][-7:], reason in problem["reason"]) == (
        ["good.md"],
        "bad.txt",
        True,
    )


def test_two_files_with_one_id_do_not_replace_each_other_in_silence(tmp_path):
    read = read_paths(write(tmp_path / "a/README.md", "One"), write(tmp_path / "b/README.md", "Two"))
    assert len(read.documents) == 1 and "--id-prefix" in read.problems[0]


def test_names_that_are_not_utf_8_keep_apart(tmp_path):
    for byte in "\udce8\udce9":
        write(tmp_path / f"caf{byte}.md", PAGE)
    assert list(titles(read_paths(tmp_path))) == ["caf\\xe8.md", "caf\\xe9.md"]

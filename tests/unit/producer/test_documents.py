import pytest

from producer import InvalidInputError, LimitError
from producer.contract.events import accept


def sections(text):
    return [(one["name"], one["content"]) for one in accept({"document": text})["messages"]]


@pytest.mark.parametrize(
    "text",
    [
        "Intro\n# A\none\n## B\ntwo\n# C#\nthree",
        "\ufeffIntro\r\n\r\n# A #\r\n\r\none\r\n\r\n  ## B\r\ntwo\r\n#\tC#\r\nthree\r\n",
        "Intro\n\nA\n===\n\none\n\nB\n---\ntwo\n\nC#\n=====\nthree",
    ],
)
def test_sections_are_named_by_their_headings_however_those_are_written(text):
    assert sections(text) == [(None, "Intro"), ("A", "one"), ("A > B", "two"), ("C#", "three")]


@pytest.mark.parametrize("body", ["```sh\n# a comment\n```", "~~~~\n~~~\n# x\n~~~~", "#tag", "one\ntwo\n---"])
def test_what_only_looks_like_a_heading_is_text(body):
    assert sections(f"# A\n{body}\n# B\nend") == [("A", body), ("B", "end")]


def test_a_heading_with_nothing_under_it_is_kept():
    assert sections("# A\n## B\n## C\nend") == [("A > B", "B"), ("A > C", "end")]


@pytest.mark.parametrize("text", ["A sentence of some length. " * 400, "語" * 5000, "word\n\n" * 2000])
def test_a_long_section_is_cut_and_loses_nothing(text):
    pieces = [content for _, content in sections(text)]
    assert max(map(len, pieces)) <= 1200 and "".join("".join(pieces).split()) == "".join(text.split())


def test_accepting_a_document_again_changes_nothing():
    event = accept({"document": "# password: hunter2hunter2\nText", "title": " A\ntitle "})
    assert accept(event) == event and event["title"] == "A title" and "hunter2" not in str(event)


@pytest.mark.parametrize(
    ("raw", "error"),
    [
        ({"document": "x" * (2**21 + 1)}, LimitError),
        ({"document": "# A\nb\n" * 2001}, LimitError),
        ({"document": "x", "user_input": "y"}, InvalidInputError),
        ({"user_input": "x", "agent_response": "y", "title": "z"}, InvalidInputError),
    ],
)
def test_a_bad_document_is_refused(raw, error):
    with pytest.raises(error):
        accept(raw)


LONG = "Goods that were made to measure or that have been used are, with regret, not"


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        (f"{LONG}\ntaken back.", f"{LONG} taken back."),
        (f"- {LONG}\n  taken back.\n- Other", f"- {LONG} taken back.\n- Other"),
        *((same, same) for same in ("Mon 9-5\nTue 9-6", f"{LONG}\n1. First", f"```\n{LONG}\nx\n```")),
    ],
)
def test_only_wrapped_prose_is_joined(text, kept):
    assert sections(text) == [(None, kept)]

"""Archives, encodings and the layouts of JSON."""

import gzip
import io
import json
import tracemalloc
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from resonance_worker.importers import json_values, sources
from resonance_worker.importers.json_values import values_of_document
from tests.support.cli import exchange, lines
from tests.support.imports import read_paths, write

RECORDS = [exchange("Café in Köln?", "Try “Zur Ecke”", user="ana"), exchange("Price?", "5 €", user="ana")]
LINES = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


VARIANTS = {
    **{
        name: LINES.encode(name)
        for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "cp1252")
    },
    "crlf": LINES.replace("\n", "\r\n"),
    "cr": LINES.replace("\n", "\r"),
    "blank lines": "\n" + LINES.replace("\n", "\n  \n"),
    "no last newline": LINES.strip(),
    "comments": f"# log\n{LINES}// end",
    "joined files": "\ufeff" + LINES.replace("\n", "\n\ufeff"),
    "trailing commas": LINES.replace("\n", ",\n"),
    "upper-case keys": LINES.replace("user_input", "USER_INPUT").replace('"user"', '"User"'),
    "array": json.dumps(RECORDS),
    "indented array": json.dumps(RECORDS, indent=2),
    "array of lines": "[\n" + LINES.replace("\n", ",\n", 1) + "]",
    "indented records": "".join(json.dumps(record, indent=2) for record in RECORDS),
    "wrapper": json.dumps({"events": RECORDS}, indent=1),
    "fenced": f"```json\n{json.dumps(RECORDS, indent=2)}\n```\n",
    "gzip": gzip.compress(LINES.encode()),
    "zip": zipped({"export/log.jsonl": LINES}),
    "gzip in zip": zipped({"log.jsonl.gz": gzip.compress(LINES.encode("utf-16"))}),
}


@pytest.mark.parametrize("content", VARIANTS.values(), ids=VARIANTS)
def test_a_file_reads_the_same_however_it_was_saved(read, content):
    result = read(content)
    assert result.said == [["Café in Köln?", "Try “Zur Ecke”"], ["Price?", "5 €"]]
    assert (result.events, result.problems) == (read(LINES).events, [])


@pytest.mark.parametrize(
    ("text", "encoding"), [("Привет, мир", "cp1251"), ("Zażółć gęślą", "cp1250"), ("こんにちは", "shift_jis")]
)
def test_another_code_page_is_not_guessed_but_can_be_named(read, text, encoding):
    content = json.dumps(exchange(text), ensure_ascii=False).encode(encoding)
    assert "--encoding" in read(content).problems[0] and not read(content).events
    assert read(content, encoding=encoding).said == [[text, "Noted."]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("shift", range(4))
def test_the_encoding_is_found_wherever_the_first_letter_beyond_ascii_falls(
    read, monkeypatch, encoding, shift
):
    monkeypatch.setattr(sources, "_CHUNK", 256)
    last = "Köln’s café" if encoding == "cp1252" else "Köln 🐝🐝"
    for length in range(60 + shift, 300, 20):
        text = ("we drove on and on " * 20)[:length] + last
        assert read(json.dumps(exchange(text), ensure_ascii=False).encode(encoding)).said == [
            [text, "Noted."]
        ]


def test_a_file_whose_encoding_is_unclear_is_told_which_option_names_it(read):
    content = ("role,content\n" + "user,😀😀!!$$%^&\x1b[0m <<>>{}[]||\n" * 30).encode("utf-16-le")
    result = read(content)
    assert not result.events and result.problems and "--encoding" in result.report.notices[0]
    assert len(read(content, encoding="utf-16-le").events) == 30


def test_a_stray_byte_in_utf8_costs_only_its_record(read):
    result = read(LINES.encode() + json.dumps(exchange("café"), ensure_ascii=False).encode("cp1252"))
    assert result.said == read(LINES).said
    assert len(result.problems) == 1 and "--encoding" in result.problems[0]


def test_an_archives_shards_are_read_and_its_other_files_passed_over(read):
    files = {
        "conversations-000.json": json.dumps(RECORDS[:1]),
        "conversations-001.json": json.dumps(RECORDS[1:]),
        "user.json": '{"email": "ana@x.example"}',
        "shared_conversations.json": "[]",
        "chat.html": "<html>",
        "__MACOSX/._conversations-000.json": "\0",
        f"file-{'A' * 22}-upload.csv": "question,answer\nUploaded,not said",
    }
    result = read(zipped(files))
    assert (len(result.events), result.problems) == (2, [])
    assert result.report.skipped == {"files that hold no chats": 1}


def test_a_folder_is_read_like_an_archive_and_a_damaged_file_costs_only_itself(tmp_path):
    write(tmp_path / "a.jsonl.gz", gzip.compress(LINES.encode())[:-12])
    write(tmp_path / "deep" / "b.jsonl", LINES)
    result = read_paths(tmp_path)
    assert len(result.events) == 2 and "damaged" in result.problems[0]


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (zipped({"notes.txt": "Hello"}), "no file in a format"),
        (zipped({"xl/workbook.xml": ""}), "Save it as CSV"),
        (zipped({"a.json": LINES})[:40], "damaged"),
        (bytes(range(256)), "not JSON"),
        ("Dear diary", "not JSON"),
        ('{"colour": "red"}', '"colour"'),
        ("[" * 100_000, "too deeply"),
    ],
    ids=["no chats", "xlsx", "cut zip", "binary", "prose", "other JSON", "deep"],
)
def test_a_file_that_cannot_be_read_is_told_why(read, content, reason):
    result = read(content)
    assert not result.events and reason in result.problems[0]


def test_each_bad_line_is_reported_with_its_number_and_the_rest_go_on(read):
    bad = ['{"user_input": "cut', "42", '{"messages": 5}', '{"user": "a", "user": "b"}']
    result = read("\n".join([bad[0], LINES.strip(), *bad[1:]]))
    assert len(result.events) == 2
    assert [problem["place"] for problem in result.report.problems] == [
        "line 1",
        "line 4",
        "line 5",
        "line 6",
    ]


def test_a_document_that_is_cut_short_keeps_what_came_before(read):
    result = read(json.dumps(RECORDS, indent=2)[:-20])
    assert len(result.events) == 1 and result.problems[0].startswith("line 10: Not valid JSON")


def test_half_an_emoji_does_not_stop_a_file(read):
    result = read([exchange("cut \udc00", "ok"), exchange("a", "b")])
    assert result.said == [["cut \ufffd", "ok"], ["a", "b"]]


def test_an_empty_file_is_remarked_on(read):
    assert "no records" in read("").report.notices[0]


def test_only_so_many_problems_are_kept_but_all_are_counted(read):
    report = read(lines(*[{"messages": 1}] * 250)).report
    assert (len(report.problems), report.failures) == (100, 250)


def test_a_large_export_is_read_in_little_memory(tmp_path):
    record = json.dumps({"chat_messages": [], "summary": "x" * 100_000})
    path = write(tmp_path / "export.zip", zipped({"conversations.json": f"[{','.join([record] * 800)}]"}))
    tracemalloc.start()
    try:
        skipped = read_paths(path).report.skipped
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert skipped == {"empty conversations": 800} and peak < 40_000_000


scalars = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=8)
values = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=8,
)


@settings(max_examples=60)
@given(st.lists(values, max_size=5), st.integers(1, 9), st.sampled_from([None, 1]))
def test_values_are_the_same_wherever_the_chunks_end(array, chunk, indent):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_values, "_CHUNK", chunk)
        found = list(values_of_document(io.StringIO(json.dumps(array, indent=indent))))
    assert [value.data for value in found] == array


KEYS = (
    "mapping current_node message parent author role content parts content_type create_time chat_messages "
    "sender text uuid messages conversations from value type data kwargs lc memory categories metadata id "
    "user at user_input agent_response context pairs generation note format parameters name session"
)
odd = st.recursive(
    scalars | st.sampled_from(["user", "assistant", "text", "2024-01-02", "a"]),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=4)
    ),
    max_leaves=12,
)


@settings(max_examples=120)
@given(st.dictionaries(st.sampled_from(KEYS.split()), odd, min_size=1, max_size=3))
def test_a_record_of_any_shape_is_accounted_for(tmp_path, record):
    result = read_paths(write(tmp_path / "odd", lines(record, RECORDS[0])))
    assert result.events or "format" in record


@pytest.mark.parametrize(("opening", "closing"), [("[", "]"), ('{"events": [', "]}")])
def test_an_array_with_a_record_on_each_line_is_one_document(read, opening, closing):
    records = ",\n".join(json.dumps({"user_input": str(n), "agent_response": "ok"}) for n in range(6))
    result = read(f"{opening}\n{records}\n{closing}")
    assert (len(result.events), result.problems) == (6, [])

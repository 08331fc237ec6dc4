"""One huge record, line or row is refused by a named limit, in little memory, and costs no other."""

import csv
import gzip
import io
import json
import subprocess
import sys
import tracemalloc
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from resonance_worker.importers import table_rows
from resonance_worker.importers.table_rows import RowSplitter
from tests.support.imports import read_paths, write

FIRST, LAST = (json.dumps({"user_input": text, "agent_response": "ok"}) for text in ("first", "last"))
TABLE = "user_input,agent_response\nfirst,ok\n"
MB = 2**20
CHARACTERS, VALUES, ROW = "33554432 characters", "1000000 JSON values", "8388608 characters or 100000 cells"

# What comes before, what is repeated and for how many megabytes, what comes after, and the limit.
HUGE = {
    "line": (f'{FIRST}\n{{"user_input": "', 'x\\"}', 70, f'"}}\n{LAST}', CHARACTERS),
    "first line": ('{"user_input": "', "x", 70, f'"}}\n{FIRST}\n{LAST}', CHARACTERS),
    "line of no JSON": ("", "x", 70, f"\n{FIRST}\n{LAST}", CHARACTERS),
    "line of objects": (f'{FIRST}\n{{"messages": [', "{},", 12, f"{{}}]}}\n{LAST}", VALUES),
    "element": (f'[{FIRST},\n{{"user_input": "', "x", 70, f'"}},\n{LAST}]', CHARACTERS),
    "element of lines": (f'[{FIRST}, {{"messages": [', "[],\n", 12, f"[]]}}, {LAST}]", VALUES),
    "wrapped element": (f'{{"events": [{FIRST}, "', "x", 70, f'", {LAST}]}}', CHARACTERS),
    "key": (f'{FIRST}\n{{"', "x", 70, f'": 1}}\n{LAST}', CHARACTERS),
    "message": (
        f'{FIRST}\n{{"agent_response": "", "user_input": "',
        "ab ",
        12,
        f'"}}\n{LAST}',
        "2097152 bytes",
    ),
    "cell": (TABLE, "x", 70, ",ok\nlast,ok\n", ROW),
    "cell of rows": (f'{TABLE}"', 'not,""a row""\n', 12, '",ok\nlast,ok\n', ROW),
    "cells": (TABLE, "ab,", 6, "\nlast,ok\n", ROW),
    "cell of JSON": (
        'user_input,agent_response,metadata\nfirst,ok\na,b,"[',
        "{},",
        7,
        '{}]"\nlast,ok\n',
        VALUES,
    ),
}


def zipped(path, content, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "a", method) as archive:
        archive.writestr(f"{len(archive.namelist())}.json", content)
    return path


def read_in_little_memory(path):
    tracemalloc.start()
    try:
        result = read_paths(path)
        assert tracemalloc.get_traced_memory()[1] < 80 * MB
    finally:
        tracemalloc.stop()
    return result


@pytest.mark.parametrize(("before", "filling", "megabytes", "after", "limit"), HUGE.values(), ids=HUGE)
def test_a_huge_record_is_refused_by_its_limit_and_the_others_are_read(
    tmp_path, before, filling, megabytes, after, limit
):
    path = zipped(tmp_path / "export.zip", before + filling * (megabytes * MB // len(filling)) + after)
    result = read_in_little_memory(path)
    assert result.said == [["first", "ok"], ["last", "ok"]]
    (problem,) = result.problems
    assert f"over the limit of {limit}" in problem


@pytest.mark.parametrize(
    ("record", "limit"),
    [
        (lambda: dict.fromkeys(map(str, range(10_001)), 0), "10000 keys"),
        (lambda: [dict.fromkeys(map(str, range(10_001)), 0)], "10000 keys"),
        (lambda: dict.fromkeys(map(str, range(200)), [0] * 10_000), VALUES),
        (lambda: dict.fromkeys(map(str, range(20)), [0] * 100_000), VALUES),
        (lambda: dict.fromkeys(map(str, range(70)), "x" * (MB // 2)), CHARACTERS),
    ],
)
def test_a_records_fields_count_together(tmp_path, record, limit):
    path = write(tmp_path / "log.gz", gzip.compress(f"{FIRST}\n{json.dumps(record())}\n{LAST}".encode(), 1))
    result = read_in_little_memory(path)
    (problem,) = result.problems
    assert len(result.events) == 2 and problem.startswith("line 2") and limit in problem


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces a limit on address space.")
@pytest.mark.parametrize("megabytes", [100, 200], ids=["to join", "to decode"])
def test_a_record_that_does_not_fit_in_memory_costs_only_itself(tmp_path, megabytes):
    path = zipped(tmp_path / "export.zip", f'{FIRST}\n{{"user_input": "😀{"x" * 31 * MB}"}}\n{LAST}')
    program = f"""if True:
        import json, pathlib, resource, sys
        from tests.support.imports import read_paths
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + {megabytes * MB},) * 2)
        result = read_paths(pathlib.Path(sys.argv[1]))
        print(json.dumps([result.said, result.problems]))
    """
    said, problems = json.loads(subprocess.check_output([sys.executable, "-c", program, path]))
    assert said == [["first", "ok"], ["last", "ok"]]
    assert problems == ["line 2: The record is over the limit of this process's memory. Split it."]


def test_lines_are_still_counted_after_a_huge_record(read):
    document = read(f'[{{"messages": [{"0," * MB}\n{"0," * MB}\n0]}},\n{FIRST},\n7]')
    assert [problem.partition(":")[0] for problem in document.problems] == [
        "line 1, record 1",
        "line 5, record 3",
    ]
    table = read(f'{TABLE}"{"x" * 9 * MB}\n\n",ok\nlast,ok,surplus')
    assert table.problems[0].startswith("line 3") and "up to line 5 was left out" in table.problems[0]
    assert table.problems[1].startswith("line 6")


def test_a_huge_record_that_never_ends_is_said_to_take_the_rest_with_it(read):
    result = read(f'[{FIRST},\n{{"messages": [{"0," * 2 * MB}\n{LAST}]')
    assert len(result.events) == 1 and "Nothing after it could be read" in result.problems[1]


def test_a_large_record_within_the_limits_is_read_whatever_its_text_holds(read):
    parts = [{"type": "text", "text": '[{",\\' * 300_000}, {"type": "image", "data": ",[" * 2 * MB}]
    record = json.dumps({"id": "e1", "messages": [{"role": "user", "content": parts}]})
    for content in (f"{FIRST}\n{record}\n{LAST}", f"[{FIRST}, {record}, {LAST}]"):
        result = read(content)
        assert (result.said[1], len(result.events), result.problems) == ([parts[0]["text"]], 3, [])


@pytest.mark.parametrize("method", [zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_member_that_would_be_unpacked_in_one_piece_is_refused(tmp_path, method):
    zipped(tmp_path / "export.zip", "x" * 40 * MB, method)
    result = read_in_little_memory(zipped(tmp_path / "export.zip", LAST, method))
    assert len(result.events) == 1 and "limit of 100 times" in result.problems[0]


def rows_by_csv(lines):
    reader = csv.reader(lines, skipinitialspace=True, strict=True)
    while True:
        try:
            yield next(reader), reader.line_num
        except csv.Error:
            yield None, reader.line_num
        except StopIteration:
            return


@settings(max_examples=500)
@given(st.text('a ",\n', max_size=30), st.integers(1, 9))
def test_rows_end_where_csv_ends_them(text, chunk):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(table_rows, "_CHUNK", chunk)
        rows = list(RowSplitter(io.StringIO(text), ",", 1).rows())
    found = [(next(rows_by_csv([row.text]))[0], row.last_line) for row in rows]
    assert found == list(rows_by_csv(io.StringIO(text)))

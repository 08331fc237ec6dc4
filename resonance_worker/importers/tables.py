"""CSV and TSV, as spreadsheets save them."""

import csv
import itertools
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TextIO

from producer.contract.errors import InvalidInputError
from resonance_worker.importers.fields import FieldNames, quoted, simplified
from resonance_worker.importers.formats.rows import RowReader, written_time
from resonance_worker.importers.reading import (
    IN_METADATA,
    SUPPORTED,
    FileContext,
    Item,
    Problem,
    ReadOptions,
    UnknownFormatError,
    UnreadableError,
)
from resonance_worker.importers.sources import UNDECODABLE, is_undecoded
from resonance_worker.importers.table_rows import MAX_CELLS, MAX_ROW_CHARS, RowSplitter

DELIMITERS = ",;\t|"
HEADER_WITHIN = 50
_PARTNERS = {
    "user_input": "agent_response",
    "agent_response": "user_input",
    "role": "content",
    "content": "role",
}
_LONGEST_HEADER = 1 << 16
_OVER_A_LIMIT = (
    f"The row is over the limit of {MAX_ROW_CHARS} characters or {MAX_CELLS} cells. "
    "Split it, or look for a quotation mark that is not closed."
)


@dataclass(frozen=True)
class Header:
    line: int
    delimiter: str
    cells: tuple[str, ...]
    names: FieldNames


def find_header(stream: TextIO, options: ReadOptions) -> Header:
    """The first line that names the columns of text, under any delimiter. The stream is left after it."""
    nearest = ""
    for number in range(1, HEADER_WITHIN + 1):
        line = stream.readline(_LONGEST_HEADER).lstrip("\ufeff")
        for delimiter in DELIMITERS:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            names = FieldNames.of(tuple(map(str.strip, cells)), options.columns)
            if names.shape:
                return Header(number, delimiter, tuple(map(str.strip, cells)), names)
            if not nearest and (lacking := _lacking(names)):
                nearest = f"Line {number} looks like the header, but has no column for {lacking}. "
    unknown = f"This format is unsupported. It is not JSON, nor a table with a known header. {SUPPORTED} "
    raise UnknownFormatError(
        f"{nearest or unknown}"
        "A table has user_input and agent_response, or role and content. "
        "Name other columns as in --column user_input=Frage --column agent_response=Antwort."
    )


def _lacking(names: FieldNames) -> str | None:
    return next((partner for field, partner in _PARTNERS.items() if field in names.taken), None)


def read_table(stream: TextIO, context: FileContext) -> Iterator[Item]:
    header = find_header(stream, context.options)
    yield from _check(header, context.options)
    rows, format = RowReader(context), "TSV" if header.delimiter == "\t" else "CSV"
    for line, cells in _lines(stream, header):
        try:
            yield from rows.read(header.names, _row(cells, header), f"line {line}", format)
        except InvalidInputError as error:
            yield Problem(f"line {line}", str(error))
    yield from rows.end()


def times_in(stream: TextIO, options: ReadOptions) -> Iterator[str]:
    header = find_header(stream, options)
    for _, cells in _lines(stream, header):
        if not isinstance(cells, str):
            row = dict(itertools.zip_longest(header.cells, cells, fillvalue=""))
            yield str(written_time(header.names.values(row)))


def _check(header: Header, options: ReadOptions) -> Iterator[Item]:
    counts = Counter(map(simplified, header.cells))
    for name in header.names.taken.values():
        if counts[simplified(name)] > 1:
            raise UnreadableError(f"Two columns are called {quoted(name)}. Rename one.")
    for field, name in options.columns.items():
        if simplified(name) not in counts and not name.startswith(IN_METADATA):
            raise UnreadableError(f"No column is called {quoted(name)}, which --column gives for {field}.")
    yield from header.names.check(options)


def _lines(stream: TextIO, header: Header) -> Iterator[tuple[int, list[str] | str]]:
    """Each row with the line that it starts on: its cells, or else what is wrong with it."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARS))
    for text, first, last in RowSplitter(stream, header.delimiter, header.line + 1).rows():
        cells = _OVER_A_LIMIT if text is None else _cells(text, header)
        if isinstance(cells, str):
            yield first, cells + (f" Everything up to line {last} was left out." if last > first else "")
        elif not _is_filler(cells, header):
            yield first, cells


def _cells(row: str, header: Header) -> list[str] | str:
    reader = csv.reader([row], delimiter=header.delimiter, skipinitialspace=True, strict=True)
    try:
        return [cell.strip() for cell in next(reader)]
    except csv.Error:
        return 'A quotation mark is not closed, or is not doubled inside a cell (as "").'


def _is_filler(cells: list[str], header: Header) -> bool:
    """An empty row, a rule, a code fence, or the header again, as where files have been joined."""
    if all(re.fullmatch("[-:=` \x1a]*", cell) for cell in cells):
        return True
    return tuple(cell.lstrip("\ufeff") for cell in cells) == header.cells


def _row(cells: list[str] | str, header: Header) -> dict[str, str]:
    if isinstance(cells, str):
        raise InvalidInputError(cells)
    if any(map(is_undecoded, cells)):
        raise InvalidInputError(UNDECODABLE)
    named = max(index for index, name in enumerate(header.cells) if name) + 1
    text = [header.names.taken.get(field) for field in ("user_input", "agent_response", "content", "role")]
    if any(cells[named:]) or any(name in header.cells[len(cells) :] for name in text):
        raise InvalidInputError(
            f"The row has {len(cells)} cell{'s' * (len(cells) > 1)} where the header has {named}. "
            f"A cell that holds {quoted(header.delimiter)} or a line break must be in quotation marks."
        )
    row = dict(itertools.zip_longest(header.cells, cells[: len(header.cells)], fillvalue=""))
    ids = (name for field, name in header.names.taken.items() if field in ("id", "agent", "user", "session"))
    return row | {name: _id(row[name], name) for name in ids}


def _id(cell: str, column: str) -> str:
    """Undo what a spreadsheet does to an id that looks like a number, or refuse if digits were lost."""
    if re.fullmatch(r"\d[.,]\d+E\+\d+", cell):
        raise InvalidInputError(
            f"{quoted(column)} was rounded to {cell}, which several ids may share. Save that column as text."
        )
    return cell.removesuffix(".0") if re.fullmatch(r"\d+\.0", cell) else cell

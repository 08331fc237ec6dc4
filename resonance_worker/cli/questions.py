"""A file of questions for `evaluate`, read with the importers' readers."""

import ast
import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from producer.contract.arguments import check_id
from producer.contract.errors import InvalidInputError
from resonance_worker.evaluation import Question, words
from resonance_worker.importers import tables
from resonance_worker.importers.dates import DateReader
from resonance_worker.importers.fields import ALIASES, FieldNames, owners, quoted, simplified
from resonance_worker.importers.formats.rows import written_time
from resonance_worker.importers.json_layout import layout
from resonance_worker.importers.json_values import JsonValue, values_of_document, values_of_lines
from resonance_worker.importers.reading import Item, Notice, Problem, ReadOptions, UnknownFormatError, id_in
from resonance_worker.importers.sources import (
    DAMAGE,
    UNDECODABLE,
    WINDOWS,
    Source,
    detect_encoding,
    open_text,
    sources,
)

# The first name that a file has wins. Case, spaces and punctuation do not matter.
_FIELDS = {
    "query": "query question",
    "evidence": "evidence evidence_ids",
    "needs": "needs need",
    "kind": "kind category type",
    "user": ALIASES["user"],
    "at": ALIASES["at"],
    "time": "time",
}
_SHAPE = "A question has query, and evidence or needs."
_COMMA = Notice("A comma does not separate needs. To give several, put ; between them.")


def read_questions(path: Path, options: ReadOptions) -> Iterator[Question | Item]:
    if path.is_dir():
        raise InvalidInputError(f"{path} is a folder. Name the file of questions.")
    try:
        for number, source in enumerate(sources(path)):
            if number:
                raise InvalidInputError(f"{path} holds several files. Unpack it, and name one.")
            yield from _questions(source, options)
    except DAMAGE:
        raise InvalidInputError(f"{path} is damaged or cut short.") from None
    except UnicodeError:
        raise InvalidInputError(f"{path} is not in the encoding {options.encoding}.") from None


def _questions(source: Source, options: ReadOptions) -> Iterator[Question | Item]:
    encoding = options.encoding or detect_encoding(source) or "utf-8"
    if encoding == WINDOWS and not options.encoding:
        yield Notice("It is not UTF-8, and was read as Windows-1252. --encoding names another.")
    records = list(_records(source, encoding))
    dates = DateReader(options.date_order, options.zone, partial(_times, records))
    for record in records:
        if isinstance(record, JsonValue):
            try:
                yield from _question(record, dates, options)
            except InvalidInputError as error:
                yield Problem(record.place, str(error))
        else:
            yield record


def _records(source: Source, encoding: str) -> Iterator[JsonValue | Item]:
    with open_text(source, encoding) as stream:
        kind = layout(stream)
    if kind is None:
        yield from _rows(source, encoding)
        return
    with open_text(source, encoding) as stream:
        for value in values_of_lines(stream) if kind == "lines" else values_of_document(stream):
            yield from _unwrapped(value) if isinstance(value, JsonValue) else [value]


def _unwrapped(value: JsonValue) -> list[JsonValue]:
    listed = value.data.get("questions") if isinstance(value.data, dict) else None
    if not isinstance(listed, list):
        return [value]
    return [JsonValue(one, None, None, position, value.undecoded) for position, one in enumerate(listed, 1)]


def _rows(source: Source, encoding: str) -> Iterator[JsonValue | Item]:
    # The importer knows a header by its columns for a question and an answer, so ours stand in for those.
    for name in f"{_FIELDS['needs']} {_FIELDS['evidence']}".split():
        with open_text(source, encoding) as stream, suppress(UnknownFormatError):
            header = tables.find_header(stream, ReadOptions(columns={"agent_response": name}))
            header = replace(header, names=_names(header.cells))
            for line, cells in tables._lines(stream, header):
                try:
                    yield JsonValue(tables._row(cells, header), line)
                except InvalidInputError as error:
                    yield Problem(f"line {line}", str(error))
            return
    raise InvalidInputError(f"{source.name} is not JSON, nor a table with a header for questions. {_SHAPE}")


def _names(names: tuple[str, ...]) -> FieldNames:
    counts = Counter(map(simplified, names))
    free = {simplified(name): name for name in names}
    taken = {}
    for field, aliases in _FIELDS.items():
        if found := next((alias for alias in map(simplified, aliases.split()) if alias in free), None):
            if counts[found] > 1:
                raise InvalidInputError(f"Two fields are called {quoted(free[found])}. Rename one.")
            taken[field] = free.pop(found)
    if "query" not in taken or not taken.keys() & {"evidence", "needs"}:
        raise InvalidInputError(
            f"{_SHAPE} The fields here are: {', '.join(map(quoted, names[:8])) or 'none'}."
        )
    return FieldNames(taken, tuple(name for name in free.values() if name.strip()))


def _times(records: list[JsonValue | Item]) -> Iterator[str]:
    for record in records:
        if isinstance(record, JsonValue) and isinstance(record.data, dict):
            with suppress(InvalidInputError):
                yield str(written_time(_names(tuple(record.data)).values(record.data)))


def _question(record: JsonValue, dates: DateReader, options: ReadOptions) -> Iterator[Question | Item]:
    if record.undecoded:
        raise InvalidInputError(UNDECODABLE)
    if not isinstance(record.data, dict):
        raise InvalidInputError("A question must be a JSON object.")
    names = _names(tuple(record.data))
    yield from (
        Notice(f"{quoted(name)} is no field of a question, and was left out.") for name in names.ignored
    )
    given = names.values(record.data)
    evidence, needs = _evidence(given), _needs(given)
    if not (query := _text(given.get("query"), "query")):
        raise InvalidInputError("query is empty.")
    if not evidence and not needs:
        raise InvalidInputError("It has neither evidence nor needs, so there is nothing to score.")
    if isinstance(written := given.get("needs"), str) and ", " in written and not _is_list(written):
        yield _COMMA
    user = check_id(owners(given, options).get("user") or options.user or "default", "user")
    kind = _text(given.get("kind"), "kind") or None
    yield Question(record.place, query, user, dates.read(written_time(given)), kind, evidence, needs)


def _evidence(given: Mapping[str, Any]) -> tuple[str, ...]:
    written = given.get("evidence")
    listed = _listed(written, "evidence", r"[,;|\n]")
    if isinstance(written, str) and not _is_list(written):
        listed = [tables._id(one, "evidence") for one in listed]
    return tuple(dict.fromkeys(filter(None, (id_in(one, "An evidence id") for one in listed))))


def _needs(given: Mapping[str, Any]) -> tuple[str, ...]:
    needs = tuple(
        filter(None, (_text(one, "A need") for one in _listed(given.get("needs"), "needs", r"[;|\n]")))
    )
    for need in needs:
        if not words(need):
            raise InvalidInputError(f"The need {quoted(need)} has no letter or digit to look for.")
    return needs


def _listed(value: object, field: str, separator: str) -> list[Any]:
    """A cell holds a list as JSON, as pandas writes one, or as items with a separator between them."""
    if not isinstance(value, str):
        return value if isinstance(value, list) else [value]
    if not _is_list(value):
        return [item.strip() for item in re.split(separator, value)]
    for parse in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return list(parse(value.strip()))
    raise InvalidInputError(f'{field} is not a list that can be read. Write ["one", "two"], or one; two.')


def _is_list(text: str) -> bool:
    return text.lstrip().startswith("[") and text.rstrip().endswith("]")


def _text(value: object, what: str) -> str:
    if value is None or value != value:  # pandas writes an empty cell as NaN.
        return ""
    if type(value) not in (str, int, float):
        raise InvalidInputError(f"{what} must be text.")
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value).strip()

"""Reading a path, whatever it holds."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from producer.contract.errors import InvalidInputError
from resonance_worker.importers import json_records, tables
from resonance_worker.importers.dates import Dates
from resonance_worker.importers.encoding import WINDOWS, detect_encoding, open_text
from resonance_worker.importers.items import Item, Notice, Problem, Skip, UnknownFormatError
from resonance_worker.importers.json_values import Value, layout, values_of_document, values_of_lines
from resonance_worker.importers.reading import Options, Reading
from resonance_worker.importers.sources import DAMAGE, Source, sources

OTHER_FILES = Skip("files that hold no chats")

Counters = Callable[[], Callable[[str], int]]
"""Gives a fresh count of occurrences, for a new file."""


def read_path(path: Path, options: Options, counters: Counters) -> Iterator[tuple[str, Item]]:
    """Each item with the name of its file. No fault in one file stops the others."""
    found = False
    for source in sources(path):
        empty = True
        for item in _guarded(source, options, counters()):
            found, empty = found or item != OTHER_FILES, False
            yield source.name, item
        if empty and not source.incidental:
            found = True
            yield source.name, Notice("It holds no records.")
    if not found:
        yield str(path), Problem("", "It holds no file in a format that can be read.")


def read_records(
    records: Iterable[object], options: Options, occurrence: Callable[[str], int]
) -> Iterator[Item]:
    """Records that are already parsed."""
    reading = Reading(options, Dates(options.date_order, options.zone), occurrence)
    values = (Value(record, None, position=position) for position, record in enumerate(records, 1))
    try:
        yield from json_records.read_values(values, reading, incidental=False)
    except InvalidInputError as error:
        yield Problem("", str(error))


def _guarded(source: Source, options: Options, occurrence: Callable[[str], int]) -> Iterator[Item]:
    try:
        yield from _read(source, options, occurrence)
    except UnknownFormatError as error:
        yield OTHER_FILES if source.incidental else Problem("", str(error))
    except InvalidInputError as error:
        yield Problem("", str(error))
    except DAMAGE:
        yield Problem("", "The archive is damaged or cut short. Download it again.")
    except UnicodeError:
        yield Problem("", f"It is not in the encoding {options.encoding}.")
    except OSError as error:
        yield Problem("", f"{error.strerror or 'It cannot be read'}.")


def _read(source: Source, options: Options, occurrence: Callable[[str], int]) -> Iterator[Item]:
    encoding = options.encoding or detect_encoding(source)
    if encoding == WINDOWS and not options.encoding:
        yield Notice("It is not UTF-8, and was read as Windows-1252. --encoding names another.")
    with open_text(source, encoding) as stream:
        kind = layout(stream)

    def values() -> Iterator[Value | Item]:
        with open_text(source, encoding) as stream:
            yield from values_of_lines(stream) if kind == "lines" else values_of_document(stream)

    def survey() -> Iterator[str]:
        with open_text(source, encoding) as stream:
            yield from json_records.times_in(values(), options) if kind else tables.times_in(stream, options)

    reading = Reading(options, Dates(options.date_order, options.zone, survey), occurrence)
    if kind:
        yield from json_records.read_values(values(), reading, incidental=source.incidental)
    else:
        with open_text(source, encoding) as stream:
            yield from tables.read_table(stream, reading)

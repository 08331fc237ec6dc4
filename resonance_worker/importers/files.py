"""Reading a path, whatever it holds: each file and each JSON record goes to the reader that knows it."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from producer.contract.errors import InvalidInputError
from resonance_worker.importers import documents, export, tables
from resonance_worker.importers.dates import DateReader
from resonance_worker.importers.fields import FieldNames
from resonance_worker.importers.formats import (
    chatgpt,
    claude,
    librechat,
    mem0,
    open_webui,
    telegram,
    transcripts,
)
from resonance_worker.importers.formats.claude_code import BOOKKEEPING, TranscriptReader
from resonance_worker.importers.formats.rows import RowReader, written_time
from resonance_worker.importers.json_layout import layout
from resonance_worker.importers.json_values import JsonValue, values_of_document, values_of_lines
from resonance_worker.importers.reading import (
    MAX_RECORD_KEYS,
    SUPPORTED,
    FileContext,
    Item,
    Notice,
    Problem,
    ReadOptions,
    Skip,
    UnknownFormatError,
    UnreadableError,
    over_the_limit,
    unsupported,
)
from resonance_worker.importers.sources import (
    DAMAGE,
    READ_AS_WINDOWS,
    UNDECODABLE,
    WINDOWS,
    Source,
    detect_encoding,
    open_text,
    sources,
)

_READERS = (export, chatgpt, claude, librechat, open_webui, telegram, mem0, transcripts)
OTHER_FILES = Skip("files that hold no chats")

Counters = Callable[[], Callable[[str], int]]
"""Gives a fresh count of occurrences, for a new file."""


def read_path(path: Path, options: ReadOptions, counters: Counters) -> Iterator[tuple[str, Item]]:
    """Each item with the name of its file. No fault in one file stops the others."""
    if documents.is_document(path, options):
        yield from ((str(path), item) for item in documents.read_document(path, path.name, options))
        return
    found = False
    for name, item in documents.read_folder(path, options) if path.is_dir() else ():
        found = found or not isinstance(item, Skip)
        yield name, item
    for source in sources(path):
        empty = True
        for item in _guarded(source, options, counters()):
            found, empty = found or item != OTHER_FILES, False
            yield source.name, item
        if empty and not source.incidental:
            found = True
            yield source.name, Notice("It holds no records.")
    if not found:
        advice = "" if path.is_dir() else " If it holds documents, unpack it first."
        yield str(path), Problem("", f"It holds no file in a format that can be read. {SUPPORTED}{advice}")


def read_records(
    records: Iterable[object], options: ReadOptions, occurrence: Callable[[str], int]
) -> Iterator[Item]:
    """Records that are already parsed."""
    context = FileContext(options, DateReader(options.date_order, options.zone), occurrence)
    values = (JsonValue(record, None, position=position) for position, record in enumerate(records, 1))
    try:
        yield from read_values(values, context, incidental=False)
    except InvalidInputError as error:
        yield Problem("", str(error))


def _guarded(source: Source, options: ReadOptions, occurrence: Callable[[str], int]) -> Iterator[Item]:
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


def _read(source: Source, options: ReadOptions, occurrence: Callable[[str], int]) -> Iterator[Item]:
    encoding = options.encoding or detect_encoding(source)
    if encoding is None:
        encoding = "utf-8"  # Each record that does not decode is refused, and the rest are read.
        if not source.incidental:
            yield Notice("Its encoding is unclear, so it was read as UTF-8. --encoding names another.")
    elif encoding == WINDOWS and not options.encoding:
        yield Notice(READ_AS_WINDOWS)
    with open_text(source, encoding) as stream:
        kind = layout(stream)

    def values() -> Iterator[JsonValue | Item]:
        with open_text(source, encoding) as stream:
            yield from values_of_lines(stream) if kind == "lines" else values_of_document(stream)

    def survey() -> Iterator[str]:
        with open_text(source, encoding) as stream:
            yield from times_in(values(), options) if kind else tables.times_in(stream, options)

    context = FileContext(options, DateReader(options.date_order, options.zone, survey), occurrence)
    if kind:
        yield from read_values(values(), context, incidental=source.incidental)
    else:
        with open_text(source, encoding) as stream:
            yield from tables.read_table(stream, context)


def read_values(
    values: Iterable[JsonValue | Item], context: FileContext, *, incidental: bool
) -> Iterator[Item]:
    """An `incidental` file whose first record is unknown raises UnknownFormatError."""
    rows, transcript = RowReader(context), TranscriptReader(context)
    for index, value in enumerate(values):
        if not isinstance(value, JsonValue):
            yield value
            continue
        try:
            yield from _read_value(value, context, rows, transcript)
        except UnreadableError:
            raise
        except RecursionError:
            yield Problem(value.place, "The record is nested too deeply.")
        except InvalidInputError as error:
            if incidental and index == 0 and isinstance(error, UnknownFormatError):
                raise
            yield Problem(value.place, str(error))
    yield from rows.end()
    yield from transcript.end()


def times_in(values: Iterable[JsonValue | Item], options: ReadOptions) -> Iterator[str]:
    for value in values:
        if (
            isinstance(value, JsonValue)
            and isinstance(value.data, dict)
            and len(value.data) <= MAX_RECORD_KEYS
        ):
            yield str(written_time(FieldNames.of(tuple(value.data), options.columns).values(value.data)))


def _read_value(
    value: JsonValue, context: FileContext, rows: RowReader, transcript: TranscriptReader
) -> Iterator[Item]:
    if value.undecoded:
        raise InvalidInputError(UNDECODABLE)
    if value.chat is not None:
        return telegram.read_message(value.data, value.chat, value.place, context)
    if isinstance(value.data, list) and value.data and all(isinstance(one, dict) for one in value.data):
        return transcripts.read({"conversation": value.data}, value.place, context)
    if not isinstance(value.data, dict):
        raise UnknownFormatError(f"A record must be a JSON object. {SUPPORTED}")
    if len(value.data) > MAX_RECORD_KEYS:
        raise over_the_limit(MAX_RECORD_KEYS, "keys")
    if transcript.recognises(value.data):
        return transcript.read(value.data, value.place)
    for reader in _READERS:
        if reader.recognises(value.data):
            items: Iterator[Item] = reader.read(value.data, value.place, context)
            return items
    return _row(value.data, value, context, rows)


def _row(record: dict[str, Any], value: JsonValue, context: FileContext, rows: RowReader) -> Iterator[Item]:
    names = FieldNames.of(tuple(record), context.options.columns)
    if names.shape is None and transcripts.is_message(record):
        turn = transcripts.message_of(record, context)
        yield from rows.add(turn, value.place, transcripts.format_of(record), value.array, {})
    elif names.shape is None and TranscriptReader.may_be_bookkeeping(record):
        yield BOOKKEEPING
    elif names.shape is None:
        advice = "An event has messages, or user_input and agent_response; --column names others."
        raise unsupported("It has the keys", record, advice)
    else:
        yield from names.check(context.options)
        format = "events" if names.shape == "event" else "messages"
        yield from rows.read(names, record, value.place, format, value.array)

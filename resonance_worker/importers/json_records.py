"""Giving each JSON record to the reader that knows its keys."""

from collections.abc import Iterable, Iterator
from typing import Any

from producer.contract.errors import InvalidInputError
from resonance_worker.importers.encoding import ADVICE
from resonance_worker.importers.fields import FieldNames, quoted
from resonance_worker.importers.formats import chatgpt, claude, exported, mem0, transcripts
from resonance_worker.importers.formats.rows import Rows, written_time
from resonance_worker.importers.items import Item, Problem, UnknownFormatError, UnreadableError
from resonance_worker.importers.json_values import Value
from resonance_worker.importers.reading import Options, Reading

_READERS = (exported, chatgpt, claude, mem0, transcripts)


def read_values(values: Iterable[Value | Item], reading: Reading, *, incidental: bool) -> Iterator[Item]:
    """An `incidental` file whose first record is unknown raises UnknownFormatError."""
    rows = Rows(reading)
    for index, value in enumerate(values):
        if not isinstance(value, Value):
            yield value
            continue
        try:
            yield from _read(value, reading, rows)
        except UnreadableError:
            raise
        except RecursionError:
            yield Problem(value.place, "The record is nested too deeply.")
        except InvalidInputError as error:
            if incidental and index == 0 and isinstance(error, UnknownFormatError):
                raise
            yield Problem(value.place, str(error))
    yield from rows.end()


def times_in(values: Iterable[Value | Item], options: Options) -> Iterator[str]:
    for value in values:
        if isinstance(value, Value) and isinstance(value.data, dict):
            yield str(written_time(FieldNames.of(tuple(value.data), options.columns).values(value.data)))


def _read(value: Value, reading: Reading, rows: Rows) -> Iterator[Item]:
    if value.undecoded:
        raise InvalidInputError(f"The text cannot be decoded. {ADVICE}")
    if isinstance(value.data, list) and value.data and all(isinstance(one, dict) for one in value.data):
        return transcripts.read({"conversation": value.data}, value.place, reading)
    if not isinstance(value.data, dict):
        raise UnknownFormatError("A record must be a JSON object.")
    for reader in _READERS:
        if reader.recognises(value.data):
            items: Iterator[Item] = reader.read(value.data, value.place, reading)
            return items
    return _row(value.data, value, reading, rows)


def _row(record: dict[str, Any], value: Value, reading: Reading, rows: Rows) -> Iterator[Item]:
    names = FieldNames.of(tuple(record), reading.options.columns)
    if names.shape is None and transcripts.is_message(record):
        turn = transcripts.turn_of(record, reading)
        yield from rows.add(turn, value.place, transcripts.format_of(record), value.array, {})
    elif names.shape is None:
        keys = ", ".join(map(quoted, list(record)[:8])) or "none"
        raise UnknownFormatError(
            f"No format that can be read has these keys: {keys}. An event has messages, or user_input and "
            "agent_response; --column names others."
        )
    else:
        yield from names.check(reading.options)
        format = "events" if names.shape == "event" else "messages"
        yield from rows.read(names, record, value.place, format, value.array)

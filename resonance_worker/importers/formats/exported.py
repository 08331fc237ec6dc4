"""The lines of our own export that are not events."""

from collections.abc import Iterator
from typing import Any

from producer.contract.errors import InvalidInputError
from producer.contract.limits import MAX_GENERATION
from resonance_worker.importers.fields import owners
from resonance_worker.importers.items import Entry, Item, UnreadableError
from resonance_worker.importers.reading import Reading
from resonance_worker.importers.shapes import object_in

NAME = "Resonance"
FORMAT = 1


def recognises(record: dict[str, Any]) -> bool:
    return record.keys() - {"agent", "user"} in ({"note"}, {"generation"}) or (
        record.keys() >= {"format", "parameters"}
    )


def read(record: dict[str, Any], place: str, reading: Reading) -> Iterator[Item]:
    data: dict[str, Any] = owners(record, reading.options)
    if "note" in record:
        yield Entry("note", data | {"note": object_in(record["note"], "note")}, place, NAME)
    elif "generation" in record:
        generation = record["generation"]
        if type(generation) is not int or not 0 <= generation <= MAX_GENERATION:
            raise InvalidInputError(f"generation must be a whole number from 0 to {MAX_GENERATION}.")
        yield Entry("generation", data | {"generation": generation}, place, NAME)
    elif record["format"] != FORMAT:
        raise UnreadableError(
            f"This export is in format {str(record['format'])[:20]}, and this version reads format {FORMAT}. "
            "Upgrade Resonance."
        )
    else:
        yield Entry(
            "parameters", data | {"parameters": object_in(record["parameters"], "parameters")}, place, NAME
        )

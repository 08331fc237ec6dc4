"""What a reader makes of a file: entries to keep, and an account of everything else."""

from typing import Any, Literal, NamedTuple

from producer.contract.errors import InvalidInputError

Kind = Literal["event", "fact", "note", "generation", "parameters"]


class Entry(NamedTuple):
    """An event, a fact from another memory, or a note, generation or parameters from our own export."""

    kind: Kind
    data: dict[str, Any]
    place: str
    format: str


class Skip(NamedTuple):
    """Something left out on purpose. `what` is a plural, such as "tool calls and results"."""

    what: str
    times: int = 1


class Problem(NamedTuple):
    """Something that should have been read and could not be."""

    place: str
    reason: str


class Notice(NamedTuple):
    """Something that the person importing should know, said once."""

    text: str


Item = Entry | Skip | Problem | Notice


class UnreadableError(InvalidInputError):
    """The rest of a file cannot be read."""


class UnknownFormatError(InvalidInputError):
    """A file or a record is in no format that we know."""

"""What the reader of one file is given, and what it yields: entries to keep, and an account of the rest."""

import hashlib
import json
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, tzinfo
from itertools import islice
from typing import Any, Literal, NamedTuple

from producer.contract.errors import InvalidInputError, LimitError
from producer.contract.masker import Masker
from resonance_worker.importers.dates import DateOrder, DateReader

MAX_RECORD_CHARS = 32 << 20
MAX_RECORD_VALUES = 1_000_000
MAX_RECORD_KEYS = 10_000

IN_METADATA = "metadata."
"""In `--column user=`, what precedes a key of the metadata."""
SUPPORTED = (
    "Supported are ChatGPT, Claude, Claude Code, LibreChat, Open WebUI, Telegram (JSON), mem0, ShareGPT, "
    "message lists (OpenAI, Anthropic, Gemini, LangChain), our own events and exports, CSV or TSV tables, "
    "and documents in .md or .txt files."
)

_STRAIGHT = str.maketrans("‘’“”–—", "''\"\"--")


@dataclass(frozen=True)
class ReadOptions:
    """`agent` and `user` serve records that name none or, with `reassign`, all records.

    `columns` maps a field of ours to the file's name for it. `only_agent` is for a memory that has no agents.
    """

    agent: str | None = None
    user: str | None = None
    reassign: bool = False
    encoding: str | None = None
    date_order: DateOrder | None = None
    zone: tzinfo = UTC
    columns: Mapping[str, str] = field(default_factory=dict)
    only_agent: str | None = None
    id_prefix: str = ""
    masker: Masker = field(default_factory=Masker)


@dataclass(frozen=True)
class FileContext:
    """`occurrence` counts the times that this file has shown it a digest, from 1."""

    options: ReadOptions
    dates: DateReader
    occurrence: Callable[[str], int]

    def content_id(self, *content: object) -> str:
        """An id that is the same whenever the file is read, and differs between its identical records."""
        name = digest(_plain(self.masked(content)))
        number = self.occurrence(name)
        return name if number == 1 else f"{name}-{number}"

    def masked(self, content: object) -> object:
        """What an id may be made from. A hash of the text itself would give a masked number away."""
        masker = self.options.masker
        return replace(masker, credentials=False).json(content) if masker.is_personal else content


def digest(*content: object) -> str:
    """Stored ids come from this. If it changed, importing a file again would double its events."""
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:24]


def _plain(value: object) -> object:
    """The same after a spreadsheet or an editor has changed the text's spaces, quotes or Unicode form."""
    if isinstance(value, str):
        return " ".join(unicodedata.normalize("NFKC", value).translate(_STRAIGHT).split())
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value


def over_the_limit(limit: int, unit: str) -> LimitError:
    return LimitError(f"The record is over the limit of {limit} {unit}. Split it.")


def object_in(value: object, what: str) -> dict[str, Any]:
    """Null stands for an empty one."""
    if value is not None and not isinstance(value, dict):
        raise InvalidInputError(f"{what} must be an object.")
    return value or {}


def list_in(value: object, what: str) -> list[Any]:
    """Null stands for an empty one."""
    if value is not None and not isinstance(value, list):
        raise InvalidInputError(f"{what} must be a list.")
    return value or []


def id_in(value: object, what: str) -> str | None:
    """Databases number their rows, so a whole number serves. A blank is none."""
    if type(value) is int or (type(value) is float and value.is_integer() and abs(value) < 2**53):
        return str(int(value))
    if value is not None and not isinstance(value, str):
        raise InvalidInputError(f"{what} must be a string or a whole number.")
    return value if value and not value.isspace() else None


Kind = Literal["event", "document", "fact", "note", "generation", "parameters"]


class Entry(NamedTuple):
    """An event, a document, another memory's fact, or a note, generation or parameters from our export."""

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


def unsupported(what: str, keys: Iterable[str], advice: str = "") -> UnknownFormatError:
    shown = ", ".join(json.dumps(key[:40], ensure_ascii=False) for key in islice(keys, 8)) or "none"
    return UnknownFormatError(f"This format is unsupported. {what} {shown}. {SUPPORTED} {advice}".strip())

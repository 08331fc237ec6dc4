"""What the reader of one file is given."""

import hashlib
import json
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, tzinfo

from resonance_worker.importers.dates import DateOrder, Dates

_STRAIGHT = str.maketrans("‘’“”–—", "''\"\"--")


@dataclass(frozen=True)
class Options:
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


@dataclass(frozen=True)
class Reading:
    """`occurrence` counts the times that this file has shown it a digest, from 1."""

    options: Options
    dates: Dates
    occurrence: Callable[[str], int]

    def content_id(self, *content: object) -> str:
        """An id that is the same whenever the file is read, and differs between its identical records."""
        name = digest(_plain(content))
        number = self.occurrence(name)
        return name if number == 1 else f"{name}-{number}"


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

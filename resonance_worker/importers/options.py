"""Checking an import's options before anything is read."""

import io
from collections.abc import Mapping
from datetime import UTC, datetime, tzinfo
from zoneinfo import ZoneInfo

from producer.contract.errors import InvalidInputError
from producer.contract.ids import check_id
from resonance_worker.importers.dates import DateOrder
from resonance_worker.importers.fields import ALIASES
from resonance_worker.importers.reading import Options


def checked_options(
    agent: str | None,
    user: str | None,
    reassign: bool,
    encoding: str | None,
    date_order: DateOrder | None,
    zone: str,
    columns: Mapping[str, str],
) -> Options:
    for name, value in (("--agent", agent), ("--user", user)):
        if value is not None:
            check_id(value, name)
    if reassign and not (agent or user):
        raise InvalidInputError("--reassign needs --agent or --user.")
    if unknown := columns.keys() - ALIASES.keys():
        raise InvalidInputError(f"--column: {min(unknown)} is not one of {', '.join(ALIASES)}.")
    return Options(agent, user, reassign, encoding and _encoding(encoding), date_order, _zone(zone), columns)


def _encoding(name: str) -> str:
    try:
        io.TextIOWrapper(io.BytesIO(), encoding=name)
    except LookupError:
        raise InvalidInputError(f"--encoding: {name} is unknown. Give a name such as cp1252.") from None
    return name


def _zone(name: str) -> tzinfo:
    try:
        if name.startswith(("+", "-")):
            return datetime.strptime(name, "%z").tzinfo or UTC
        return UTC if name.upper() == "UTC" else ZoneInfo(name)
    except (LookupError, ValueError, OSError):
        raise InvalidInputError(f"--timezone: {name} is unknown. Give Europe/Oslo, say, or +01:00.") from None

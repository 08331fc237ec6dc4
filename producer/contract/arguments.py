"""Checks on the arguments of a query. They run in the caller, so that an outage never hides a mistake."""

import os
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from types import EllipsisType
from typing import Any, Final

from typing_extensions import TypedDict

from producer.contract.errors import InvalidInputError, LimitError
from producer.contract.limits import MAX_ID_CHARS, MAX_QUERY_CHARS, MAX_TIMEOUT_SECONDS
from producer.contract.metadata import checked_metadata
from producer.contract.text import clean, is_clean
from producer.contract.times import format_time, parse_time

Unset = EllipsisType
UNSET: Final = ...
"""The default of an argument for which `None` is a mistake, such as `user`."""


class QueryOptions(TypedDict, total=False):
    """The keyword arguments of `recall` and `context`. Apart from `user`, `None` means left out."""

    user: str
    session: str | None
    at: str | datetime | None
    after: str | None
    timeout: float | None
    strict: bool | None
    explain: bool | None
    hops: int | None
    since: str | datetime | None
    until: str | datetime | None
    role: str | None
    exclude_session: str | None
    metadata: Mapping[str, Any] | None


class ContextOptions(QueryOptions, total=False):
    max_associations: int | None
    semantic_results: int | None


def query_arguments(query: object, options: Mapping[str, object]) -> dict[str, Any]:
    """The query and its options as JSON, without `user`, which the caller resolves."""
    if not isinstance(query, str):
        raise InvalidInputError(f"query must be a string, not {type(query).__name__}.")
    if len(query) > MAX_QUERY_CHARS:
        raise LimitError(f"query is over the limit of {MAX_QUERY_CHARS} characters.")
    if unknown := options.keys() - _CHECKS.keys() - {"user"}:
        raise TypeError(f"Unexpected keyword argument {min(unknown)!r}.")
    given = {name: value for name, value in options.items() if name != "user" and value is not None}
    return {"query": clean(query), **{name: _CHECKS[name](value, name) for name, value in given.items()}}


def check_id(value: object, what: str, *, limit: int = MAX_ID_CHARS) -> str:
    """Return the id, or refuse it. An id is never repaired, because two might then become one."""
    if not isinstance(value, str):
        found = "null" if value is None else type(value).__name__
        raise InvalidInputError(f"{what} must be a string, not {found}.")
    if not value or value.isspace():
        raise InvalidInputError(f"{what} must not be empty.")
    if len(value) > limit:
        raise LimitError(f"{what} is over the limit of {limit} characters.")
    if not is_clean(value):
        raise InvalidInputError(f"{what} must not contain NUL or a lone surrogate.")
    return value if type(value) is str else str.__str__(value)


def new_id() -> str:
    return os.urandom(16).hex()


def check_seconds(value: object, what: str, *, longest: float = MAX_TIMEOUT_SECONDS) -> float:
    """A longer wait, even an endless one, is cut to `longest`."""
    if isinstance(value, bool) or not isinstance(value, int | float) or not value >= 0:
        raise InvalidInputError(f"{what} must be a number of seconds, 0 or more.")
    return float(min(value, longest))


def check_count(value: object, what: str) -> int:
    if isinstance(value, bool) or not isinstance(value, int) or value < 0:
        raise InvalidInputError(f"{what} must be a whole number, 0 or more.")
    return value


def check_flag(value: object, what: str) -> bool:
    if not isinstance(value, bool):
        raise InvalidInputError(f"{what} must be True or False.")
    return value


def listed(values: Iterable[str] | None) -> list[str] | None:
    """A lone string is one value, not a list of its letters."""
    if values is None:
        return None
    if isinstance(values, str):
        return [values]
    if not isinstance(values, Iterable):
        raise InvalidInputError(f"Expected a list of strings, not {type(values).__name__}.")
    return list(values)


def _time(value: object, what: str) -> str:
    return format_time(parse_time(value, what))


_CHECKS: dict[str, Callable[[object, str], object]] = {
    **dict.fromkeys(("max_associations", "semantic_results", "max_tokens", "hops"), check_count),
    **dict.fromkeys(("session", "after", "role", "exclude_session"), check_id),
    **dict.fromkeys(("at", "since", "until"), _time),
    **dict.fromkeys(("explain", "strict"), check_flag),
    "timeout": check_seconds,
    "metadata": lambda value, _: checked_metadata(value),
}

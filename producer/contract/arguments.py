"""Checks on what a caller passes: ids, counts, flags and lists."""

import os
from collections.abc import Iterable
from types import EllipsisType
from typing import Final

from producer.contract.errors import InvalidInputError, LimitError
from producer.contract.limits import MAX_ID_CHARS, MAX_SHARED, MAX_TIMEOUT_SECONDS
from producer.contract.text import is_clean

Unset = EllipsisType
UNSET: Final = ...
"""The default of an argument for which `None` is a mistake, such as `user`."""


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


def check_shared(value: object, what: str = "shared") -> list[str]:
    """The ids of shared memories, each once. A lone string is one id."""
    ids = [value] if isinstance(value, str) else value
    if not isinstance(ids, list | tuple | set | frozenset):
        raise InvalidInputError(f"{what} must be a list of memories' ids, not {type(value).__name__}.")
    if len(ids) > MAX_SHARED:
        raise LimitError(f"{what} is over the limit of {MAX_SHARED} memories.")
    return list(dict.fromkeys(check_id(one, f"Each id in {what}") for one in ids))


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


def is_service_link(port: object) -> bool:
    """Kubernetes sets NAME_PORT to this form in every pod, for each Service called `name`."""
    return isinstance(port, str) and port.startswith("tcp://")

"""Ids of agents, users, sessions, events and messages: any text, compared exactly."""

import os

from producer.contract.errors import InvalidInputError, LimitError
from producer.contract.limits import MAX_ID_CHARS
from producer.contract.text import is_clean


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

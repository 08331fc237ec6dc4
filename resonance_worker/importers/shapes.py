"""Taking typed values out of JSON that someone else wrote."""

from typing import Any

from producer.contract.errors import InvalidInputError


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

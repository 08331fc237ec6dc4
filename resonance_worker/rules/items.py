"""Items: JSON objects under a namespace and a key, as LangGraph's stores hold them.

Each is kept as a note, so that whatever erases, exports, merges or recalls notes does the same for items.
The note's `context` is the value, and its `content` the text by which it is found.
"""

import hashlib
import json
import operator
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from producer.contract.errors import InvalidInputError

KIND = "store_item"
ANY_LABEL = "*"
NO_TEXT = "(an item that is not indexed)"

Namespace = tuple[str, ...]
Labels = Sequence[str | None]
"""A namespace in which None stands for the user's name, so that an item follows a user who is merged."""

_ORDERINGS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}
_EQUALITIES = {"$eq": operator.eq, "$ne": operator.ne}


def path_of(labels: Labels) -> str:
    """No label is empty or holds a period."""
    return ".".join(label or "" for label in labels)


def namespace_of(path: str, user: str) -> Namespace:
    return tuple(label or user for label in path.split("."))


def note_id(path: str, key: str) -> str:
    return "item-" + hashlib.sha256(f"{path}\0{key}".encode()).hexdigest()[:32]


def starts_with(namespace: Sequence[str], pattern: Sequence[str]) -> bool:
    return len(namespace) >= len(pattern) and all(
        wanted in (ANY_LABEL, label) for label, wanted in zip(namespace, pattern, strict=False)
    )


def parsed(value: str | None) -> dict[str, Any] | None:
    """None unless it is a JSON object."""
    try:
        found = json.loads(value or "")
    except (ValueError, RecursionError):
        return None
    return found if isinstance(found, dict) else None


def texts(content: str, value: str | None, details: Mapping[str, Any]) -> list[str]:
    """The caller's words alone, with JSON's escapes undone: a `\\n` would hide the word after it."""
    written = [content != NO_TEXT and content, *details.values(), parsed(value) or value]
    return [text for text in _strings_in(written) if text]


def _strings_in(value: Any) -> Iterator[str]:
    """The names and the strings of a JSON value, at any depth."""
    waiting = [value]
    while waiting:
        one = waiting.pop()
        if isinstance(one, str):
            yield one
        elif isinstance(one, dict):
            waiting += [*one, *one.values()]
        elif isinstance(one, list):
            waiting += one


def check_filter(wanted: Any) -> None:
    """`wanted` is what a filter asks of one field."""
    if _is_comparison(wanted):
        if not wanted.keys() <= _ORDERINGS.keys() | _EQUALITIES.keys():
            raise InvalidInputError("A filter's operators are $eq, $ne, $gt, $gte, $lt and $lte.")
        if not all(isinstance(wanted[name], int | float | str) for name in wanted.keys() & _ORDERINGS.keys()):
            raise InvalidInputError("$gt, $gte, $lt and $lte take a number or a string.")
    elif isinstance(wanted, dict | list):
        for inner in wanted.values() if isinstance(wanted, dict) else wanted:
            check_filter(inner)


def passes(value: Mapping[str, Any], conditions: Mapping[str, Any]) -> bool:
    """A field that is missing counts as null."""
    return all(_matches(value.get(name), wanted) for name, wanted in conditions.items())


def _matches(found: Any, wanted: Any) -> bool:
    if _is_comparison(wanted):
        return all(_compares(found, name, operand) for name, operand in wanted.items())
    if isinstance(wanted, dict):
        return isinstance(found, dict) and passes(found, wanted)
    if isinstance(wanted, list):
        return isinstance(found, list) and len(found) == len(wanted) and all(map(_matches, found, wanted))
    return bool(found == wanted)


def _is_comparison(wanted: Any) -> bool:
    return isinstance(wanted, dict) and any(name.startswith("$") for name in wanted)


def _compares(found: Any, name: str, operand: Any) -> bool:
    """As numbers where both can be read so, or else as strings, which puts ISO dates in order."""
    if name in _EQUALITIES:
        return bool(_EQUALITIES[name](found, operand))
    try:
        return bool(_ORDERINGS[name](_number(found), _number(operand)))
    except (TypeError, ValueError):
        return isinstance(found, str) and isinstance(operand, str) and _ORDERINGS[name](found, operand)


def _number(value: Any) -> float:
    return value if isinstance(value, int) else float(value)

"""Concept pairs, in any form that a caller may hold them: lists, a recall result, a context block's lines."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

from producer.contract.errors import InvalidInputError, LimitError
from producer.contract.limits import MAX_CONCEPT_CHARS, MAX_PAIRS, MAX_PAIRS_BYTES
from producer.contract.text import is_clean, utf8_size

_STRING = r'"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+"'
_NEIGHBOUR = rf"{_STRING} \d++\.\d++"
_LINE = re.compile(rf"^[ \t]*+- {_STRING}: {_NEIGHBOUR}(?:, {_NEIGHBOUR})*+[ \t\r]*+$", re.MULTILINE)
_NAME = re.compile(_STRING)


def context_pairs(context: object) -> list[list[str]]:
    """The pairs that an agent was given, from a recall result, a context block or the pairs themselves."""
    if isinstance(context, str):
        context = pairs_in(context)
    elif isinstance(context, Mapping):
        context = _recalled_pairs(context)
    return checked_pairs(context, "context")


def checked_pairs(pairs: object, what: str) -> list[list[str]]:
    """Each pair once, with its two concepts in sorted order. A concept paired with itself is left out."""
    if not isinstance(pairs, list | tuple):
        raise _misshapen(what)
    if len(pairs) > MAX_PAIRS:
        raise LimitError(f"{what} is over the limit of {MAX_PAIRS} pairs.")
    unique: dict[tuple[str, str], None] = {}
    for pair in pairs:
        if not isinstance(pair, (list, tuple)) or len(pair) != 2:
            raise _misshapen(what)
        a, b = pair
        if not (isinstance(a, str) and isinstance(b, str) and a and b):
            raise _misshapen(what)
        if a != b:
            unique[(a, b) if a < b else (b, a)] = None
    _check_names([name for pair in unique for name in pair], what)
    return [[a, b] for a, b in unique]


def _check_names(names: list[str], what: str) -> None:
    if max(map(len, names), default=0) > MAX_CONCEPT_CHARS:
        raise LimitError(f"A concept in {what} is over the limit of {MAX_CONCEPT_CHARS} characters.")
    joined = "".join(names)
    if not is_clean(joined):
        raise InvalidInputError(f"A concept in {what} contains NUL or a lone surrogate.")
    if utf8_size(joined) > MAX_PAIRS_BYTES:
        raise LimitError(f"{what} is over the limit of {MAX_PAIRS_BYTES} bytes.")


def _recalled_pairs(result: Mapping[str, Any]) -> list[Any]:
    if isinstance(result.get("context"), str):
        return pairs_in(result["context"])
    try:
        return [(concept, name) for concept, found in result["associations"].items() for name, _ in found]
    except (KeyError, AttributeError, TypeError, ValueError):
        raise InvalidInputError("context must be a recall result, a context block or pairs.") from None


def _misshapen(what: str) -> InvalidInputError:
    return InvalidInputError(f'{what} must be a list of pairs of concepts, such as [["tea", "ginger"]].')


def association_line(concept: str, neighbours: Iterable[tuple[str, float]]) -> str:
    """For example `- "python": "pandas" 0.85, "jupyter" 0.73`."""
    listed = ", ".join(f"{_quoted(neighbour)} {strength:.2f}" for neighbour, strength in neighbours)
    return f"- {_quoted(concept)}: {listed}"


def pairs_in(block: str) -> list[list[str]]:
    """The pairs on the association lines of a block, which may be part of a longer prompt."""
    pairs: list[list[str]] = []
    for line in _LINE.findall(block):
        concept, *neighbours = json.loads(f"[{','.join(_NAME.findall(line))}]")
        pairs.extend([concept, neighbour] for neighbour in neighbours)
    return pairs


def _quoted(name: str) -> str:
    return json.dumps(name, ensure_ascii=False)

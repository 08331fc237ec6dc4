"""An event's lists of concept pairs, from any of the forms that a caller may hold them in."""

from collections.abc import Mapping
from typing import Any

from producer.contract.block import pairs_in
from producer.contract.errors import InvalidInputError, LimitError
from producer.contract.limits import MAX_CONCEPT_CHARS, MAX_PAIRS, MAX_PAIRS_BYTES
from producer.contract.text import is_clean, utf8_size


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

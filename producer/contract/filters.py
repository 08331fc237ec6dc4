"""A filter on metadata, spelled as in Chroma and MongoDB: checking one, and reading it as conditions."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from producer.contract.errors import InvalidInputError, LimitError
from producer.contract.metadata import checked_metadata

MAX_CONDITIONS = 200


class Condition(NamedTuple):
    key: str
    operator: str
    operand: Any


class Either(NamedTuple):
    """An `$or`."""

    branches: tuple["Conditions", ...]


Conditions = tuple[Condition | Either, ...]
"""All of them must hold."""

_Operand = tuple[str, Callable[[object], bool]]
_ANY: _Operand = ("a value", lambda _: True)
_LIST: _Operand = ("a list", lambda operand: isinstance(operand, list))
_ORDERED: _Operand = ("a finite number, a string or a date", lambda one: type(one) in (int, float, str))
_OPERANDS: Mapping[str, _Operand] = {
    **dict.fromkeys(("$eq", "$ne"), _ANY),
    **dict.fromkeys(("$gt", "$gte", "$lt", "$lte"), _ORDERED),
    **dict.fromkeys(("$in", "$nin"), _LIST),
    **dict.fromkeys(("$contains", "$not_contains"), _ANY),
    "$exists": ("true or false", lambda operand: isinstance(operand, bool)),
}
_NEVER_KEYS = {*_OPERANDS, "$not", "$nor"}


def checked_filter(wanted: object) -> dict[str, Any]:
    """A private copy that is plain JSON."""
    copy = checked_metadata(wanted)
    if sum(1 for _ in _leaves(read_filter(copy))) > MAX_CONDITIONS:
        raise LimitError(
            f"metadata is over the limit of {MAX_CONDITIONS} conditions. Use $in for many values."
        )
    return copy


def read_filter(wanted: Mapping[str, Any]) -> Conditions:
    found: list[Condition | Either] = []
    for key, value in wanted.items():
        if key == "$and":
            found += (one for branch in _branches(key, value) for one in branch)
        elif key == "$or":
            found.append(Either(_branches(key, value)))
        else:
            found += _on_key(key, value)
    return tuple(found)


def names_values(conditions: Conditions) -> bool:
    """Whether they ask for given values, rather than leave some out or mark off a range."""
    return any(
        all(map(names_values, one.branches))
        if isinstance(one, Either)
        else one.operator in ("$eq", "$in", "$contains")
        for one in conditions
    )


def _leaves(conditions: Conditions) -> Iterator[Condition]:
    for one in conditions:
        if isinstance(one, Either):
            yield from (leaf for branch in one.branches for leaf in _leaves(branch))
        else:
            yield one


def _branches(operator: str, value: object) -> tuple[Conditions, ...]:
    if not (isinstance(value, list) and value and all(isinstance(one, dict) and one for one in value)):
        raise InvalidInputError(f"In metadata, {operator} takes a list of filters, and none may be empty.")
    return tuple(map(read_filter, value))


def _on_key(key: str, value: object) -> list[Condition]:
    operators = value if isinstance(value, dict) and any(map(_is_operator, value)) else None
    if _is_operator(key) and (operators is None or key in _NEVER_KEYS):
        raise InvalidInputError(
            f"In metadata, {_shown(key)} stands where only a key, $and or $or can. "
            'Write {"key": {"$gt": 1}}, or {"$key": {"$eq": 1}} for a key that starts with $.'
        )
    if operators is not None:
        return [_condition(key, operator, operand) for operator, operand in operators.items()]
    _refuse_operators_in(value)
    return [Condition(key, "$eq", value)]


def _condition(key: str, operator: str, operand: object) -> Condition:
    if not _is_operator(operator):
        raise InvalidInputError(
            "In metadata, an object mixes operators with plain keys. Give one or the other."
        )
    if operator not in _OPERANDS:
        raise InvalidInputError(
            f"In metadata, {_shown(operator)} is not an operator on a key. Use {', '.join(_OPERANDS)}."
        )
    expected, fits = _OPERANDS[operator]
    if not fits(operand):
        raise InvalidInputError(f"In metadata, {operator} takes {expected}.")
    if operator not in ("$eq", "$ne"):
        _refuse_operators_in(operand)
    return Condition(key, operator, operand)


def _refuse_operators_in(value: object) -> None:
    """There it would be compared as data, and match nothing."""
    if isinstance(value, dict):
        if operator := next(filter(_is_operator, value), None):
            raise InvalidInputError(
                f"In metadata, {_shown(operator)} is inside a value, and operators apply only to top-level "
                'keys. To compare it as data, write {"key": {"$eq": value}}.'
            )
        value = list(value.values())
    for item in value if isinstance(value, list) else ():
        _refuse_operators_in(item)


def _is_operator(name: str) -> bool:
    return name.startswith("$")


def _shown(operator: str) -> str:
    """An error may be logged, so it quotes only what looks like an operator."""
    return operator if re.fullmatch(r"\$[A-Za-z_]{1,20}", operator) else "a name that starts with $"

"""Conditions on metadata as SQL: the exact test of one event, and what `metadata_values` can find for it."""

from collections.abc import Iterator
from typing import Any

import orjson

from producer.contract.filters import Condition, Conditions, Either

_NEGATED = {"$ne": "$eq", "$nin": "$in", "$not_contains": "$contains"}
_ORDER = {"$gt": ">", "$gte": ">=", "$lt": "<", "$lte": "<="}
_INDEXED_CHARACTERS = 64
"""How much of a key or a string the journal's triggers put in the index."""


class Arguments(dict[str, Any]):
    """The named arguments of one statement."""

    def add(self, value: object) -> str:
        name = f"a{len(self)}"
        self[name] = value
        return f":{name}"

    def json(self, value: object) -> str:
        """SQLite then reads a number just as it reads the stored one, to the last bit."""
        return self.add(orjson.dumps(value).decode())


def holds(conditions: Conditions, arguments: Arguments) -> str:
    """A test of `events e`."""
    return " AND ".join(
        f"({' OR '.join(holds(branch, arguments) for branch in one.branches)})"
        if isinstance(one, Either)
        else _holds(one, arguments)
        for one in conditions
    )


def _holds(condition: Condition, arguments: Arguments) -> str:
    key, operator, operand = condition
    is_negated = operator in _NEGATED or (operator == "$exists" and not operand)
    test = _test(_NEGATED.get(operator, operator), operand, arguments)
    # json_each takes any key, which a JSON path would not.
    found = f"SELECT 1 FROM json_each(e.metadata) held WHERE held.key = {arguments.add(key)} AND {test}"
    return f"{'NOT ' * is_negated}EXISTS ({found})"


def _test(operator: str, operand: Any, arguments: Arguments) -> str:
    if operator == "$exists":
        return "1"
    if operator in _ORDER:
        kind = "text" if isinstance(operand, str) else "integer"
        bound = f"json_extract({arguments.json(operand)}, '$')"
        return f"{_kind('held')} = '{kind}' AND held.atom {_ORDER[operator]} {bound}"
    if operator == "$eq":
        return _is_among("held", [operand], arguments)
    values = operand if operator == "$in" else [operand]
    items = "json_each(CASE held.type WHEN 'array' THEN held.value END)"
    contains = f"EXISTS (SELECT 1 FROM {items} item WHERE {_is_among('item', values, arguments)})"
    return contains if operator == "$contains" else f"({_is_among('held', values, arguments)} OR {contains})"


def _kind(row: str) -> str:
    """1 equals 1.0, but not true."""
    return f"replace({row}.type, 'real', 'integer')"


def _is_among(row: str, values: list[Any], arguments: Arguments) -> str:
    scalars = arguments.json([one for one in values if not isinstance(one, dict | list)])
    test = f"""({_kind(row)}, coalesce({row}.atom, 0))
               IN (SELECT {_kind("wanted")}, coalesce(wanted.atom, 0) FROM json_each({scalars}) wanted)"""
    if not (nested := [one for one in values if isinstance(one, dict | list)]):
        return test
    # Only CASE is sure to keep json_tree from a string, which it would refuse as malformed.
    held, wanted = (
        f"SELECT fullkey, {_kind('node')}, atom FROM json_tree({side}.value) node" for side in (row, "wanted")
    )
    return f"""CASE WHEN {row}.type IN ('object', 'array') THEN EXISTS (
                   SELECT 1 FROM json_each({arguments.json(nested)}) wanted
                   WHERE NOT EXISTS ({wanted} EXCEPT {held}) AND NOT EXISTS ({held} EXCEPT {wanted}))
               ELSE {test} END"""


def lookups(conditions: Conditions, arguments: Arguments) -> Iterator[str]:
    """Queries for event ids in `:memory`. Each finds every event that passes, and may find others."""
    bounds: dict[str, list[str]] = {}
    for one in conditions:
        if isinstance(one, Either):
            each = [next(lookups(branch, arguments), "") for branch in one.branches]
            if all(each):
                yield " UNION ALL ".join(each)
        elif one.operator in ("$eq", "$contains", "$in"):
            values = one.operand if one.operator == "$in" else [one.operand]
            yield _lookup(one.key, _with_values(values, arguments), arguments)
        elif one.operator in _ORDER:
            bounds.setdefault(one.key, []).append(_bound(one, arguments))
        elif one.operator == "$exists" and one.operand:
            bounds.setdefault(one.key, [])
    for key, own in bounds.items():
        # Each bound may be met by another item of a list, but a list passes no range.
        yield _lookup(key, own, arguments)


def _lookup(key: str, tests: list[str], arguments: Arguments) -> str:
    named = f"key = {arguments.add(key[:_INDEXED_CHARACTERS])}"
    return f"SELECT event FROM metadata_values WHERE {' AND '.join(['memory = :memory', named, *tests])}"


def _with_values(values: list[Any], arguments: Arguments) -> list[str]:
    leaves = [next(_indexed(value), None) for value in values]
    return [] if None in leaves else [f"value IN (SELECT atom FROM json_each({arguments.json(leaves)}))"]


def _bound(condition: Condition, arguments: Arguments) -> str:
    bound, comparison = next(_indexed(condition.operand)), _ORDER[condition.operator]
    if isinstance(bound, str) and len(bound) == _INDEXED_CHARACTERS:
        comparison = f"{comparison[0]}="
    return f"value {comparison} json_extract({arguments.json(bound)}, '$')"


def _indexed(value: object) -> Iterator[object]:
    """What the index holds of a value: its strings, numbers and booleans, however deep."""
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _indexed(item)
    elif value is not None:
        yield value[:_INDEXED_CHARACTERS] if isinstance(value, str) else value

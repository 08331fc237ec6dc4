"""The cases of a split, checked as they are read."""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

SPLITS = {
    "development": Path(__file__).with_name("development.jsonl"),
    "held-out": Path(__file__).with_name("held_out.jsonl"),
}


class Shape(NamedTuple):
    """`messages` are the fields that the user says, oldest first."""

    per_person: int
    messages: tuple[str, ...]
    required: set[str]
    optional: set[str]


_SHAPES = {
    "revision": Shape(
        10, ("earlier", "middle", "later"), {"earlier", "later", "query", "old", "new"}, {"middle"}
    ),
    "revision-miss": Shape(10, ("earlier", "later"), {"earlier", "later", "query", "old"}, set()),
    "instruction": Shape(
        4,
        ("replaces", "text"),
        {"text", "key", "query", "conditional"},
        {"unrelated", "replaces", "replaced_key"},
    ),
    "instruction-miss": Shape(4, ("text", "withdrawn_by"), {"text", "key"}, {"withdrawn_by"}),
    "relation": Shape(4, ("introduction", "later"), {"introduction", "later", "query", "answer"}, set()),
    "relation-miss": Shape(4, ("introduction",), {"introduction", "name", "relation"}, set()),
}
_PART_OF = {
    "old": "earlier",
    "new": "later",
    "key": "text",
    "replaced_key": "replaces",
    "answer": "later",
    "name": "introduction",
}


@dataclass(frozen=True)
class Case:
    line: int
    person: str
    kind: str
    fields: dict[str, Any]

    @property
    def said(self) -> list[str]:
        """The fields that are messages, oldest first."""
        return [name for name in _SHAPES[self.kind].messages if name in self.fields]

    def id(self, field: str) -> str:
        """Of the message that a field holds, and of its event."""
        return f"{self.line}-{field}"


def load(path: Path) -> dict[str, list[Case]]:
    """By person."""
    if not path.is_file():
        raise SystemExit(f"{path} does not exist.")
    people: dict[str, list[Case]] = defaultdict(list)
    with path.open(encoding="utf-8") as lines:
        for number, line in enumerate(lines, 1):
            try:
                case = _case(number, json.loads(line))
            except ValueError as error:
                raise SystemExit(f"{path.name}, line {number}: {error}") from None
            people[case.person].append(case)
    for person, cases in people.items():
        counts = Counter(case.kind for case in cases)
        for kind, shape in _SHAPES.items():
            if counts[kind] != shape.per_person:
                raise SystemExit(
                    f"{path.name}: {person} has {counts[kind]} of {kind}, not {shape.per_person}."
                )
    return dict(people)


def _case(line: int, fields: Any) -> Case:
    if not isinstance(fields, dict) or "person" not in fields or str(fields.get("kind")) not in _SHAPES:
        raise ValueError(f"a case is an object with a person and a kind out of {', '.join(_SHAPES)}.")
    _check_names(fields)
    _check_values(fields)
    return Case(line, fields.pop("person"), fields.pop("kind"), fields)


def _check_names(fields: dict[str, Any]) -> None:
    shape = _SHAPES[fields["kind"]]
    required = {"person", "kind", *shape.required}
    if fields.get("conditional"):
        required.add("unrelated")
    if "replaces" in fields:
        required.add("replaced_key")
    if missing := required - fields.keys():
        raise ValueError(f"missing {', '.join(sorted(missing))}.")
    if unknown := fields.keys() - required - shape.optional:
        raise ValueError(f"unknown {', '.join(sorted(unknown))}.")


def _check_values(fields: dict[str, Any]) -> None:
    for name, value in fields.items():
        if not isinstance(value, bool if name == "conditional" else str) or value == "":
            raise ValueError(f"{name} is empty or of the wrong type.")
    for part, whole in _PART_OF.items():
        if part in fields and fields[part] not in fields.get(whole, ""):
            raise ValueError(f"{part} is not a substring of {whole}.")

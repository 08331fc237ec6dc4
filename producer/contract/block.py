"""The association lines of a context block, written and read back, so that `context=` can take a block."""

import json
import re
from collections.abc import Iterable

_STRING = r'"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+"'
_NEIGHBOUR = rf"{_STRING} \d++\.\d++"
_LINE = re.compile(rf"^[ \t]*+- {_STRING}: {_NEIGHBOUR}(?:, {_NEIGHBOUR})*+[ \t\r]*+$", re.MULTILINE)
_NAME = re.compile(_STRING)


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

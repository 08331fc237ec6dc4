"""Telling from a file's first lines whether it is JSON Lines, one JSON document, or neither."""

import json
import re
from typing import TextIO

from resonance_worker.importers.json_values import COMMENT
from resonance_worker.importers.reading import MAX_RECORD_VALUES
from resonance_worker.json_extent import has_more_values

LONGEST_FIRST_LINE = 8 << 20


def layout(stream: TextIO) -> str | None:
    """ "lines" for JSON Lines, "document" for other JSON, and None for anything else."""
    stripped = (_stripped(stream.readline(LONGEST_FIRST_LINE)) for _ in range(200))
    lines: list[str] = []
    for line in (line for line in stripped if line and not line.startswith(COMMENT)):
        lines.append(line)
        if len(lines) == 5 or _is_cut(line):
            break
    if not lines or _is_whole(lines[0]):
        return "lines"
    if re.match(r'\[\s*([\[{\]]|$)|\{$|\{\s*".*[,\[{]$', lines[0]):
        # With a comma after it, the second line is an element of what the first one opened.
        alone = len(lines) > 1 and all(map(_is_whole, lines[1:])) and not lines[1].endswith(",")
        return "lines" if alone else "document"
    if any(map(_is_whole, lines[1:])):
        return "lines"
    if lines[0].startswith("{"):
        return "document"
    # No table begins with such a line. As JSON Lines, it is reported and the lines after it are read.
    return "lines" if _is_cut(lines[0]) else None


def _stripped(line: str) -> str:
    return line.strip().strip("\ufeff\x1a\x1e")


def _is_cut(line: str) -> bool:
    return len(line) > LONGEST_FIRST_LINE - 1024


def _is_whole(line: str) -> bool:
    if has_more_values(line, MAX_RECORD_VALUES):
        return False
    try:
        return isinstance(json.loads(line.removesuffix(",")), dict | list)
    except (ValueError, RecursionError):
        return False

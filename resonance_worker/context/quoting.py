"""Putting remembered text into a prompt: as a quotation that cannot end early, at a known cost."""

import json
import math
import re

# Tags, line breaks that JSON allows, and characters that are invisible or reorder the text around them.
_UNSAFE = "[<\x7f-\x9f\u200b\u200e\u200f\u2028-\u202e\u2060-\u206f\ufeff\U000e0000-\U000e007f]"
_PIECE = re.compile(
    r"(?<=\\)[nt]|[A-Z]?[a-z]{1,9}|'[a-z]{1,2}|[A-Z]{1,3}|[0-9]{1,3}|\n| {2,8}|[!-/:-@\[-`{-~]{1,2}|\S"
)
CHARACTERS_PER_TOKEN = 4


def quoted(text: str) -> str:
    """A JSON string on one line, with no `<` in it."""
    return inert(json.dumps(text, ensure_ascii=False))


def inert(json_text: str) -> str:
    """JSON that means the same, but cannot hold a tag or start a line."""
    return re.sub(_UNSAFE, _escaped, json_text)


def _escaped(match: re.Match[str]) -> str:
    units = match[0].encode("utf-16-be").hex()
    return "".join(f"\\u{units[start : start + 4]}" for start in range(0, len(units), 4))


def tokens(text: str) -> int:
    """An estimate, since the agent's own tokenizer is unknown."""
    return math.ceil(max(pieces(text), len(text) / CHARACTERS_PER_TOKEN))


def pieces(text: str) -> float:
    """Words, short numbers and marks. A character outside ASCII costs more, the more bytes it takes."""
    return len(_PIECE.findall(text)) + (len(text.encode()) - len(text)) / 2

"""Putting remembered text into a prompt: as a quotation that cannot end early, at a known cost."""

import json
import math
import re

# Tags, line breaks that JSON allows, and characters that are invisible or reorder the text around them.
_UNSAFE = "[<\x7f-\x9f\u200b\u200e\u200f\u2028-\u202e\u2060-\u206f\ufeff\U000e0000-\U000e007f]"
_PIECE = r"[a-z]{1,6}|[A-Z][a-z]{1,5}|[A-Z]{1,2}|\n| {2,8}|\S"
_CHARACTERS_PER_TOKEN = 3.5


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
    """An estimate that errs high, since the agent's own tokenizer is unknown."""
    pieces = len(re.findall(_PIECE, text)) + (len(text.encode()) - len(text)) / 2
    return math.ceil(max(pieces, len(text) / _CHARACTERS_PER_TOKEN))

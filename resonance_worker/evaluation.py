"""The two measures of a memory: whether recall finds the evidence, and whether the block holds the words."""

import re
import unicodedata
from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

_RUN_LENGTH = 3
_SHARE_OF_RUNS = 0.75
_ESCAPE = re.compile(r'\\(?:u[0-9a-fA-F]{4}|[nrtbf"/\\])')
_UNSPACED_SCRIPTS = ("CJK", "HIRAGANA", "KATAKANA", "HALFWIDTH KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR")


@dataclass(frozen=True)
class Question:
    """`place` is where its file has it, and `evidence` holds ids of messages or of events."""

    place: str
    query: str
    user: str
    at: str | None
    kind: str | None
    evidence: tuple[str, ...]
    needs: tuple[str, ...]


def evidence_recall(evidence: Collection[Hashable], ranked: Iterable[Hashable], k: int) -> float:
    """The share of the evidence that is among the first `k` of the ranked ids."""
    wanted = set(evidence)
    if not wanted:
        raise ValueError("Give at least one piece of evidence.")
    return len(wanted.intersection(islice(ranked, k))) / len(wanted)


def needs_carried(needs: Sequence[str], block: str) -> float:
    """The share of the needs that the block carries."""
    if not needs:
        raise ValueError("Give at least one need.")
    return (len(needs) - len(missing_needs(needs, block))) / len(needs)


def missing_needs(needs: Sequence[str], block: str) -> list[str]:
    """A need is carried when three quarters of its runs of three words are there, or all of a shorter one."""
    held = f" {' '.join(words(_ESCAPE.sub(' ', block)))} "
    return [need for need in needs if not _is_carried(words(need), held)]


def words(text: str) -> list[str]:
    """The runs of letters and digits, in lower case. In a script without spaces, each letter is a word."""
    folded = unicodedata.normalize("NFC", text.casefold())
    return "".join(map(_spaced, folded)).split()


def _is_carried(need: Sequence[str], held: str) -> bool:
    if not need:
        raise ValueError("A need must have a letter or a digit.")
    starts = range(max(1, len(need) - _RUN_LENGTH + 1))
    found = sum(f" {' '.join(need[start : start + _RUN_LENGTH])} " in held for start in starts)
    return found >= _SHARE_OF_RUNS * len(starts)


@lru_cache(maxsize=8192)
def _spaced(character: str) -> str:
    name = unicodedata.name(character, "")
    # The vowel signs of Hindi or Thai are marks, and without them different words would match.
    is_sign = unicodedata.category(character)[0] == "M" and not name.startswith(
        ("VARIATION", "COMBINING ENCLOSING", "COMBINING DOT ABOVE")
    )
    if not (character.isalnum() or is_sign):
        return "" if name == "COMBINING DOT ABOVE" else " "
    return f" {character} " if name.startswith(_UNSPACED_SCRIPTS) else character

"""Which passages of a message deserve a vector, and what the embedder reads of each.

Embedding is most of extraction, and costs by the word. Keywords find whatever gets no vector.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from producer.contract.messages import Message
from resonance_worker.language import passages
from resonance_worker.language.terms import FUNCTION_WORDS, LIGHT_WORDS

READ_IN_FULL = ("user", "document")
"""The roles whose prose is embedded word for word. For the others', key words are enough."""

SHORT = 400
"""A message of up to this many characters is embedded as it is, whatever it holds."""
OPENING = 180
OPENING_KEY_WORDS = 12
SECTION = 3
"""Passages."""
KEY_WORDS = 26

_CHARACTERS_A_WORD = 10
"""Bounds the key words of a script that has no spaces."""
_FEWEST_LETTERS = 15
_LEAST_PROSE = 200
_MOSTLY = 0.6
_MOST_SYMBOLS = 0.05

_FENCE = re.compile(r"```|^\s*~~~")
_TABLE_OR_LOG = re.compile(
    r"\s*+\||\t*+[^\t]++\t[^\t]*+\t|[^a-z]{0,40}\b(?:TRACE|DEBUG|INFO|WARN(?:ING)?|ERROR|FATAL)\b"
)
_INDENTED = re.compile(r"(?: {4}|\t)\s*+[^-*+•\d]")
_WORDS_IN_A_ROW = re.compile(r"(?<!\S)(?:[^\W\d_]++,? ){6}")
_SYMBOL = re.compile(r"[{}\[\]=<>_/\\|;$%&@^+\"]|\w\(|\d[:,.-]\d")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])")
_NOT_LETTERS = re.compile(r"[\W\d_]+")
_MARKS = "‘’“”–—…•，。、；：！？（）"
_WORD = re.compile(rf"[^\s!-@\[-`{{-~{_MARKS}]{{2}}(?:[^\s!-/:-@\[-`{{-~{_MARKS}]|['’.-](?=\w))*+")
_EMPTY_WORDS = FUNCTION_WORDS | frozenset(LIGHT_WORDS.split())


class Gist(NamedTuple):
    """A passage or a few, and the text that its vector is made of. That is empty if it deserves none."""

    start: int
    end: int
    text: str


class _Read(NamedTuple):
    """A passage, with the prose in it that its message has not had before."""

    start: int
    end: int
    prose: str


def gists(message: Message, title: str | None = None, start: int = 0) -> Iterator[Gist]:
    """The message from `start` on, lazily. Its first passage always deserves a vector."""
    content, label = message["content"], ": ".join(filter(None, (title, message["name"])))
    prose = _NewProse(in_fence=content.count("```", 0, start) % 2 == 1)
    read = (_Read(a, b, prose.of(content[a:b])) for a, b in passages.spans(content, start))
    in_full = message["role"] in READ_IN_FULL
    opening = () if content[:start].strip() else islice(read, 1)
    found = chain(
        (Gist(one.start, one.end, _opening(content, one, in_full=in_full)) for one in opening),
        (_in_full(content, one) for one in read) if in_full else _sections(read),
    )
    return (one._replace(text=passages.embedded_text(one.text, label)) if one.text else one for one in found)


def _opening(content: str, first: _Read, *, in_full: bool) -> str:
    """An answer says what it is about at its start, so that much of it is read as it was written."""
    passage, prose = content[first.start : first.end], first.prose
    is_all = first.end == len(content.rstrip())
    if (is_all and len(passage) <= SHORT) or (in_full and (is_all or _is_mostly_prose(first))):
        return passage
    kept = prose if in_full or len(prose) <= OPENING else prose[:OPENING].rsplit(" ", 1)[0]
    words = _key_words(prose[len(kept) :] or passage, OPENING_KEY_WORDS, known=kept)
    return f"{kept}\n{words}".strip() or passage[:OPENING]


def _in_full(content: str, one: _Read) -> Gist:
    return Gist(one.start, one.end, content[one.start : one.end] if _is_mostly_prose(one) else one.prose)


def _is_mostly_prose(one: _Read) -> bool:
    return len(one.prose) >= _MOSTLY * (one.end - one.start)


def _sections(read: Iterator[_Read]) -> Iterator[Gist]:
    """A section begins with a passage that has prose, and the key words of its passages share a vector."""
    for first in read:
        section = [first, *islice(read, SECTION - 1 if first.prose else 0)]
        prose = " ".join(one.prose for one in section)
        end = max((one.end for one in section if one.prose), default=first.end)
        yield Gist(first.start, end, _key_words(prose, KEY_WORDS) if len(prose) >= _LEAST_PROSE else "")


def _key_words(text: str, count: int, *, known: str = "") -> str:
    """The commonest words that say something, in the order in which they first come."""
    said = _EMPTY_WORDS.union(_WORD.findall(known.lower()))
    words = [word for word in _WORD.findall(text) if _is_telling(word) and word.lower() not in said]
    counts = Counter(word.lower() for word in words)
    chosen = dict(counts.most_common(count))
    return " ".join(word for word in counts if word in chosen)[: count * _CHARACTERS_A_WORD]


def _is_telling(word: str) -> bool:
    """Not a contraction, nor as short as the function words of other languages."""
    return (len(word) > 2 or not word.islower()) and "'" not in word and "’" not in word


class _NewProse:
    """Reads a message's passages in order, and keeps the sentences that it has not met before."""

    def __init__(self, *, in_fence: bool) -> None:
        self._in_fence = in_fence
        self._met: set[str] = set()

    def of(self, passage: str) -> str:
        lines = (line for line in self._unfenced(passage) if _is_prose(line))
        new = " ".join(filter(self._is_new, (one for line in lines for one in _SENTENCE_END.split(line))))
        return new if len(_NOT_LETTERS.sub("", new)) >= _FEWEST_LETTERS else ""

    def _unfenced(self, passage: str) -> Iterator[str]:
        for line in passage.split("\n"):
            if len(_FENCE.findall(line)) % 2:
                self._in_fence = not self._in_fence
            elif not self._in_fence:
                yield line

    def _is_new(self, sentence: str) -> bool:
        """The lines of a log differ only in their numbers."""
        letters, before = _NOT_LETTERS.sub("", sentence), len(self._met)
        self._met.add(letters)
        return bool(letters) and len(self._met) > before


def is_table_or_log(line: str) -> bool:
    return bool(_TABLE_OR_LOG.match(line))


def _is_prose(line: str) -> bool:
    if is_table_or_log(line):
        return False
    if _WORDS_IN_A_ROW.search(line):
        return True
    return not _INDENTED.match(line) and len(_SYMBOL.findall(line)) <= _MOST_SYMBOLS * len(line)

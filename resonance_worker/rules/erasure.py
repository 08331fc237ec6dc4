"""What it means to mention a concept, and what is left of an event without some of its messages."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from resonance_worker.rules.records import Extraction

_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
# Vowel signs are not letters to `re`, and a word must not end at one.
_SIGNS = "\u0900-\u0963\u0966-\u0dff\u0f71-\u0fbc\u102b-\u103e\u17b4-\u17d3"
# A leading dot is a word of its own, so that ".NET" does not match a fishing net.
_WORD = re.compile(rf"[{_UNSPACED}]|(?:[^\W_{_UNSPACED}]|[{_SIGNS}])+[+#]*|(?<![\w.])\.(?=[^\W\d_])")
_ACCENT = re.compile("[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u064b-\u065f\u0670]")


def words(text: str) -> list[str]:
    """Whole words without case or accents. There is no stemming, which would erase too much."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text)))
    return _WORD.findall(text.casefold())


def phrase(text: str) -> str:
    return " ".join(words(text))


def phrases(text: str, widths: Iterable[int]) -> Iterator[str]:
    """Every run of words in `text` that has one of the given lengths."""
    found = words(text)
    for width in widths:
        for start in range(len(found) - width + 1):
            yield " ".join(found[start : start + width])


def mentions(text: str, wanted: Collection[str]) -> bool:
    spaced = f" {phrase(text)} "
    return any(f" {one} " in spaced for one in wanted)


def without_messages(extraction: Extraction, positions: Collection[int]) -> Extraction:
    """Pairs survive only between concepts that the other messages mention."""
    kept = [position for position in range(len(extraction.readings)) if position not in positions]
    concepts = {concept for position in kept for concept in extraction.readings[position].concepts}
    event = extraction.event.copy()
    event["messages"] = [event["messages"][position] for position in kept]
    return replace(
        extraction,
        event=event,
        readings=[extraction.readings[position] for position in kept],
        pairs=[pair for pair in extraction.pairs if concepts.issuperset(pair)],
        findings=[
            replace(finding, message=kept.index(finding.message))
            for finding in extraction.findings
            if finding.message in kept
        ],
    )

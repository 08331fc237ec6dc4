"""What users say of themselves, in English. Each row of `rules.note_kinds.KINDS` may name a finder here.

A wrong note is repeated to the agent in every later conversation, so every rule leaves out what is in doubt.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from importlib import import_module
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from resonance_worker.language.embedding import Embed
from resonance_worker.language.findings.sentence import Sentence, own_words
from resonance_worker.rules.note_kinds import KINDS, gist, wording
from resonance_worker.rules.records import Finding

if TYPE_CHECKING:
    from spacy.tokens import Doc

MOST_SENTENCES = 100
MOST_FINDINGS = 50
LONGEST_SENTENCE = 600
NEIGHBOURS = 12

_ABBREVIATION = r"(?<=\b[A-HJ-Z])\.|(?<=\b(?:Dr|Mr|Ms|St))\.|(?<=\bMrs)\.|(?<=[ap]\.m)\.(?! [A-Z])|\.(?=\w)"
_SENTENCE = rf"(?:[^.!?\n]|{_ABBREVIATION}|\.\.\.(?= [a-z]))+[.!?]*"


class FoundNote(NamedTuple):
    """Without `content`, its kind's `wording` gives it one."""

    details: dict[str, str]
    category: str | None = None
    content: str | None = None
    due_words: str = ""


class NoteFinder(NamedTuple):
    cue: str | Callable[[str], bool]
    """A quick test of a text, or a pattern for words, in lower case and singly spaced, that it must have."""
    find: Callable[[Sentence, int], Iterable[FoundNote]]
    """The notes in a sentence, given when it was said."""
    refine: Callable[[Finding, Embed], Finding | None] = lambda finding, embed: finding
    """The step that needs the embedder. None drops the finding."""


def worth_parsing(text: str) -> bool:
    """False for text that has no finder's cue, which spares most messages the parser."""
    plain = " ".join(text.lower().replace("’", "'").split())
    cues = (finder.cue for finder in _finders().values())
    return any(cue(text) if callable(cue) else re.search(rf"\b(?:{cue})\b", plain) for cue in cues)


def find(
    doc: "Doc", *, message: int, at: int, is_foreign: Callable[[str], bool] | None = None
) -> list[Finding]:
    """The findings in a user's message, in order. `at` is when it was said.

    The English parser finds orders in much that is not English, so foreign sentences are passed over.
    """
    if doc.lang_ != "en" or not worth_parsing(doc.text):
        return []
    found = (
        Finding(message, kind, content or wording(kind, category, details) or "", category, details, b"", due)
        for sentence in islice(sentences(doc), MOST_SENTENCES)
        if not (is_foreign and is_foreign(sentence.words))
        for kind, finder in _finders().items()
        for details, category, content, due in finder.find(sentence, at)
    )
    return list(islice(found, MOST_FINDINGS))


def complete(findings: Sequence[Finding], embed: Embed) -> list[Finding]:
    """Refine each finding, and give it its vector."""
    finders = _finders()
    refined = [found for finding in findings if (found := finders[finding.kind].refine(finding, embed))]
    if not refined:
        return []
    vectors = embed([gist(finding) for finding in refined]).astype("<f2")
    return [replace(finding, vector=row.tobytes()) for finding, row in zip(refined, vectors, strict=True)]


def _finders() -> dict[str, NoteFinder]:
    return {name: _finder_in(kind.finder) for name, kind in KINDS.items() if kind.finder}


@cache
def _finder_in(module: str) -> NoteFinder:
    finder: NoteFinder = import_module(f"{__name__}.{module}").FINDER
    return finder


def sentences(doc: "Doc", wanted: Callable[[str], object] = worth_parsing) -> Iterator[Sentence]:
    """Those of the user's own that are `wanted`: by default, that have some finder's cue."""
    # Punctuation decides, since the parser also breaks sentences between a frame and the clause it governs.
    matches = re.finditer(_SENTENCE, own_words(doc.text))
    return _read(doc, (one for one in matches if len(one[0]) <= LONGEST_SENTENCE and wanted(one[0])))


def neighbours(sentence: Sentence) -> tuple[list[Sentence], list[Sentence]]:
    """The few sentences before this one and after it, with a cue or without."""
    doc, start = sentence.tokens[0].doc, sentence.tokens[0].idx
    matches = [match for match in re.finditer(_SENTENCE, own_words(doc.text)) if match[0].strip()]
    before = [match for match in matches if match.end() <= start][-NEIGHBOURS:]
    after = [match for match in matches if match.start() > start][:NEIGHBOURS]
    return list(_read(doc, before)), list(_read(doc, after))


def _read(doc: "Doc", matches: Iterable[re.Match[str]]) -> Iterator[Sentence]:
    for match in matches:
        span = doc.char_span(*match.span(), alignment_mode="expand")
        if span is not None and len(match[0]) <= LONGEST_SENTENCE:
            yield Sentence(span, own=match[0], offset=match.start())

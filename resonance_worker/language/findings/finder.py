"""Picking out the sentences that may hold a finding, and reading them."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

from resonance_worker.language.findings.gate import worth_parsing
from resonance_worker.language.findings.preferences import preferences
from resonance_worker.language.findings.profile import profile
from resonance_worker.language.findings.reminders import reminders
from resonance_worker.language.findings.sentence import Sentence, own_words
from resonance_worker.rules.note_kinds import wording
from resonance_worker.rules.records import Finding

if TYPE_CHECKING:
    from spacy.tokens import Doc

MOST_SENTENCES = 100
MOST_FINDINGS = 50
LONGEST_SENTENCE = 600

_ABBREVIATION = r"(?<=\b[A-HJ-Z])\.|(?<=\b(?:Dr|Mr|Ms|St))\.|(?<=\bMrs)\.|(?<=[ap]\.m)\.(?! [A-Z])|\.(?=\w)"
_SENTENCE = rf"(?:[^.!?\n]|{_ABBREVIATION}|\.\.\.(?= [a-z]))+[.!?]*"


def find(doc: "Doc", *, message: int, at: int) -> list[Finding]:
    """The findings in a user's message, in order. `at` is when it was said."""
    text = doc.text
    if doc.lang_ != "en" or not worth_parsing(text):
        return []
    found: list[Finding] = []
    for sentence in islice(_sentences(doc, text), MOST_SENTENCES):
        found += [_worded(message, "preference", None, details) for details in preferences(sentence)]
        found += [_worded(message, "profile", field, details) for field, details in profile(sentence)]
        found += [
            Finding(message, "reminder", task, None, details) for task, details in reminders(sentence, at)
        ]
    return found[:MOST_FINDINGS]


def _sentences(doc: "Doc", text: str) -> Iterator[Sentence]:
    # Punctuation decides, since the parser also breaks sentences between a frame and the clause it governs.
    for match in re.finditer(_SENTENCE, own_words(text)):
        if len(match[0]) <= LONGEST_SENTENCE and worth_parsing(match[0]):
            span = doc.char_span(*match.span(), alignment_mode="expand")
            if span is not None:
                yield Sentence(span, own=match[0], offset=match.start())


def _worded(message: int, kind: str, category: str | None, details: dict[str, str]) -> Finding:
    return Finding(message, kind, wording(kind, category, details) or "", category, details)

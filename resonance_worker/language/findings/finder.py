"""Picking out the sentences that may hold a finding, and reading them."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

from resonance_worker.language.findings.preferences import preferences
from resonance_worker.language.findings.profile import profile
from resonance_worker.language.findings.reminders import reminders
from resonance_worker.language.findings.sentence import Sentence
from resonance_worker.language.findings.voice import own_words
from resonance_worker.memory.note_claims import wording
from resonance_worker.memory.records import Finding

if TYPE_CHECKING:
    from spacy.tokens import Doc

MOST_SENTENCES = 100
MOST_FINDINGS = 50
LONGEST_SENTENCE = 600

_CUE = (
    r"(?i)\b(?:(?:like|love|hate|adore|dislike)d?|enjoy(?:ed)?|detest|despise|loathe|prefer(?:red)?|stand|bear|fan|into"
    r"|fond|keen|obsessed|(?:crazy|mad|passionate) about|sick of|care for|enough of|favou?rite"
    r"|name|call me|go by|liv(?:e|ing)|based|moved|relocated|work(?:ing)?|job|allerg(?:y|ies|ic)|intolerant"
    r"|speak|birthday|turned|i['’]?m|i am|come from|remind(?:er)?|forget)\b"
)
_SPEAKER = r"(?i)\b(?:i|im|ive|me|my|we|reminder)\b"
_SENTENCE = r"(?:[^.!?\n]|(?<=\b[A-Z])\.|(?<=\b(?:Dr|Mr|Ms|St))\.|(?<=[ap]\.m)\.(?! [A-Z])|(?<=\bMrs)\.|\.(?=\w))+[.!?]*"


def worth_parsing(text: str) -> bool:
    """False for text that cannot hold a finding."""
    return bool(re.search(_SPEAKER, text) and re.search(_CUE, text))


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

"""spaCy's tokens as whole words, such as "scikit-learn" and "C#", and which are concepts in any language."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from spacy.tokens import Doc, Token

from resonance_worker.language.concepts.english_words import TECHNICAL_NAMES
from resonance_worker.language.concepts.glossary import Term

MAX_LENGTH = 40

_WHOLE = re.compile(r"(?<!\w)(?:[^\W_]++(?:-[^\W_]++)+|[A-Za-z]#(?!\w)|\w++\.J[Ss]\b)")
_SENTENCE_END = frozenset(".!?…。！？")
_PLAIN = re.compile(r"[^\W\d_][^\W_]*(?:[-_'&][^\W_]+)*(?:\+\+|#|\.(?:js|net|cpp))?|[a-z-]+\d+\.\d+[a-z]?")
_OPAQUE = re.compile(r"v\d[\d.]*|[^\W\d]\d|(?=.*\d)[\da-f-]{12,}|.*(?:\d+[a-z]+){3}.*")
_VOWEL_SIGNS = re.compile("[\u0900-\u0dff\u0e31-\u0e4e]")


@dataclass(slots=True)
class Word:
    """`token` is the word's last, and gives its tag. `term` is its concept, if a glossary has it.

    `language` is set if that is not the pipeline's, whose tag then means nothing.
    """

    text: str
    lower: str
    token: Token
    start: int
    term: str | None = None
    language: str | None = None


class NamedConcept(NamedTuple):
    concept: str
    words: list[Word]
    is_name: bool


def sentences(doc: Doc, text: str, terms: Iterable[Term]) -> Iterator[list[Word]]:
    """The words of each sentence of `doc`, which was made of `text`.

    A line ends a sentence too, and an empty sentence stands between paragraphs.
    """
    sentence: list[Word] = []
    for word in _words(doc, text, terms):
        if word.text[0] != "\n" and not _SENTENCE_END.issuperset(word.text):
            sentence.append(word)
        elif sentence:
            yield sentence
            sentence = []
        if word.text.startswith("\n\n"):
            yield []
    if sentence:
        yield sentence


def could_be_concept(lower: str) -> bool:
    """Not a number, a symbol, a single letter, a file name or a hash."""
    if lower.isalpha():
        return len(lower) <= MAX_LENGTH and (len(lower) > 1 or lower >= "\u3400")
    plain = len(lower) <= MAX_LENGTH and _PLAIN.fullmatch(_VOWEL_SIGNS.sub("x", lower))
    return bool(plain) and not _OPAQUE.fullmatch(lower)


def _words(doc: Doc, text: str, terms: Iterable[Term]) -> Iterator[Word]:
    wholes = {whole.start(): whole.end() for whole in _WHOLE.finditer(text)}
    waiting = sorted(terms, reverse=True)
    tokens = iter(doc)
    for token in tokens:
        start, end, concept = token.idx, token.idx + len(token), None
        # A term need not start with a token: the tokenizer leaves "dev/k8s" and Chinese clauses whole.
        while waiting and waiting[-1].start < end:
            if concept:
                yield Word(concept, concept, token, start, concept)
            _, term_end, concept = waiting.pop()
            end = max(end, term_end)
        if concept is None and start in wholes:
            end = max(end, wholes[start])
        last = token
        while last.idx + len(last) < end:
            last = next(tokens)
        written = text[start : last.idx + len(last)]
        yield Word(written, written.lower(), last, start, concept)


class AnyLanguage:
    """With a tagger, the lemmas of nouns are concepts. Without one, every word but the stop words is."""

    def __init__(self, stop_words: frozenset[str]) -> None:
        self._stop_words = stop_words

    def concepts(self, sentence: list[Word]) -> Iterator[NamedConcept]:
        for word in sentence:
            if word.term or word.lower in TECHNICAL_NAMES:
                yield NamedConcept(word.term or word.lower, [word], True)
            elif _may_be_noun(word) and could_be_concept(word.lower) and not self.is_filler(word.lower):
                yield NamedConcept(self.lemma(word), [word], word.token.pos_ == "PROPN")

    def lemma(self, word: Word) -> str:
        lemma = word.token.lemma_.lower()
        return lemma if word.lower.isalpha() and word.token.pos_ == "NOUN" and lemma.isalpha() else word.lower

    def forms(self, lower: str) -> list[str]:
        return []

    def could_be_noun(self, lower: str) -> bool:
        return True

    def is_filler(self, lower: str) -> bool:
        return lower in self._stop_words


def _may_be_noun(word: Word) -> bool:
    return word.token.pos_ in ("NOUN", "PROPN", "") or any(map(str.isdigit, word.lower))

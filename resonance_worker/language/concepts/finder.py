"""Finding the concepts of messages with one pipeline and one lexicon."""

import unicodedata
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from spacy.tokens import Doc

from resonance_worker.language.concepts.any_language import AnyLanguage
from resonance_worker.language.concepts.english import English
from resonance_worker.language.concepts.english_words import GENERAL
from resonance_worker.language.concepts.entities import join_entities
from resonance_worker.language.concepts.glossary import Glossary
from resonance_worker.language.concepts.pipeline import Pipeline
from resonance_worker.language.concepts.prose import MAX_LINE, prose_lines
from resonance_worker.language.concepts.words import Found, Word, sentences
from resonance_worker.rules.pairing import Mention, Specificity, Turn


class Budget(NamedTuple):
    """How many characters of a message's prose are tagged: from its start, and from the rest."""

    opening: int
    later: int


USER_BUDGET = Budget(8000, 8000)
ANSWER_BUDGET = Budget(1500, 1500)


class Finder:
    def __init__(self, pipeline: Pipeline, glossary: Glossary) -> None:
        self.pipeline = pipeline
        self.glossary = glossary
        dictionary, stop_words = pipeline.dictionary, pipeline.stop_words
        self.grammar = English(dictionary, stop_words) if dictionary else AnyLanguage(stop_words)

    def chunks(self, text: str, budget: Budget, cues: Collection[str] = ()) -> list[str]:
        """The prose to be tagged. Past the opening, that is the lines with a cue, or with no cues the end."""
        lines = prose_lines(_normalised(text), is_term=self.glossary.holds)
        opening = _take(lines, budget.opening)
        if cues:
            later = _take((line for line in lines if _holds_any(line.lower(), cues)), budget.later)
        else:
            later = _take(reversed(list(lines)), budget.later)[::-1]
        return list(packed(opening + later))

    def turn(self, text: str) -> Turn:
        return Turn(True, self.mentions(self.pipeline.tag(self.chunks(text, USER_BUDGET))))

    def mentions(self, docs: Iterable[Doc]) -> list[Mention]:
        """The mentions in the chunks of one message."""
        numbered = enumerate(sentence for doc in docs for sentence in self.sentences(doc))
        return [
            Mention(found.concept, number, _specificity(found))
            for number, sentence in numbered
            if sentence
            for found in self.concepts(sentence)
        ]

    def sentences(self, doc: Doc) -> Iterator[list[Word]]:
        text = doc.text
        for sentence in sentences(doc, text, self.glossary.find(text)):
            yield join_entities(sentence, self.pipeline)

    def concepts(self, sentence: list[Word]) -> Iterator[Found]:
        for found in self.grammar.concepts(sentence):
            if concept := self.glossary.resolve(found.concept):
                yield found._replace(concept=concept)


def packed(lines: Iterable[str]) -> Iterator[str]:
    """Whole lines, joined into texts of a size that spaCy takes in little memory."""
    chunk = ""
    for line in lines:
        if chunk and len(chunk) + len(line) > MAX_LINE:
            yield chunk
            chunk = ""
        chunk = f"{chunk}\n{line}" if chunk else line
    if chunk:
        yield chunk


def _normalised(text: str) -> str:
    return text if text.isascii() else unicodedata.normalize("NFKC", text).replace("’", "'").replace("‐", "-")


def _take(lines: Iterator[str], characters: int) -> list[str]:
    taken = []
    while characters > 0 and (line := next(lines, None)) is not None:
        taken.append(line)
        characters -= len(line) + 1
    return taken


def _holds_any(text: str, cues: Collection[str]) -> bool:
    return any(cue in text for cue in cues)


def _specificity(found: Found) -> Specificity:
    if found.concept in GENERAL:
        return Specificity.GENERAL
    return Specificity.NAME if found.is_name or len(found.words) > 1 else Specificity.NOUN

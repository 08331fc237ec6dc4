"""Finding where a message mentions concepts, with one spaCy pipeline and one lexicon."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import NamedTuple

from spacy.tokens import Doc

from resonance_worker.language.concepts.english import English
from resonance_worker.language.concepts.english_words import FILLERS, GENERAL, TECHNICAL_NAMES
from resonance_worker.language.concepts.glossary import Glossary, concept_name
from resonance_worker.language.concepts.other_languages import mark_language, untagged_concepts
from resonance_worker.language.concepts.pipeline import Pipeline
from resonance_worker.language.concepts.prose import MAX_LINE, prose_lines
from resonance_worker.language.concepts.words import MAX_LENGTH, AnyLanguage, NamedConcept, Word, sentences
from resonance_worker.language.foreign import has_few_english_words, language_of
from resonance_worker.rules.pairing import Mention, MessageMentions, Specificity


class Budget(NamedTuple):
    """How many characters of a message's prose are tagged: from its start, and from the rest."""

    opening: int
    later: int


USER_BUDGET = Budget(8000, 8000)
ANSWER_BUDGET = Budget(1500, 1500)

CONTEXT_TOKENS = 4

_CONNECTORS = frozenset(("of", "the", "de", "da", "del", "la", "van", "von", "for", "on", "in"))
_SHAPE = re.compile(r"C(?:c{0,2}C){1,5}")
"""Over one letter a word: C for a capitalised word, c for a connector."""


class MentionFinder:
    """If the embedder `is_multilingual`, an English pipeline leaves other languages to their stop words."""

    def __init__(
        self, pipeline: Pipeline, glossary: Glossary, is_multilingual: Callable[[], bool] | None = None
    ) -> None:
        self._is_multilingual = is_multilingual
        self.pipeline = pipeline
        self.glossary = glossary
        dictionary, stop_words = pipeline.dictionary, pipeline.stop_words
        self.grammar = English(dictionary, stop_words) if dictionary else AnyLanguage(stop_words)

    def is_other_language(self, text: str) -> bool:
        """With an English embedder most text is English, so a foreign name or greeting is not enough."""
        if language_of(text) in (None, "en"):
            return False
        dictionary = self.pipeline.dictionary
        if dictionary and has_few_english_words(text, dictionary.knows):
            return True
        return bool(self._is_multilingual and self._is_multilingual())

    def chunks(self, text: str, budget: Budget, cues: Collection[str] = ()) -> list[str]:
        """The prose to be tagged. Past the opening, that is the lines with a cue, or with no cues the end."""
        lines = prose_lines(_normalised(text), is_term=self.glossary.holds)
        opening = _take(lines, budget.opening)
        if cues:
            later = _take((line for line in lines if _holds_any(line.lower(), cues)), budget.later)
        else:
            later = _take(reversed(list(lines)), budget.later)[::-1]
        return list(packed(opening + later))

    def read(self, text: str) -> MessageMentions:
        return MessageMentions(True, self.mentions(self.pipeline.tag(self.chunks(text, USER_BUDGET))))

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
        found = list(sentences(doc, text, self.glossary.find(text)))
        if self.pipeline.dictionary and self._is_multilingual:
            mark_language(found, text, self._is_multilingual)
        for sentence in found:
            yield sentence if _is_marked(sentence) else join_entities(sentence, self.pipeline)

    def concepts(self, sentence: list[Word]) -> Iterator[NamedConcept]:
        for found in untagged_concepts(sentence) if _is_marked(sentence) else self.grammar.concepts(sentence):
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


def _is_marked(sentence: list[Word]) -> bool:
    return bool(sentence and sentence[0].language)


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


def _specificity(found: NamedConcept) -> Specificity:
    if found.concept in GENERAL:
        return Specificity.GENERAL
    return Specificity.NAME if found.is_name or len(found.words) > 1 else Specificity.NOUN


def join_entities(sentence: list[Word], pipeline: Pipeline) -> list[Word]:
    """The sentence, with a name that tags alone would cut or singularise as one word: "Bank of England"."""
    shape = "".join(map(_letter, sentence))
    for match in reversed(list(_SHAPE.finditer(shape))):
        start, end = match.span()
        if _is_doubtful(sentence, start, end) or not pipeline.staged:
            sentence[start:end] = _joined(sentence[start:end], pipeline)
    return sentence


def _letter(word: Word) -> str:
    if word.term or word.lower in TECHNICAL_NAMES or not word.text.isalpha():
        return " "
    if word.lower in _CONNECTORS:
        return "c"
    return "C" if word.text[0].isupper() and len(word.text) > 1 else " "


def _is_doubtful(sentence: list[Word], start: int, end: int) -> bool:
    """Whether the recogniser could change anything. It takes most headings for names, so it is not asked."""
    words, rest = sentence[start:end], sentence[end:]
    if start == 0 and (not rest or rest[0].text in (":", "-", "–", "—", "(")):
        return False
    if start == 0 and len(words) == 2 and not words[0].token.tag_.startswith(("NN", "JJ")):
        return False
    return words[-1].lower.endswith("s") or any(
        word.token.tag_ != "NNP" or word.lower in FILLERS for word in words
    )


def _joined(words: list[Word], pipeline: Pipeline) -> Iterator[Word]:
    first, last = words[0].token, words[-1].token
    done = 0
    for start, end in pipeline.entities(
        first.doc, max(0, first.i - CONTEXT_TOKENS), last.i + 1 + CONTEXT_TOKENS
    ):
        inside = [i for i, word in enumerate(words) if start <= word.start < end and _letter(word) == "C"]
        if len(inside) > 1 and end - start <= 2 * MAX_LENGTH:
            name = words[inside[0] : inside[-1] + 1]
            text = " ".join(word.text for word in name)
            yield from words[done : inside[0]]
            yield Word(text, text.lower(), name[-1].token, name[0].start, concept_name(text))
            done = inside[-1] + 1
    yield from words[done:]

"""The concepts of sentences that the English tagger cannot read: every word but the stop words."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from resonance_worker.language.concepts.english_words import TECHNICAL_NAMES
from resonance_worker.language.concepts.words import NamedConcept, Word, could_be_concept
from resonance_worker.language.foreign import language_of
from resonance_worker.language.stop_words import japanese_words, stop_words


def mark_language(sentences: list[list[Word]], text: str, is_wanted: Callable[[], bool]) -> None:
    """A sentence that gives no sign of its own is in the language of the whole text."""
    usual = language_of(text)
    for sentence in filter(None, sentences):
        own = language_of(text[sentence[0].start : sentence[-1].start + len(sentence[-1].text)]) or usual
        if own not in (None, "en") and is_wanted():
            for word in sentence:
                word.language = own


def untagged_concepts(sentence: list[Word]) -> Iterator[NamedConcept]:
    for word in sentence:
        if word.term or word.lower in TECHNICAL_NAMES:
            yield NamedConcept(word.term or word.lower, [word], True)
            continue
        for part in _parts(word):
            if could_be_concept(part.lower) and part.lower not in stop_words(str(word.language)):
                yield NamedConcept(part.lower, [part], False)


def _parts(word: Word) -> list[Word]:
    """The English tokenizer leaves a Japanese clause whole, and a French article on its noun."""
    if word.language == "ja":
        found = [(part[0], part.start()) for part in japanese_words(word.text)]
    else:
        elided = word.text.rfind("'") + 1 if word.language in ("fr", "it") else 0
        found = [(word.text[elided:], elided)]
    return [replace(word, text=text, lower=text.lower(), start=word.start + at) for text, at in found if text]

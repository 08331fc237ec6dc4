"""The concepts of a sentence in any language, from whatever its pipeline provides."""

from collections.abc import Iterator

from resonance_worker.language.concepts.english_words import TECHNICAL_NAMES
from resonance_worker.language.concepts.words import Found, Word, could_be_concept


class AnyLanguage:
    """With a tagger, the lemmas of nouns are concepts. Without one, every word but the stop words is."""

    def __init__(self, stop_words: frozenset[str]) -> None:
        self._stop_words = stop_words

    def concepts(self, sentence: list[Word]) -> Iterator[Found]:
        for word in sentence:
            if word.term or word.lower in TECHNICAL_NAMES:
                yield Found(word.term or word.lower, [word], True)
            elif _may_be_noun(word) and could_be_concept(word.lower) and not self.is_filler(word.lower):
                yield Found(self.lemma(word), [word], word.token.pos_ == "PROPN")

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

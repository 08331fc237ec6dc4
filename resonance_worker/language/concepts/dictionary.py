"""English words and their singulars, from the tables of spaCy's lemmatiser.

spaCy's own lemma depends on the tag, so one word would be stored under several names. These do not.
"""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from resonance_worker.language.concepts.english_words import IRREGULAR_PLURALS, NOT_PLURAL, TECHNICAL_NAMES

_PARTS = ("noun", "verb", "adj", "adv")
_SINGULAR_ENDINGS = ("ss", "us", "is", "ics")
_PLURAL_ENDINGS = (("ies", "y"), ("sses", "ss"), ("xes", "x"), ("ches", "ch"), ("shes", "sh"), ("s", ""))


class Dictionary:
    """Every method takes a word in lower case."""

    def __init__(
        self, index: Mapping[str, Any], irregular: Mapping[str, Any], rules: Mapping[str, Any]
    ) -> None:
        self._words = {part: frozenset(index.get(part, ())) for part in _PARTS}
        self._irregular = {part: irregular.get(part, {}) for part in _PARTS}
        self._rules = {part: rules.get(part, ()) for part in _PARTS}
        self.knows = lru_cache(20_000)(self._knows)
        self.singular = lru_cache(20_000)(self._singular)

    def lists_noun(self, word: str) -> bool:
        """Whether the word is a noun in this very form."""
        return word in self._words["noun"]

    def is_noun(self, word: str) -> bool:
        return self.lists_noun(word) or self.lists_noun(self.singular(word))

    def is_adjective(self, word: str) -> bool:
        return word in self._words["adj"] or word in self._words["adv"]

    def is_verb(self, word: str) -> bool:
        return word in self._words["verb"] or any(self._bases(word, "verb"))

    def _knows(self, word: str) -> bool:
        return any(word in self._words[part] or any(self._bases(word, part)) for part in _PARTS)

    def _singular(self, word: str) -> str:
        """The word itself, unless it is the plural of a noun in the dictionary."""
        if word in IRREGULAR_PLURALS:
            return IRREGULAR_PLURALS[word]
        if len(word) < 3 or word in NOT_PLURAL or word in TECHNICAL_NAMES or word.endswith("ss"):
            return word
        regular_plural = word.endswith("s") and not word.endswith(_SINGULAR_ENDINGS) and len(word) > 3
        if self.lists_noun(word) and not regular_plural:
            return word
        return next(self._bases(word, "noun"), word)

    def _bases(self, word: str, part: str) -> Iterator[str]:
        yield from self._irregular[part].get(word, ())
        for ending, replacement in self._rules[part]:
            if (
                word.endswith(ending)
                and (base := word.removesuffix(ending) + replacement) in self._words[part]
            ):
                yield base


def guessed_singular(word: str) -> str:
    """For a word that no dictionary has."""
    if len(word) < 4 or word.endswith(_SINGULAR_ENDINGS):
        return word
    return next((word.removesuffix(end) + base for end, base in _PLURAL_ENDINGS if word.endswith(end)), word)


def guessed_plural(word: str) -> str:
    if word.endswith("y") and word[-2:-1] not in "aeiou":
        return word[:-1] + "ies"
    return word + ("es" if word.endswith(("s", "x", "ch", "sh")) else "s")

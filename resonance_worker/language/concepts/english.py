"""The concepts of a tagged English sentence: its names, and the nouns and compounds of its noun chunks."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from itertools import groupby

from resonance_worker.language.concepts import english_words as lists
from resonance_worker.language.concepts.dictionary import Dictionary, guessed_plural, guessed_singular
from resonance_worker.language.concepts.words import Found, Word, could_be_concept

LONGEST_CHUNK = 4
"""More nouns than this in a row are a list without commas."""

_ACRONYM_PLURAL = re.compile(r"[A-Z]{2,}s")
_INFLECTED = ("ly", "ed", "ing", "ize", "ise", "izes", "ify", "able", "ible", "ous", "ive", "al", "ic", "ish")
_BEYOND_LATIN = "\u0370"
_NOUN_OPENERS = ("a", "an", "the", "my", "your", "our", "their", "his", "with", "of", "about")
_IN_CHUNK = ("NN", "JJ", "CD", "VBN", "VBG", "DT", "PRP", "RB")


class Role(Enum):
    NONE = auto()
    ALONE = auto()
    """A technical name, an identifier, an acronym or a word that is not in the dictionary."""
    PROPER = auto()
    NOUN = auto()
    ADJECTIVE = auto()
    """One that joins the noun after it."""


class English:
    def __init__(self, dictionary: Dictionary, stop_words: frozenset[str]) -> None:
        self._dictionary = dictionary
        # spaCy's stop words include a few nouns.
        self._stop_words = stop_words - {"back", "name", "show", "call", "move", *lists.COMPOUNDING}

    def concepts(self, sentence: list[Word]) -> Iterator[Found]:
        roles = self._roles(sentence)
        runs = groupby(
            zip(roles, sentence, strict=True), lambda it: Role.NOUN if it[0] is Role.ADJECTIVE else it[0]
        )
        for role, members in runs:
            run = list(members)
            if role is Role.NOUN:
                yield from self._chunk(run)
            elif role is Role.PROPER:
                yield from self._proper([word for _, word in run], sentence[0].start)
            elif role is Role.ALONE:
                yield from (Found(word.term or self.lemma(word), [word], True) for _, word in run)

    def forms(self, lower: str) -> list[str]:
        """The other names that a word may be stored under."""
        if not lower.isalpha():
            return []
        singular = (
            self._dictionary.singular(lower) if self._dictionary.knows(lower) else guessed_singular(lower)
        )
        return (
            [singular, lower.removesuffix("s")] if lower.endswith("s") else [singular, guessed_plural(lower)]
        )

    def could_be_noun(self, lower: str) -> bool:
        return self._dictionary.is_noun(lower) or not self._dictionary.knows(lower)

    def lemma(self, word: Word) -> str:
        lower = word.lower
        if lower in lists.TECHNICAL_NAMES or lower in lists.NOT_PLURAL:
            return lower
        if _ACRONYM_PLURAL.fullmatch(word.text):
            return lower[:-1]
        *first, last = lower.split("-")
        if first and all(len(part) > 1 and self._dictionary.knows(part) for part in (*first, last)):
            return "_".join([*first, self._dictionary.singular(last)])
        if self._dictionary.knows(last) or last in lists.IRREGULAR_PLURALS:
            return "-".join([*first, self._dictionary.singular(last)])
        is_plural = word.token.tag_ == "NNS" and word.text[1:].islower() and last.isalpha()
        return guessed_singular(lower) if is_plural else lower

    def is_filler(self, lower: str) -> bool:
        return (
            lower in self._stop_words
            or lower in lists.FILLERS
            or self._dictionary.singular(lower) in lists.FILLERS
        )

    def _roles(self, sentence: list[Word]) -> list[Role]:
        foreign = self._is_foreign(sentence)
        # In a heading or a shout, a capital does not mark a name.
        cased = any(word.text.islower() and word.lower not in self._stop_words for word in sentence)
        before: list[Word | None] = [None, *sentence[:-1]]
        after: list[Word | None] = [*sentence[1:], None]
        return [
            self._role(word, previous, following, cased=cased, foreign=foreign)
            for previous, word, following in zip(before, sentence, after, strict=True)
        ]

    def _role(
        self, word: Word, before: Word | None, after: Word | None, *, cased: bool, foreign: bool
    ) -> Role:
        if word.term or word.lower in lists.TECHNICAL_NAMES:
            return Role.ALONE
        if _is_ambiguous_name(word, before):
            word.term = word.lower
            return Role.ALONE
        if not could_be_concept(word.lower) or word.lower in self._stop_words:
            return Role.NONE
        if self.is_filler(word.lower):
            return Role.NOUN if self._may_compound(word) and not foreign else Role.NONE
        if not word.lower.isalpha():
            return self._role_of_joined(word, after)
        opens = before is None or not before.text[-1].isalnum()
        marked = cased and not opens and word.text[0].isupper()
        if foreign:
            return Role.PROPER if marked else Role.NONE
        if not self._dictionary.knows(word.lower):
            return _role_of_unknown(word)
        if cased and word.text[:2].isupper() and word.token.tag_.startswith("NN"):
            return Role.ALONE
        return self._role_of_known(word, before, after, marked=marked)

    def _role_of_known(self, word: Word, before: Word | None, after: Word | None, *, marked: bool) -> Role:
        tag = word.token.tag_
        if word.lower in lists.CLASSIFYING and after and after.token.tag_ in ("NN", "NNS"):
            return Role.ADJECTIVE
        if tag.startswith("NNP") and word.text[0].isupper():
            return Role.PROPER
        if tag.startswith("NN"):
            if marked:
                return Role.PROPER
            is_noun = self._dictionary.is_noun(word.lower) or word.lower.endswith("ing")
            return Role.NOUN if is_noun or not self._dictionary.is_adjective(word.lower) else Role.NONE
        if word.lower in lists.CLASSIFYING and after and after.token.tag_.startswith("NN"):
            return Role.ADJECTIVE
        return Role.NOUN if self._is_mistagged_noun(word, before, after) else Role.NONE

    def _is_mistagged_noun(self, word: Word, before: Word | None, after: Word | None) -> bool:
        """A word that the dictionary lists as a noun, where only a noun can stand."""
        tag = word.token.tag_
        if not self._dictionary.is_noun(word.lower):
            return False
        if not self._dictionary.is_adjective(word.lower) and not self._dictionary.is_verb(word.lower):
            return tag not in ("CD", "UH", "MD")
        if tag == "JJ" and not self._dictionary.is_adjective(word.lower):
            return True
        if before is None:
            return after is not None and after.token.tag_ in ("VBZ", "VBP", "VBD", "MD")
        if after and after.token.tag_.startswith(_IN_CHUNK):
            return False
        if tag == "VBG":
            return before.lower in lists.BEFORE_ACTIVITY
        if tag == "JJ" and after and after.token.tag_ in (",", "CC"):
            return False
        return tag in ("VB", "VBP", "JJ") and before.lower in _NOUN_OPENERS

    def _role_of_joined(self, word: Word, after: Word | None) -> Role:
        """Of "LH401", "node.js", "self-care" and "long-term", only the last is no concept."""
        if not word.lower.replace("-", "").replace("'", "").isalpha():
            return Role.ALONE
        describes = after is not None and after.token.tag_.startswith(("NN", "JJ"))
        if word.token.tag_.startswith("NNP") and word.text.istitle() and not describes:
            return Role.PROPER
        return Role.ALONE if word.token.tag_.startswith("NN") and not describes else Role.NONE

    def _may_compound(self, word: Word) -> bool:
        return word.token.tag_.startswith("NN") and self._dictionary.singular(word.lower) in lists.COMPOUNDING

    def _is_foreign(self, sentence: list[Word]) -> bool:
        plain = [word.lower for word in sentence if word.lower.isalpha() and not word.text.istitle()]
        signs = sum(not lower.isascii() or lower in lists.FOREIGN_FUNCTION_WORDS for lower in plain)
        if len(plain) < 3 and any(lower < _BEYOND_LATIN for lower in plain):
            return False
        return signs > sum(len(lower) > 1 and lower in self._stop_words for lower in plain)

    def _chunk(self, run: list[tuple[Role, Word]]) -> Iterator[Found]:
        """Nouns join in twos from the left, as English mostly brackets them: (customer dashboard) project."""
        index = 0
        while index < len(run):
            role, word = run[index]
            if len(run) <= LONGEST_CHUNK and index + 1 < len(run) and self._joins(word, *run[index + 1]):
                head = run[index + 1][1]
                yield Found(f"{word.lower}_{self.lemma(head)}", [word, head], False)
                index += 1
            elif role is Role.NOUN and not self.is_filler(word.lower):
                yield Found(self.lemma(word), [word], False)
            index += 1

    def _joins(self, word: Word, head_role: Role, head: Word) -> bool:
        is_plural = self._dictionary.singular(word.lower) != word.lower
        if head_role is not Role.NOUN or (is_plural and word.lower not in lists.PLURAL_MODIFIERS):
            return False
        return not (self.is_filler(word.lower) and self.is_filler(head.lower))

    def _proper(self, words: list[Word], sentence_start: int) -> Iterator[Found]:
        if len(words) > LONGEST_CHUNK:
            yield from (Found(self.lemma(word), [word], True) for word in words)
            return
        *first, last = words
        is_name = last.token.tag_ == "NNP" and self._dictionary.lists_noun(last.lower)
        # A plural that the writer capitalised within a sentence is part of the name: "Star Wars".
        is_name |= bool(first) and words[0].start > sentence_start
        names = [word.lower for word in first] + [last.lower if is_name else self.lemma(last)]
        yield Found("_".join(names), words, True)


def _is_ambiguous_name(word: Word, before: Word | None) -> bool:
    if word.lower not in lists.AMBIGUOUS_NAMES or before is None:
        return False
    if word.text[0].isupper():
        return before.lower in lists.BEFORE_NAME or (len(word.text) > 2 and before.text.islower())
    return (
        len(word.text) > 2 and not word.lower.endswith("s") and before.lower in ("in", "with", "using", "use")
    )


def _role_of_unknown(word: Word) -> Role:
    tag = word.token.tag_
    if not tag.startswith("NN") and (
        word.lower.endswith(_INFLECTED) or tag in ("UH", "CD", "IN", "CC", "MD")
    ):
        return Role.NONE
    return Role.PROPER if word.text.istitle() else Role.ALONE

"""What each word of an English sentence can be in a concept.

The tag decides, and the dictionary overrules it where a small tagger is often wrong: at the edges of short
sentences, and on words that it has never seen.
"""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from resonance_worker.language.concepts import english_words as lists
from resonance_worker.language.concepts.activities import Gerunds
from resonance_worker.language.concepts.english_words import Dictionary
from resonance_worker.language.concepts.words import Word, could_be_concept

_BEYOND_LATIN = "\u0370"
_INFLECTED = ("ly", "ed", "ing", "ize", "ise", "izes", "ify", "able", "ible", "ous", "ive", "al", "ic", "ish")
_CLOSED_TAGS = ("UH", "CD", "IN", "CC", "MD")
_CHUNK_TAGS = ("NN", "JJ", "CD", "VBN", "VBG", "DT", "PRP", "RB")
_FINITE_TAGS = ("VBZ", "VBP", "VBD", "MD")


class Role(Enum):
    NONE = auto()
    ALONE = auto()
    """A technical name, an identifier, an acronym or a word that is not in the dictionary."""
    PROPER = auto()
    NOUN = auto()
    ADJECTIVE = auto()
    """One that joins the noun after it."""
    ACTIVITY = auto()
    """A word in -ing that stands as a noun, though it is not tagged as one. It joins no other."""


class _Place(NamedTuple):
    """A word among its neighbours. At either end of the sentence, the neighbour's fields are empty."""

    word: Word
    tag: str
    before: str
    tag_after: str
    cased: bool
    """False in a heading or a shout, where a capital says nothing."""

    @property
    def marked(self) -> bool:
        """Whether the writer capitalised it for being a name."""
        return self.cased and self.before[-1:].isalnum() and self.word.text[0].isupper()


class Roles:
    def __init__(self, dictionary: Dictionary, stop_words: frozenset[str]) -> None:
        self._dictionary = dictionary
        self._stop_words = stop_words - lists.NOT_STOP_WORDS - lists.COMPOUNDING

    def of(self, sentence: Sequence[Word]) -> list[Role]:
        foreign = self._is_foreign(sentence)
        cased = any(word.text.islower() and word.lower not in self._stop_words for word in sentence)
        tags = [word.token.tag_ for word in sentence]
        rows = zip(sentence, tags, ["", *(word.lower for word in sentence)], [*tags[1:], ""], strict=False)
        roles = [self._role(_Place(*row, cased), foreign=foreign) for row in rows]
        if not foreign:
            self._settle_activities(sentence, tags, roles)
        return [
            Role.PROPER if self._extends_name(sentence, roles, i) else role for i, role in enumerate(roles)
        ]

    def is_filler(self, lower: str) -> bool:
        return lower in self._stop_words or not lists.FILLERS.isdisjoint(
            (lower, self._dictionary.singular(lower))
        )

    def _settle_activities(self, sentence: Sequence[Word], tags: list[str], roles: list[Role]) -> None:
        gerunds = Gerunds(sentence, tags)
        for index, word in enumerate(sentence):
            if not word.lower.endswith("ing") or not self._could_be_gerund(word.lower, tags[index]):
                continue
            if roles[index] is Role.NONE:
                if gerunds.is_activity(index, tagged_as_noun=False) and not self.is_filler(word.lower):
                    roles[index] = Role.ACTIVITY
            elif not gerunds.is_activity(index, tagged_as_noun=True) and roles[index] is Role.NOUN:
                roles[index] = Role.NONE

    def _could_be_gerund(self, lower: str, tag: str) -> bool:
        # "bring" and "swing" have no vowel before their ending.
        if not lower.isalpha() or not could_be_concept(lower) or set("aeiouy").isdisjoint(lower[:-3]):
            return False
        if not tag.startswith(("VBG", "NN")) and self._dictionary.is_adjective(lower):
            return False
        return self._dictionary.is_verb(lower) or not self._dictionary.knows(lower)

    def _role(self, place: _Place, *, foreign: bool) -> Role:
        lower = place.word.lower
        if place.word.term or lower in lists.TECHNICAL_NAMES or _is_ambiguous_name(place):
            return Role.ALONE
        if lower in self._stop_words or not could_be_concept(lower):
            return Role.NONE
        if self.is_filler(lower):
            may_join = place.tag.startswith("NN") and self._dictionary.singular(lower) in lists.COMPOUNDING
            return Role.NOUN if may_join and not foreign else Role.NONE
        if not lower.isalpha():
            return _role_of_joined(place)
        if foreign:
            return Role.PROPER if place.marked else Role.NONE
        return self._role_of_known(place) if self._dictionary.knows(lower) else _role_of_unknown(place)

    def _role_of_known(self, place: _Place) -> Role:
        word = place.word
        if word.lower in lists.CLASSIFYING and place.tag_after.startswith("NN"):
            return Role.ADJECTIVE
        if not place.tag.startswith("NN"):
            return Role.NOUN if self._is_mistagged_noun(place) else Role.NONE
        if not place.before and self._dictionary.is_verb(word.lower) and not self._could_name(word.lower):
            return Role.NONE  # "Describe Tarn" is no name, though the tagger takes it for one.
        if place.cased and word.text[:2].isupper():
            return Role.ALONE
        if place.marked or (place.tag.startswith("NNP") and word.text[0].isupper()):
            return Role.PROPER
        is_noun = self._could_name(word.lower)
        return Role.NOUN if is_noun or not self._dictionary.is_adjective(word.lower) else Role.NONE

    def _could_name(self, lower: str) -> bool:
        return self._dictionary.is_noun(lower) or lower.endswith("ing")

    def _is_mistagged_noun(self, place: _Place) -> bool:
        """A noun of the dictionary that cannot be what its tag says, or stands where only a noun can."""
        lower = place.word.lower
        if place.tag == "VBG" or place.tag in _CLOSED_TAGS or not self._dictionary.is_noun(lower):
            return False
        could_be = self._dictionary.is_verb if place.tag.startswith("VB") else self._dictionary.is_adjective
        return not could_be(lower) or _only_noun_fits(place)

    def _extends_name(self, sentence: Sequence[Word], roles: list[Role], index: int) -> bool:
        """Of "Mental Health", the tagger may take either word alone for a name."""
        if roles[index] not in (Role.NOUN, Role.ADJECTIVE) or not sentence[index].text[0].isupper():
            return False
        beside = (i for i in (index - 1, index + 1) if 0 <= i < len(roles) and roles[i] is Role.PROPER)
        return any(self._dictionary.knows(sentence[i].lower) for i in beside)

    def _is_foreign(self, sentence: Sequence[Word]) -> bool:
        plain = [word.lower for word in sentence if word.lower.isalpha() and not word.text.istitle()]
        if len(plain) < 3 and any(lower < _BEYOND_LATIN for lower in plain):
            return False
        signs = sum(not lower.isascii() or lower in lists.FOREIGN_FUNCTION_WORDS for lower in plain)
        return signs > sum(len(lower) > 1 and lower in self._stop_words for lower in plain)


def _only_noun_fits(place: _Place) -> bool:
    if not place.before:
        return place.tag_after in _FINITE_TAGS
    if place.tag_after.startswith(_CHUNK_TAGS):
        return False
    if place.tag == "JJ" and place.tag_after in (",", "CC"):
        return False
    return place.tag in ("VB", "VBP", "VBZ", "JJ") and place.before in lists.BEFORE_NOUN


def _is_ambiguous_name(place: _Place) -> bool:
    text = place.word.text
    if place.word.lower not in lists.AMBIGUOUS_NAMES:
        return False
    if text[0].isupper():
        is_label = not place.before and place.tag_after in ("", ":", ",")
        return place.before in lists.BEFORE_NAME or (len(text) > 2 and (place.marked or is_label))
    return len(text) > 2 and not text.endswith("s") and place.before in ("in", "with", "using", "use")


def _role_of_joined(place: _Place) -> Role:
    """Of "LH401", "node.js", "self-care" and "long-term", only the last is no concept."""
    parts = place.word.lower.replace("'", "").split("-")
    names_a_tool = place.tag != "VBN" and not lists.TECHNICAL_NAMES.isdisjoint(parts[:-1])
    if names_a_tool or not all(map(str.isalpha, parts)):
        return Role.ALONE
    if not place.tag.startswith("NN") or place.tag_after.startswith(("NN", "JJ")):
        return Role.PROPER if place.marked and place.word.text.istitle() else Role.NONE
    return Role.PROPER if place.tag.startswith("NNP") and place.word.text.istitle() else Role.ALONE


def _role_of_unknown(place: _Place) -> Role:
    is_other = place.word.lower.endswith(_INFLECTED) or place.tag in _CLOSED_TAGS
    if is_other and not place.tag.startswith("NN") and not place.marked and not _only_noun_fits(place):
        return Role.NONE
    return Role.PROPER if place.word.text.istitle() else Role.ALONE

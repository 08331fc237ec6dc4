"""The concepts of a tagged English sentence: its names, and the nouns and compounds of its noun chunks."""

import re
from collections.abc import Iterator
from itertools import groupby

from resonance_worker.language.concepts import english_words as lists
from resonance_worker.language.concepts.english_words import Dictionary, guessed_plural, guessed_singular
from resonance_worker.language.concepts.roles import Role, Roles
from resonance_worker.language.concepts.words import NamedConcept, Word

LONGEST_CHUNK = 4
"""More nouns than this in a row are a list without commas."""

_ACRONYM_PLURAL = re.compile(r"[A-Z]{2,}s")

Member = tuple[Role, Word]


class English:
    def __init__(self, dictionary: Dictionary, stop_words: frozenset[str]) -> None:
        self._dictionary = dictionary
        self._roles = Roles(dictionary, stop_words)

    def concepts(self, sentence: list[Word]) -> Iterator[NamedConcept]:
        for role, run in groupby(zip(self._roles.of(sentence), sentence, strict=True), _kind_of_run):
            if role is Role.NOUN:
                yield from self._chunk(list(run))
            elif role is Role.PROPER:
                yield from self._name([word for _, word in run], sentence)
            elif role is Role.ALONE:
                yield from (NamedConcept(self._own_name(word), [word], True) for _, word in run)
            elif role is Role.ACTIVITY:
                yield from (NamedConcept(word.lower, [word], False) for _, word in run)

    def lemma(self, word: Word) -> str:
        lower = word.lower
        if lower in lists.TECHNICAL_NAMES or lower in lists.NOT_PLURAL:
            return lower
        if _ACRONYM_PLURAL.fullmatch(word.text):
            return lower[:-1]
        *first, last = parts = lower.split("-")
        if self._dictionary.knows(last) or last in lists.IRREGULAR_PLURALS:
            ordinary = all(len(part) > 1 and self._dictionary.knows(part) for part in parts)
            return ("_" if ordinary else "-").join([*first, self._dictionary.singular(last)])
        is_plural = word.token.tag_ == "NNS" and word.text[1:].islower() and last.isalpha()
        return guessed_singular(lower) if is_plural else lower

    def forms(self, lower: str) -> list[str]:
        """The other names that a word may be stored under."""
        if not lower.isalpha():
            return []
        singular = self._dictionary.singular if self._dictionary.knows(lower) else guessed_singular
        return [singular(lower), lower[:-1] if lower.endswith("s") else guessed_plural(lower)]

    def could_be_noun(self, lower: str) -> bool:
        return self._dictionary.is_noun(lower) or not self._dictionary.knows(lower)

    def is_filler(self, lower: str) -> bool:
        return self._roles.is_filler(lower)

    def _own_name(self, word: Word) -> str:
        as_written = word.lower in lists.AMBIGUOUS_NAMES or (word.text.isupper() and len(word.text) <= 5)
        return word.term or (word.lower if as_written else self.lemma(word))

    def _chunk(self, run: list[Member]) -> Iterator[NamedConcept]:
        """Nouns join in twos from the left, as English mostly brackets them: (customer dashboard) project."""
        may_join = len(run) <= LONGEST_CHUNK
        waiting = run[::-1]
        while waiting:
            role, word = waiting.pop()
            if may_join and waiting and self._joins(word, *waiting[-1]):
                _, head = waiting.pop()
                yield NamedConcept(f"{word.lower}_{self.lemma(head)}", [word, head], False)
            elif role is Role.NOUN and not self.is_filler(word.lower):
                yield NamedConcept(self.lemma(word), [word], False)

    def _joins(self, word: Word, head_role: Role, head: Word) -> bool:
        is_plural = self._dictionary.singular(word.lower) != word.lower
        if head_role is not Role.NOUN or (is_plural and word.lower not in lists.PLURAL_MODIFIERS):
            return False
        return not (self.is_filler(word.lower) and self.is_filler(head.lower))

    def _name(self, words: list[Word], sentence: list[Word]) -> Iterator[NamedConcept]:
        if len(words) > LONGEST_CHUNK:
            yield from (NamedConcept(self.lemma(word), [word], True) for word in words)
            return
        *first, last = words
        # "Wales" and "Star Wars" keep their plural. "Elephants" and a heading's "Unit Tests" do not.
        is_listed = last.token.tag_ == "NNP" and self._dictionary.lists_noun(last.lower)
        is_unknown = not self._dictionary.knows(last.lower)
        as_written = is_listed or (words[0] is not sentence[0] and (first or is_unknown))
        ending = last.lower if as_written else self.lemma(last)
        yield NamedConcept("_".join([*(word.lower for word in first), ending]), words, True)


def _kind_of_run(member: Member) -> Role:
    return Role.NOUN if member[0] is Role.ADJECTIVE else member[0]

"""Terms that are found by their spelling, whatever the tagger thinks, and the user's names for concepts."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from typing import NamedTuple

from resonance_worker.language.concepts.english_words import IDIOMS, PHRASES, TECHNICAL_NAMES, guessed_plural
from resonance_worker.rules.parameters import Lexicon

# Hyphens and underscores count as spaces, so "machine-learning" is "machine learning".
_PIECE = re.compile(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+|[^\s_-]|\n")
_INSIDE_WORD = re.compile(r"(?<=[^\W_])[-_.][^\W_]|(?<=[^\W_][-_.])[^\W_]|(?<=[^\W_])(?:\+\+|#)")

Key = tuple[str, ...]


class Term(NamedTuple):
    start: int
    end: int
    concept: str


def concept_name(phrase: str) -> str:
    return "_".join(unicodedata.normalize("NFKC", phrase).lower().replace("’", "'").split())


class Glossary:
    def __init__(self, lexicon: Lexicon, *, stop_words: Collection[str]) -> None:
        self._aliases = {concept_name(alias): concept_name(name) for alias, name in lexicon.aliases.items()}
        self._stopped = frozenset(map(concept_name, (*IDIOMS, *lexicon.stop_concepts)))
        self._terms: dict[Key, str] = {}
        self._exact: dict[Key, str] = {}
        self._lengths: dict[str, set[int]] = {}
        own = [*lexicon.aliases.values(), *lexicon.protected_terms, *lexicon.aliases]
        stopped_phrases = [phrase for phrase in lexicon.stop_concepts if len(_key(phrase)) > 1]
        for phrase in (*PHRASES, *IDIOMS, *stopped_phrases, *own):
            self._add(phrase, stop_words)

    def holds(self, text: str) -> bool:
        return (
            _key(text.lower()) in self._terms or _key(text) in self._exact or text.lower() in TECHNICAL_NAMES
        )

    def find(self, text: str) -> Iterator[Term]:
        """The terms in `text`, from left to right. Of two that start together, the longer wins."""
        pieces = list(_PIECE.finditer(text))
        taken = 0
        for index, piece in enumerate(pieces):
            lengths = self._lengths.get(piece[0].lower())
            if lengths and piece.start() >= taken and not _INSIDE_WORD.match(text, piece.start()):
                candidates = (pieces[index : index + length] for length in sorted(lengths, reverse=True))
                if term := next(filter(None, (self._term(text, run) for run in candidates)), None):
                    taken = term.end
                    yield term

    def resolve(self, concept: str) -> str | None:
        """The name that a concept is stored under, or None for a stop concept."""
        chain: list[str] = []
        while concept not in chain:
            chain.append(concept)
            concept = self._aliases.get(concept, concept)
        # The chain ends in a loop: of one name, unless aliases point at each other.
        return None if any(map(self._is_stopped, chain)) else min(chain[chain.index(concept) :])

    def _is_stopped(self, concept: str) -> bool:
        return concept in self._stopped or guessed_plural(concept) in self._stopped

    def _add(self, phrase: str, stop_words: Collection[str]) -> None:
        key, concept = _key(phrase.lower()), concept_name(phrase)
        if not key:
            return
        for first in (key[0], guessed_plural(key[0])):
            self._lengths.setdefault(first, set()).add(len(key))
        # In any case but their own, "Go", "IT" and "The Who" would match in most sentences.
        if not phrase.islower() and all(piece in stop_words for piece in key):
            self._exact[_key(phrase)] = concept
            return
        self._terms[key] = concept
        if key[-1].isalpha() and not key[-1].endswith("s") and (len(key[-1]) > 2 or len(key) > 1):
            self._terms.setdefault((*key[:-1], guessed_plural(key[-1])), concept)

    def _term(self, text: str, pieces: list[re.Match[str]]) -> Term | None:
        written = tuple(piece[0] for piece in pieces)
        concept = self._exact.get(written) or self._terms.get(tuple(map(str.lower, written)))
        if concept is None or _INSIDE_WORD.match(text, pieces[-1].end()):
            return None
        return Term(pieces[0].start(), pieces[-1].end(), concept)


def _key(phrase: str) -> Key:
    return tuple(_PIECE.findall(unicodedata.normalize("NFKC", phrase).replace("’", "'")))

"""Names of several words that the tags alone would cut or singularise: "Bank of England", "Star Wars"."""

import re
from collections.abc import Iterator

from resonance_worker.language.concepts.english_words import FILLERS, TECHNICAL_NAMES
from resonance_worker.language.concepts.glossary import concept_name
from resonance_worker.language.concepts.pipeline import Pipeline
from resonance_worker.language.concepts.words import MAX_LENGTH, Word

CONTEXT_TOKENS = 4

_CONNECTORS = frozenset(("of", "the", "de", "da", "del", "la", "van", "von", "for", "on", "in"))
_SHAPE = re.compile(r"C(?:c{0,2}C){1,5}")
"""Over one letter a word: C for a capitalised word, c for a connector."""


def join_entities(sentence: list[Word], pipeline: Pipeline) -> list[Word]:
    """The sentence, with each such name as one word."""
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

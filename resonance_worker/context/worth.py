"""Given that a text holds what a query needs, the chance that each of its sentences does."""

import re
import string
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from resonance_worker.language.sentences import Sentence
from resonance_worker.language.terms import BASE_FORMS, folded, terms
from resonance_worker.recall.excerpts import root
from resonance_worker.recall.features import Features
from resonance_worker.recall.lexical import Floats, Ids
from resonance_worker.recall.model import Model
from resonance_worker.recall.style import style_of

_SPACED = str.maketrans(dict.fromkeys(string.punctuation + "\n\t", " "))
_REQUEST = re.compile(
    r"(?:(?:and|so|but) )?(?:(?:can|could|would) you|please|I['’]m (?:wondering|not sure))", re.I
)
_USUAL_LENGTH = 80


class Text(NamedTuple):
    """`closeness` has one value for each sentence: how its passage compares with the text's best."""

    text: str
    sentences: list[Sentence]
    closeness: list[float]
    is_users: bool


class Wanted(NamedTuple):
    """A query's terms, the share of its weight that each has, and its cues."""

    terms: Sequence[str]
    shares: Floats
    cues: frozenset[str]


def chances(texts: Sequence[Text], wanted: Wanted, model: Model) -> list[list[float]]:
    """For each text, one chance for each sentence."""
    if not texts:
        return []
    flat = iter((1 / (1 + np.exp(-model.log_odds(features(texts, wanted))))).tolist())
    return [[next(flat) for _ in text.sentences] for text in texts]


def features(texts: Sequence[Text], wanted: Wanted) -> Features:
    """One value for each sentence of each text. Every text must have a sentence."""
    sizes = np.array([len(text.sentences) for text in texts])
    starts, owner = np.cumsum(sizes) - sizes, np.repeat(np.arange(len(texts)), sizes)
    place, size = np.arange(len(owner)) - starts[owner], sizes[owner]
    sentences = [sentence for text in texts for sentence in text.sentences]
    said = [text.text[one.start : one.stop] for text in texts for one in text.sentences]
    is_users = np.array([text.is_users for text in texts])[owner]
    return {
        **_by_words(said, wanted, starts, owner),
        **_by_style(said, wanted.cues),
        "passage": np.array([value for text in texts for value in text.closeness]),
        "only": (size == 1) * 1.0,
        "among": np.log(size),
        "first": (place == 0) * 1.0,
        "last": (place == size - 1) * 1.0,
        "users": is_users * 1.0,
        "code": np.array([one.is_code for one in sentences], np.float64),
        "listed": np.array([one.heading is not None for one in sentences], np.float64),
    }


def _by_words(said: list[str], wanted: Wanted, starts: Ids, owner: Ids) -> Features:
    held = holding(said, wanted.terms)
    words = held @ wanted.shares
    # A word that all of a text's sentences have does not tell them apart.
    telling = (held / np.maximum(1, np.add.reduceat(held, starts))[owner]) @ wanted.shares
    same_text = np.diff(owner) == 0
    return {
        "words": words,
        "words_of_best": words / (np.maximum.reduceat(words, starts)[owner] + 0.05),
        "telling_words": telling / (np.maximum.reduceat(telling, starts)[owner] + 0.05),
        "words_before": np.append(0, words[:-1] * same_text),
        "words_after": np.append(words[1:] * same_text, 0),
    }


def holding(said: list[str], wanted: Sequence[str]) -> Floats:
    """By a search for each term's beginning, since stemming every sentence would take longer than recall."""
    plain = [f" {folded(text).casefold().translate(_SPACED)} " for text in said]
    held = np.zeros((len(said), len(wanted)))
    for column, term in enumerate(wanted):
        start = root(term).translate(_SPACED)
        # A term that is not ASCII may be of a script without spaces, and a short one begins too many words.
        begins = start if not term.isascii() else f" {start}" if len(start) > 2 else f" {start} "
        for spelling in (begins, *_irregular_forms().get(term, ())):
            held[:, column] += [spelling in text for text in plain]
    return np.sign(held)


@cache
def _irregular_forms() -> dict[str, list[str]]:
    forms: dict[str, list[str]] = {}
    for form in BASE_FORMS:
        for term in terms(form):
            forms.setdefault(term, []).append(f" {form} ")
    return forms


def _by_style(said: list[str], cues: frozenset[str]) -> Features:
    style = style_of(said)
    names = np.log1p(np.minimum(style.names, 4))
    return {
        "length": np.log(np.array([len(text) for text in said]) / _USUAL_LENGTH + 0.1),
        "asks": style.asks,
        "requests": np.array([bool(_REQUEST.match(text)) for text in said], np.float64),
        "exclaims": np.array([text.endswith("!") for text in said], np.float64),
        "recounts": np.sign(style.recounts),
        "of_speaker": np.sign(style.first_person),
        "of_listener": np.sign(style.second_person),
        "numbers": style.numbers,
        "names": names,
        "times": style.times,
        "amount_asked_for": style.numbers * ("amount" in cues),
        "name_asked_for": names * ("name" in cues),
        "time_asked_for": style.times * ("time" in cues),
    }

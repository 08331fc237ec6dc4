"""What a query that is not in English asks: its words without their grammar, and whose words answer it."""

import re
from dataclasses import replace

from resonance_worker.language.foreign import is_foreign, language_of, without_function_words
from resonance_worker.language.reader import Language
from resonance_worker.language.stop_words import without_stop_words
from resonance_worker.language.terms import terms
from resonance_worker.recall.query import Query
from resonance_worker.settings import DEFAULT_EMBEDDER

_CUES = {
    "es": {
        "self": r"\b(?:yo|mis?|me|soy|estoy|tengo|nos|nuestr[oa]s?|\w{2,}[aei]mos)\b",
        "assistant": r"\b(?!existe|triste|chiste|con\w+)\w{2,}[ai]ste\b|\bhas \w+[aií]do\b",
    },
    "de": {
        "self": r"\b(?:ich|mir|mich|mein\w{0,2}|wir|uns|unser\w{0,2})\b",
        "assistant": r"\b(?:hast|hattest) du\b|\bdu .*\b(?:hast|hattest)\b|\bdein\w{0,2} ",
    },
    "ja": {"self": "私|僕|俺|わたし|うちの|自分", "assistant": "[てで]くれた|あなたが|[てで]もらった"},
}


def in_own_language(query: Query, language: Language, *, for_block: bool) -> Query:
    """Without a multilingual embedder, only a block's keywords lose their function words."""
    code = None if language.embedder_name == DEFAULT_EMBEDDER else language_of(query.topic)
    if code and code != "en" and language.seems_multilingual():
        return _read_as(code, query)
    if for_block and is_foreign(query.topic):
        return replace(query, terms=terms(without_function_words(query.topic)))
    return query


def is_unreadable(text: str, language: Language) -> bool:
    """To an English model all Russian sentences are alike, and so are all German ones."""
    return is_foreign(text) and not language.is_multilingual()


def _read_as(code: str, query: Query) -> Query:
    plain = query.topic.lower()
    telling = without_stop_words(query.topic, code)
    cues = {cue for cue, pattern in _CUES.get(code, {}).items() if re.search(pattern, plain)}
    if "assistant" in cues:
        cues.discard("self")
    if telling.split() == query.topic.split():
        cues.add("bare")
    return replace(query, terms=terms(telling), cues=frozenset(cues))

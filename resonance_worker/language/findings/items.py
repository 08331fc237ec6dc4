"""Which phrases name something that one can have a lasting taste for, and how each is written down."""

import re

from resonance_worker.language.findings.phrases import Phrase
from resonance_worker.language.findings.sentence import Sentence
from resonance_worker.language.findings.voice import HIDDEN

LONGEST = 10

_MODIFIERS = ("amod", "compound", "nmod")

_POINTING = (
    r"(?:it|its|this|that|these|those|them|they|you|your|yours|u|him|his|her|their|me|myself|us|how|what"
    r"|when|where|why|who|which|whatever|there|here|one|ones|both|all|each|either|some|any|none|"
    r"(?:every|any|some|no)thing|(?:every|any)one|such|for|up|in|on|at|by|with|about|is|was|are|am|have|has"
    r"|had|do|does|did|would|will|can) "
)
_IDIOM = (
    r"to (?:think|say|bother|ask|admit|break|tell|interrupt|know|believe|hear|see|disturb|rush|be "
    r"(?:a|the|that))\b"
)
_REFERS_BACK = (
    r"\b(?:you|your|this|these|those|it|them|him|her|ones?|here|there)\b|\bthat $|\b"
    r"(?:idea|suggestion|option)s?\b|\b(?:recommendation|plan|version|step|number) \d"
)
# "The" nearly always points at something in the conversation, as in "I like the template". These do not.
_THE_GENERAL = (
    r"the (?:great )?(?:(?:smell|taste|scent|texture|flavou?r) of|colou?r \w|"
    r"(?:ocean|sea|beach|outdoors|mountains|countryside|woods|forest|desert|rain|snow|sun|heat|cold|dark"
    r"|wind|winter|summer|spring|autumn|fall|gym|dentist|theat(?:re|er)|opera|ballet|cinema|movies|arts"
    r"|blues|piano|guitar|violin|cello|drums|saxophone|ukulele) $)"
)


def items(sentence: Sentence, phrases: list[Phrase], *, lasting: bool = False) -> list[str]:
    """The things named. `lasting` is for wordings, such as "always loved", that are no passing remark."""
    infinitive = bool(phrases) and sentence.forms[phrases[0].places[0]] == "to"
    kept = [phrase for phrase in phrases if _is_a_thing(sentence, phrase, lasting)]
    # What follows a remark on the conversation is part of that remark.
    written = [_written(sentence, phrase, infinitive) for phrase in kept] if kept[:1] == phrases[:1] else []
    return [text for text in written if re.search(r"[^\W\d]", text)]


def _is_a_thing(sentence: Sentence, phrase: Phrase, lasting: bool) -> bool:
    words = "".join(f"{sentence.forms[place]} " for place in phrase.places)
    is_quoted = HIDDEN in words
    if (
        len(phrase.places) > LONGEST
        or re.match(f"{_POINTING}|{_IDIOM}", words)
        or re.search(_REFERS_BACK, words)
    ):
        return False
    if words.startswith("the ") and not (lasting or re.match(_THE_GENERAL, words)):
        rest = [sentence.tokens[place] for place in phrase.places[1:]]
        if is_quoted or not (
            rest
            and rest[0].text[0].isupper()
            and rest[-1].text[0].isupper()
            and rest[-1].dep_ not in _MODIFIERS
        ):
            return False
    return not _is_cut_short(sentence, phrase)


def _is_cut_short(sentence: Sentence, phrase: Phrase) -> bool:
    """True if a clause goes on to narrow the thing down, as in "movies I can cry to"."""
    last = sentence.tokens[phrase.places[-1]]
    narrowed = re.match("(?:i|we|he|she|they|which|if|unless) ", sentence.words_from(phrase.end))
    return bool(narrowed) or last.tag_ in ("WDT", "WP", "TO") or last.lower_ in ("that", "who", "where")


def _written(sentence: Sentence, phrase: Phrase, infinitive: bool) -> str:
    """As it would follow "Likes": "to walk my dog" is "walking their dog"."""
    first = phrase.places[0]
    has_to = sentence.forms[first] == "to"
    text = sentence.text(phrase.places[has_to:])
    if sentence.forms[first] == HIDDEN:
        return text.strip("\"“”'‘’«»`")
    is_shouted = sentence.text(range(len(sentence.tokens))).isupper() and len(text) > 3
    if is_shouted or (first == 0 and text[1:].islower() and sentence.tokens[0].pos_ != "PROPN"):
        text = text.lower()
    if has_to or (infinitive and sentence.tokens[first].pos_ == "VERB"):
        verb, _, rest = text.partition(" ")
        text = f"{_gerund(verb.lower())} {rest}".strip() if verb.isalpha() and not _is_adverb(verb) else ""
    return re.sub(r"\bme\b", "them", re.sub(r"\b(?:my|our)\b", "their", text))


def _is_adverb(word: str) -> bool:
    return word in ("just", "always", "not", "sometimes") or (word.endswith("ly") and len(word) > 5)


def _gerund(verb: str) -> str:
    if verb.endswith("ing") and len(verb) > 5:
        return verb
    if re.fullmatch(r"[^aeiou]*[aeiou][^aeiouwxy]", verb):
        return f"{verb}{verb[-1]}ing"
    return re.sub(r"(?<=\w[^eoyi])e$", "", re.sub("ie$", "y", verb)) + "ing"

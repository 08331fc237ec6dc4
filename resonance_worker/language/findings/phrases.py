"""The phrases of a list in a sentence, and which of them name a thing."""

import re
from typing import NamedTuple

from resonance_worker.language.findings.sentence import HIDDEN, Sentence

MOST = 12

_TIME = (
    r"(?:morning|afternoon|evening|night|day|week|weekend|month|year|time|moment|summer|winter|spring|autumn"
    r"|fall)s?"
)
_END = (
    r"(?:but|because|cause|so|though|although|since|when|whenever|if|unless|while|as|than|over|instead"
    r"|rather|yet|which|before|after|during|until|except|despite|due|anymore|any (?:more|longer)|now"
    r"|nowadays|lately|too|either|again|myself|however|lol|haha|tbh|btw|please|thanks|a lot|a bit|very much"
    r"|at all|at heart|in general|in particular|by far|for (?:sure|real|fun|years|ages)|of all time|with "
    r"(?:a passion|all my)|to (?:death|bits)|(?:way |much |even )?(?:more|better|less)(?= than| now| \W| $)|"
    r"(?:the )?(?:most|best)(?= \W| $| of)"
    rf"|(?:in|on|at|for|these|every|all|right) (?:the |my |a )?(?:free |spare |long )?{_TIME}|right now"
    r"|i|we|he|she|they) "
)
_EXAMPLES = r"(?:, )?(?:especially|particularly|specifically|including|mostly|mainly|such as) |, like "
_JOINER = r"(?:, )?(?:and also|and|or|nor|&|as well as) |, "
_PAIRED = (
    r"(?:mac(?:aroni)? (?:and|&) cheese|fish (?:and|&) chips|rock (?:and|&) roll|salt and (?:vinegar|pepper)"
    r"|(?:bread|peanut butter) and (?:butter|jelly|jam)|gin and tonic|drum (?:and|&) bass|rhythm and blues"
    r"|dungeons (?:and|&) dragons|arts and crafts|track and field|hide and seek|black and white"
    r"|sweet and sour) "
)
_DANGLING = (
    r"the|an?|of|-|just|even|much|(?:actual|honest|real|personal|general|usual|absolute|serious|definite)ly"
)
_INNER_MARKS = ("-", "/", "'s", "'", "+", "#", "&")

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


class Phrase(NamedTuple):
    """The places of its tokens. `joiner` is what came before it in the list."""

    places: list[int]
    joiner: str = ""

    @property
    def end(self) -> int:
        return self.places[-1] + 1


def listed(sentence: Sentence, start: int, *, stop: int | None = None) -> list[Phrase]:
    """The list that begins at the token `start`, and ends by `stop`."""
    stop = len(sentence.forms) if stop is None else stop
    phrases: list[Phrase] = []
    joiner = ""
    while len(phrases) < MOST and (places := _phrase(sentence, start, stop)):
        if phrases and not _continues_list(sentence, phrases[-1], places):
            break
        if phrases and _is_one_thing(sentence, phrases[-1], places, joiner):
            phrases[-1] = phrases[-1]._replace(places=list(range(phrases[-1].places[0], places[-1] + 1)))
        else:
            phrases.append(Phrase(places, joiner))
        following = re.match(f"{_EXAMPLES}|{_JOINER}", sentence.words_from(places[-1] + 1))
        if not following:
            break
        joiner, start = following[0], places[-1] + 1 + following[0].count(" ")
    # One thing after a lone comma is more often an aside or a name than the end of a list.
    return phrases[:1] if len(phrases) == 2 and phrases[1].joiner == ", " else phrases


def _phrase(sentence: Sentence, start: int, stop: int) -> list[int]:
    end = start
    while end < stop:
        if pair := re.match(_PAIRED, sentence.words_from(end)):
            end += pair[0].count(" ")
        elif _is_boundary(sentence, end, first=end == start):
            break
        else:
            end += 1
    while end > start + 1 and re.fullmatch(_DANGLING, sentence.forms[end - 1]):
        end -= 1
    return list(range(start, end))


def _is_boundary(sentence: Sentence, place: int, *, first: bool) -> bool:
    token, form = sentence.tokens[place], sentence.forms[place]
    joined = not first and not sentence.tokens[place - 1].whitespace_
    if form == HIDDEN:
        return False
    if not any(character.isalnum() for character in form):
        return not (joined and form in _INNER_MARKS)
    if joined or (token.is_title and form != "i" and not first and sentence.tokens[place - 1].is_title):
        return False
    return bool(re.match(f"{_END}|{_EXAMPLES}|{_JOINER}", sentence.words_from(place)))


def _continues_list(sentence: Sentence, previous: Phrase, places: list[int]) -> bool:
    """False where "and" or a comma starts another clause."""
    tokens = [sentence.tokens[place] for place in places]
    first, opener = tokens[0], sentence.forms[previous.places[0]]
    if sentence.forms[places[0]] == "to":
        return opener == "to"
    if first.lower_ in ("love", "hate", "like", "enjoy", "dislike", "prefer", "adore", "not", "no"):
        return False
    if any(t.pos_ == "AUX" or (t.tag_ in ("VBZ", "VBP", "VBD") and t != first) for t in tokens):
        return False
    if first.pos_ in ("ADP", "SCONJ", "ADV", "INTJ") or (first.pos_ == "PRON" and first.tag_ != "PRP$"):
        return False
    if first.pos_ == "VERB" and first.tag_ != "VBG" and first.dep_ not in ("amod", "compound"):
        return opener == "to" or (len(tokens) == 1 and first.tag_ != "VBD")
    return True


def _is_one_thing(sentence: Sentence, previous: Phrase, places: list[int], joiner: str) -> bool:
    """True for "red and white wine" and "books about art and design"."""
    if re.match(_EXAMPLES, joiner):
        return False
    before = [sentence.tokens[place] for place in previous.places]
    first = sentence.tokens[places[0]]
    if joiner == ", " and before[-1].pos_ == "ADJ" and any(token.pos_ == "DET" for token in before[-3:]):
        return True
    if (
        before[-1].pos_ == "ADJ"
        and before[-1].dep_ in ("amod", "conj")
        and first.pos_ == "ADJ"
        and len(places) > 1
    ):
        return True
    governed = any(token.pos_ == "ADP" or token.tag_ == "WDT" for token in before[1:])
    heads = {sentence.tokens[place].head for place in places if sentence.tokens[place].dep_ == "conj"}
    return governed and first.tag_ != "VBG" and before[-1] in heads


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

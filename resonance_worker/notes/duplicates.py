"""Whether two notes say the same thing.

Embeddings put "on Monday" right beside "on Friday". Merging those would lose a fact, whereas keeping a
true duplicate only costs a line, so any difference of the kinds below keeps two notes apart.
"""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from resonance_worker.rules.erasure import words

if TYPE_CHECKING:
    from spacy.tokens import Doc, Token

SAME_MEANING = 0.85
"""The cosine similarity from which two notes may be duplicates."""
LONGEST_COMPARED = 1000

_NUMBER = r"[-+$€£¥<>]?\w*\d(?:[\w.,:/-]*\w)?%?"
_EXACT = (
    r"zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|"
    r"(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand|[mb]illion|half|dozen|once|twice|first"
    r"|second|third|fourth|fifth|last|next|(?:mon|tues|wednes|thurs|fri|satur|sun|week|yester|to)day"
    r"|tomorrow|tonight|weekend|mon|tue|wed|thu|fri|jan(?:uary)?|feb(?:ruary)?|march|april|may|june|july|aug"
    r"(?:ust)?|sept?(?:ember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?|morning|afternoon|evening|night|noon"
    r"|midnight|spring|summer|autumn|winter|pm|(?:dai|week|month|year|hour|quarter)ly|(?:milli)?second"
    r"|minute|hour|day|week|month|year|m?s|[kmgt]b|k[gm]|[零一二三四五六七八九十百千万]"
)
_NEGATION = (
    r"\b(?:not|no|never|none|nor|neither|nobody|nothing|without|cannot|non|rarely|seldom|hardly|"
    r"(?:do|does|did|is|ca|wo)nt|(?:dislike|hate|avoid|refuse|reject|detest|stop|stopp|quit)[ed]?[sd]?"
    r"|used to|nicht|kein\w*|nie|pas|jamais|nunca|não|niet|не|нет)\b|n['’]t\b|[不没沒无]|ない|ません"
)
_OPPOSITES = (
    "up down,on off,high low,higher lower,more less,more fewer,most least,min max,minimum maximum,"
    "before after,early late,dark light,hot cold,long short,longer shorter,large small,big small,fast slow,"
    "good bad,best worst,better worse,true false,open closed,start end,first last,left right,above below,"
    "over under,buy sell,always sometimes,increase decrease,increased decreased,increases decreases,"
    "increasing decreasing,rose fell,rising falling,enabled disabled,enable disable,allow deny,"
    "accept decline,pass fail,passed failed,won lost,old new,he she,male female,public private,include "
    "exclude,formal casual,brief detailed,north south,east west"
)
_ORDERING = r"\b(?:over|than|to|before|after|instead of|not)\b"


def contains(first: str, second: str) -> bool:
    """Whether either holds the other, as whole words."""
    a, b = (f" {' '.join(words(text)) or text.strip()} " for text in (first, second))
    return a in b or b in a


def differ(first: str, second: str, names_in: Callable[[str], list[str]]) -> bool:
    """Whether they disagree in a number, a day, a negation, a name, or who does what to whom."""
    if first.casefold().split() == second.casefold().split():
        return False
    a, b = words(first), words(second)
    return (
        _particulars(first) != _particulars(second)
        or len(re.findall(_NEGATION, first.casefold())) != len(re.findall(_NEGATION, second.casefold()))
        or _opposed(set(a) - set(b), set(b) - set(a))
        or _swapped(first.casefold(), second.casefold())
        or _names_differ(
            {word for text in (first, second) for name in names_in(text) for word in words(name)}, a, b
        )
    )


def _particulars(text: str) -> list[str]:
    exact = (match[1] for word in words(text) if (match := re.fullmatch(f"({_EXACT})s?", word)))
    return re.findall(_NUMBER, text.casefold()) + sorted(exact)


def _opposed(only_first: set[str], only_second: set[str]) -> bool:
    pairs = [tuple(pair.split()) for pair in _OPPOSITES.split(",")]
    pairs += [
        (word, prefix + word) for word in only_first | only_second for prefix in ("un", "in", "im", "dis")
    ]
    return any(
        (a in only_first and b in only_second) or (b in only_first and a in only_second) for a, b in pairs
    )


def _swapped(first: str, second: str) -> bool:
    """True for "tea over coffee" and "coffee over tea"."""
    sides = [[set(words(side)) for side in re.split(_ORDERING, text, maxsplit=1)] for text in (first, second)]
    if len(sides[0]) < 2 or len(sides[1]) < 2:
        return False
    (a_left, a_right), (b_left, b_right) = sides
    return bool((a_left - b_left) & b_right and (a_right - b_right) & b_left)


def _names_differ(names: set[str], first: list[str], second: list[str]) -> bool:
    in_order = [list(dict.fromkeys(word for word in text if word in names)) for text in (first, second)]
    return in_order[0] != in_order[1]


def possible_names(doc: "Doc") -> list[str]:
    """It errs towards too many, as the tagger takes an unfamiliar name for a noun or an adjective."""
    return [token.text for token in doc if token.text != "I" and _may_be_name(token)]


def _may_be_name(token: "Token") -> bool:
    if token.text == token.text.lower():
        return token.pos_ == "PROPN"
    if token.i > 0 or not token.is_title:
        return True
    is_ordinary = token.is_stop or token.tag_ in ("NNS", "VBZ", "RB") or token.lower_ in ("user", "customer")
    return not is_ordinary

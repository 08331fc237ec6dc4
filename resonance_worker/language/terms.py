"""Text to keyword terms. Messages and queries go through the same function, so they always agree.

Terms are stored in the journal: a change here reaches old messages only when they are extracted again.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import pairwise

import Stemmer

LONGEST_TERM = 64
LONGEST_TOKEN = 256

_HAN = "\u3400-\u4dbf\u4e00-\u9fff\U00020000-\U0003134f"
# Scripts that do not put spaces around words: Han, kana, Hangul, Thai, Lao, Myanmar and Khmer.
_UNSPACED = _HAN + "\u3041-\u30fa\u30fc\uac00-\ud7a3\u0e01-\u0eff\u1000-\u109f\u1780-\u17d3"
# \w leaves out the vowel signs of Indic scripts, and would cut their words apart.
_LETTER = f"(?:[^\\W_{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])"
_TOKEN = (
    f"([{_UNSPACED}]+)|({_LETTER}+(?:(?:[-.']|_+|(?<=\\d),(?=\\d{{3}}\\b)){_LETTER}+)*(?:\\+\\+|#(?!\\w))?)"
)
_ACCENTS = "[\u00ad\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u064b-\u065f\u0640\u200c\u200d]"
_PLAIN = {"ø": "o", "Ø": "O", "ł": "l", "Ł": "L", "đ": "d", "Đ": "D", "ı": "i", "æ": "ae", "Æ": "Ae"}
_PLAIN |= {"œ": "oe", "Œ": "Oe", "’": "'", "ʼ": "'", "‐": "-"}
_PART = r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?=[A-Z][a-z])|[A-Z]*[^\dA-Z_-]+|[A-Z]+|\d+"
_CLITIC = r"'(?:s|m|d|re|ve|ll)$"

_FUNCTION_WORDS = """
    a an the this that these those some any each every either neither both all such other another
    i me my mine myself we us our ours ourselves you your yours yourself yourselves he him his himself
    she her hers herself it its itself they them their theirs themselves
    what which who whom whose when where why how
    am is are was were be been being do does did doing done have has had having
    can cannot could shall should will would might must
    about above across after against along among around as at before below between by down during for from
    in into of off on onto out over since through to toward towards under until up upon with within without
    and but or nor so if then than because while though although whether
    not no very too also just only even still yet ever again here there now much many more most
"""

# Common in any English, so they say little even where a small memory happens to use them once.
LIGHT_WORDS = """
    make use want get go take give like need know think say tell ask mention talk discuss describe remember
    remind help try find see look come put let keep start happen thing stuff kind type sort way time lot
    someone something anyone anything one good new really please thanks hi hello hey ok okay yes
    noted understood sure
    recently currently usually previous likely
"""

# Each group is a base form and its irregular forms. Forms that are commonly another word ("left",
# "rose", "bit", "ground") are left out.
_IRREGULAR = """
    become became, begin began begun, bite bitten, blow blew blown, break broke broken, bring brought,
    build built, burn burnt, buy bought, catch caught, choose chose chosen, come came, deal dealt, dig dug,
    draw drew drawn, dream dreamt, drink drank drunk, drive drove driven, eat ate eaten, fall fell fallen,
    feed fed, feel felt, fight fought, find found, fly flew flown, forget forgot forgotten,
    forgive forgave forgiven, freeze froze frozen, get got gotten, give gave given, go went gone goes,
    grow grew grown, hang hung, hear heard, hide hid hidden, hold held, keep kept, know knew known, lead led,
    learn learnt, lend lent, lose lost, make made, mean meant, meet met, overcome overcame, pay paid,
    rebuild rebuilt, rewrite rewrote rewritten, ride rode ridden, ring rang, run ran, say said, see saw seen,
    seek sought, sell sold, send sent, shake shook shaken, shoot shot, show shown, sing sang sung,
    sink sank sunk, sit sat, sleep slept, speak spoke spoken, spend spent, stand stood, steal stole stolen,
    stick stuck, strike struck, swim swam swum, take took taken, teach taught, tear tore torn, tell told,
    think thought, throw threw thrown, undergo underwent undergone, understand understood, wake woke woken,
    wear wore worn, win won, withdraw withdrew withdrawn, write wrote written,
    child children, grandchild grandchildren, foot feet, goose geese, knife knives, man men, mouse mice,
    person people, shelf shelves, tooth teeth, wife wives, wolf wolves, woman women,
    color colour colours, favorite favourite favourites, neighbor neighbour neighbours,
    center centre centres, theater theatre theatres, gray grey, mom mum
"""

FUNCTION_WORDS = frozenset(_FUNCTION_WORDS.split())
BASE_FORMS = {form: base for base, *forms in map(str.split, _IRREGULAR.split(",")) for form in forms}


def terms(text: str) -> list[str]:
    """Folded, stemmed words in order, without English function words.

    An identifier gives its parts and their join, so `ZX-4471`, `zx4471` and `4471` find one another.
    """
    found: list[str] = []
    for unspaced, token in _pattern(_TOKEN).findall(folded(text)):
        found.extend(_grams(unspaced) if unspaced else _token_terms(token[:LONGEST_TOKEN]))
    return found


@cache
def light_terms() -> frozenset[str]:
    """Terms that are indexed, but say little about a topic."""
    return frozenset(terms(LIGHT_WORDS))


def folded(text: str) -> str:
    """Without accents or typographic variants. Case is kept, since it marks the parts of an identifier."""
    if text.isascii():
        return text
    bare = _pattern(_ACCENTS).sub("", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", bare).translate(str.maketrans(_PLAIN))


def _grams(run: str) -> Iterator[str]:
    """Overlapping pairs of characters, and each Han character, since one can be a whole word."""
    yield from map("".join, pairwise(run))
    yield from run if len(run) == 1 else _pattern(f"[{_HAN}]").findall(run)


@lru_cache(maxsize=50_000)
def _token_terms(token: str) -> tuple[str, ...]:
    if token.lower().endswith("n't"):
        return ()
    token = _pattern(_CLITIC, re.IGNORECASE).sub("", token).replace(",", "")
    if token.endswith(("+", "#")):
        return (token.casefold()[-LONGEST_TERM:],)
    if token.replace(".", "").isdecimal():
        return (token[:LONGEST_TERM],)
    words = (word.casefold() for word in _spellings(token))
    return tuple(dict.fromkeys(_stem(word) for word in words if word not in FUNCTION_WORDS))


def _spellings(token: str) -> Iterator[str]:
    """The whole token, its dotted segments and their parts, without the punctuation that joined them."""
    segments = _pattern("[.']").split(token)
    for joined in ("".join(segments), *segments):
        yield joined.replace("-", "").replace("_", "")
    for segment in segments:
        yield from (part for part in _pattern(_PART).findall(segment) if len(part) > 1 or part.isdecimal())


def _stem(word: str) -> str:
    stem: str = _stemmer().stemWord(BASE_FORMS.get(word, word))
    return stem[:LONGEST_TERM]


@cache
def _stemmer() -> Stemmer.Stemmer:
    return Stemmer.Stemmer("english", 0)


@cache
def _pattern(source: str, flags: int = 0) -> re.Pattern[str]:
    return re.compile(source, flags)

"""Telling when a text is not in English, and which language it is in."""

import re
from collections.abc import Callable
from functools import cache

from resonance_worker.language.stop_words import stop_words
from resonance_worker.language.terms import FUNCTION_WORDS

# spaCy's lists are too long to tell languages apart by: many of their words are English too.
_COMMON_WORDS = {
    "de": """der die das den dem des ein eine einen einem einer ist sind war hat habe haben wird ich du er sie
        es wir ihr mein meine meinen meinem meiner mir mich und oder aber nicht kein für mit von vom zu zum
        zur auf aus bei im am ohne nach wie was wer wo wann warum welche welcher welches""",
    "es": """el la los las un una es son está están fue era hay tengo tiene yo tú él ella mi mis su sus me se
        lo le y o pero no de del al en con sin por para que qué cuál cuándo dónde cómo quién cuánto muy""",
    "fr": """le la les un une des du de est sont était ai suis je tu il elle nous vous mon ma mes son sa ses
        ce cette et ou mais ne pas dans sur avec sans pour par au aux que qui quoi quel quelle où quand
        comment pourquoi combien""",
    "it": """il lo la gli le un una uno è sono era ho ha io tu lui lei noi mio mia miei suo sua mi si e ma non
        di del della dei nel nella al alla con senza per da che chi cosa qual quale dove quando come
        quanto""",
    "pt": """o os as um uma é são está foi era tenho tem eu você ele ela nós meu minha seu sua se e ou mas não
        de do da dos das no na em com sem por para que qual quem onde quando como quanto muito""",
    "nl": """de het een is zijn was heb heeft ik jij je hij zij wij mijn en of maar niet geen van voor met op
        aan bij naar zonder dat wat wie waar wanneer hoe waarom welke""",
    "sv da nb": """en ett et den det är er var har jag jeg du han hon hun vi min mitt mit mina och og eller
        men inte ikke av af till til för på med från fra utan uden som vad hvad hva vem hvem när når hur hvor
        hvordan""",
    "pl": """jest są był była mam ma ja ty on ona mój moja moje się nie na do od dla bez przy ale lub że co
        kto gdzie kiedy jak jaki jaka jakie ile""",
    "tr": "bir bu şu ve veya ama ile için ben sen biz benim değil var yok mi mı mu ne nedir kim nerede nasıl",
    "id": """yang dan atau tapi di ke dari untuk dengan tanpa ini itu saya aku kamu dia kami adalah ada tidak
        apa siapa mana kapan bagaimana berapa""",
}
_WORD = re.compile(r"[^\W\d_]+")
_LAST_LATIN = "\u024f"
_SCRIPTS = {
    "ja": re.compile("[\u3041-\u30fa]"),
    "ru uk": re.compile("[\u0400-\u04ff]"),
    "el": re.compile("[\u0370-\u03ff]"),
    "he": re.compile("[\u05d0-\u05ea]"),
    "ar fa": re.compile("[\u0620-\u06d3]"),
    "hi": re.compile("[\u0900-\u097f]"),
}
_OWN_LETTERS = {"es": "¿¡ñ", "de": "äöüß", "pt": "ãõ", "pl": "ąęłśźż", "tr": "ğış", "sv da nb": "åø"}
_ENOUGH_CHARACTERS = 2000


def language_of(text: str) -> str | None:
    """spaCy's code for the language, "en" included. None if the text gives no sign, as bare names do not."""
    text = text[:_ENOUGH_CHARACTERS].lower()
    words = _WORD.findall(text)
    english = sum(word in FUNCTION_WORDS for word in words)
    signs = _signs(text, words)
    most = max(signs.values())
    if most <= english and not (most and _outweighs_english(signs, words)):
        return "en" if english else None
    leading = [code for codes, count in signs.items() if count == most for code in codes.split()]
    return max(leading, key=lambda code: sum(word in stop_words(code) for word in words))


def _signs(text: str, words: list[str]) -> dict[str, int]:
    signs = {
        codes: sum(word in common for word in words) + any(one in text for one in _OWN_LETTERS.get(codes, ""))
        for codes, common in zip(_COMMON_WORDS, _function_words(), strict=True)
    }
    for codes, script in _SCRIPTS.items():
        signs[codes] = sum(bool(script.search(word)) for word in words)
    # A clause of Japanese is one run of letters, and may have many English names in it.
    signs["ja"] *= 2
    return signs


def _outweighs_english(signs: dict[str, int], words: list[str]) -> bool:
    """In "Was mache ich in Köln", the two words that look English are German too."""
    codes = max(signs, key=signs.__getitem__).split()
    english = FUNCTION_WORDS.intersection(words)
    own = stop_words(codes[0]).intersection(words)
    return bool(english) and english < own


def is_foreign(text: str) -> bool:
    words = _WORD.findall(text.lower())
    if 2 * sum(word[0] > _LAST_LATIN for word in words) > len(words):
        return True
    english = sum(word in FUNCTION_WORDS for word in words)
    if 3 * english >= len(words):
        return False
    most = len(_commonest([word for word in words if word not in FUNCTION_WORDS and len(word) > 1]))
    return most > max(english, 1) or (most > english and text.rstrip().endswith("?") and len(words) > 2)


def has_few_english_words(text: str, is_english: Callable[[str], bool]) -> bool:
    """Names and words of a letter or two are the same in many languages, and do not count."""
    first, *others = _WORD.findall(text) or [""]
    words = [word for word in (first.lower(), *others) if len(word) > 2 and word.islower()]
    return 2 * sum(word in FUNCTION_WORDS or is_english(word) for word in words) < len(words)


def without_function_words(text: str) -> str:
    """Of a foreign text. The keyword index leaves out only those of English."""
    common = _commonest(_WORD.findall(text.lower()))
    return _WORD.sub(lambda word: "" if word[0].lower() in common else word[0], text)


def _commonest(words: list[str]) -> set[str]:
    """Those that are function words of the language which has most of them."""
    return max((common.intersection(words) for common in _function_words()), key=len)


@cache
def _function_words() -> list[set[str]]:
    return [set(words.split()) for words in _COMMON_WORDS.values()]

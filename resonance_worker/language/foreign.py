"""Telling when a query is in a language that the embedder cannot read.

To an English model all Russian sentences are alike, and so are all German ones.
"""

import re
from functools import cache, lru_cache

from resonance_worker.language.reader import Language
from resonance_worker.language.terms import FUNCTION_WORDS

# spaCy has such lists, but importing its languages takes seconds.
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
    "sv, da, no": """en ett et den det är er var har jag jeg du han hon hun vi min mitt mit mina och og eller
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
_SAME_MEANING = (
    "My brother repairs old clocks.",
    "Мой брат чинит старые часы.",
    "Mein Bruder repariert alte Uhren.",
)
_UNDERSTOOD = 0.6


def is_unreadable(text: str, language: Language) -> bool:
    return is_foreign(text) and not _is_multilingual(language)


def is_foreign(text: str) -> bool:
    words = _WORD.findall(text.lower())
    if 2 * sum(word[0] > _LAST_LATIN for word in words) > len(words):
        return True
    english = sum(word in FUNCTION_WORDS for word in words)
    if 3 * english >= len(words):
        return False
    most = len(_commonest([word for word in words if word not in FUNCTION_WORDS and len(word) > 1]))
    return most > max(english, 1) or (most > english and text.rstrip().endswith("?") and len(words) > 2)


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


@lru_cache(maxsize=8)
def _is_multilingual(language: Language) -> bool:
    english, *translations = language.embed(_SAME_MEANING)
    return all(english @ vector >= _UNDERSTOOD for vector in translations)

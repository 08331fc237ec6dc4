"""spaCy's stop words for each language, and the words of a text that are left without them."""

import re
import runpy
from functools import cache
from importlib.util import find_spec
from pathlib import Path

_WORD = re.compile(r"(?<![\w-])[^\W\d_]+(?![\w-])")
# Japanese has no spaces, but writes its nouns in kanji or katakana, and its grammar in hiragana.
_JAPANESE_WORD = re.compile(r"[\u4e00-\u9fff々]+|[\u30a1-\u30fa][\u30a1-\u30faー]+|[A-Za-z\d][A-Za-z\d.-]*")
# One kanji, with an ending that is no particle, is a verb or an adjective.
_INFLECTED = re.compile(r"[\u4e00-\u9fff](?![はがをにのとでもへや]|から|まで)[\u3041-\u3096]")
_JAPANESE_STOP_WORDS = frozenset(
    ("私", "僕", "俺", "自分", "何", "誰", "今", "方", "事", "時", "今日", "最近")
)


@cache
def stop_words(language: str) -> frozenset[str]:
    """The list's file is run alone, since importing a language's package can take seconds."""
    if language == "ja":
        return _JAPANESE_STOP_WORDS
    spacy = find_spec("spacy")
    assert spacy and spacy.origin
    file = Path(spacy.origin).parent / "lang" / language / "stop_words.py"
    return frozenset(runpy.run_path(str(file))["STOP_WORDS"])


def japanese_words(text: str) -> list[re.Match[str]]:
    found = (word for word in _JAPANESE_WORD.finditer(text) if word[0] not in _JAPANESE_STOP_WORDS)
    return [word for word in found if not _INFLECTED.match(text, word.start())]


def without_stop_words(text: str, language: str) -> str:
    if language == "ja":
        return " ".join(word[0] for word in japanese_words(text))
    common = stop_words(language)
    return _WORD.sub(lambda word: "" if word[0].lower() in common else word[0], text)

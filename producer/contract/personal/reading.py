"""What the finders share: one spelling of digits and separators, a number's edges, and its label."""

import re
from collections.abc import Iterator

START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))(?<![0-9][.-])"
"""Not inside a word, a decimal or a longer code. An escaped line break, as in JSON, is an edge too."""
END = r"(?![A-Za-z0-9]|[.-][0-9])"

_ZEROS = "\u0660\u06f0\u0966\u09e6\u0e50"  # Arabic, Persian, Devanagari, Bengali and Thai
_PLAIN = str.maketrans(
    {
        **{chr(0xFEE0 + code): chr(code) for code in range(0x21, 0x7F)},  # Full-width forms
        **{chr(ord(zero) + digit): str(digit) for zero in _ZEROS for digit in range(10)},
        **dict.fromkeys("\u00a0\u2002\u2003\u2007\u2009\u200a\u200b\u202f\u3000", " "),
        **dict.fromkeys("\u00ad\u2010\u2011\u2012\u2013\u2014\u2212", "-"),
        "\u2019": "'",
    }
)
_LINKING_WORDS = (
    "is|was|are|it|s|me|us|him|her|them|my|our|his|their|your|the|new|now|back|at|on|to|via|under|"
    "number|numbers|num|no|nr|changed|ist|lautet|unter|mich|an|es|al|est|le|au|moi|de|é|è"
)
_LINK = rf"(?:[\W_]{{1,4}}(?:{_LINKING_WORDS})(?![a-z])){{0,5}}(?:[^\w+(]|[_は是为為]){{0,6}}"
_REFERENCE = re.compile(
    r"(?<![a-z])(?:order|ord|invoice|inv|tracking|ticket|case|ref|reference|serial|sku|part|item|model|isbn|ean|"
    r"imei|po|booking|confirmation|transaction|shipment|parcel|version|build|bestellung|rechnung|pedido|commande)"
    r"(?:[\W_]{0,2}(?:number|nummer|num|no|nr|id|code|is|was)){0,3}[\W_]{0,4}\Z|[$€£¥₹] ?\Z",
    re.IGNORECASE,
)


def plain(text: str) -> str:
    """Character for character, so that a place in the result is the same place in the text."""
    return text if text.isascii() else text.translate(_PLAIN)


def digits_of(text: str) -> str:
    return re.sub(r"[^0-9]", "", text)


def label(words: str) -> re.Pattern[str]:
    """Matches one of these words and whatever leads from it to its value: "phone number is: "."""
    return re.compile(rf"(?:(?<![a-z])|(?-i:(?=[A-Z][a-z])))(?:{words}){_LINK}", re.IGNORECASE)


def is_reference(text: str, start: int) -> bool:
    """Whether the text itself calls what starts here an order's number, a price or the like."""
    return _REFERENCE.search(text, max(0, start - 40), start) is not None


def is_in_code(text: str, start: int) -> bool:
    """As the digits of "ZX-415-555-2671" are."""
    return re.fullmatch("[A-Za-z][-_]", text[max(0, start - 2) : start]) is not None


def beginnings(candidate: str) -> Iterator[str]:
    """A number may be followed by another, so it is tried whole and then cut at each gap, longest first."""
    yield candidate
    for gap in reversed(list(re.finditer(r"(?<=[A-Za-z0-9])[ /\n]", candidate))):
        yield candidate[: gap.start()]

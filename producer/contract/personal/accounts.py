"""Card numbers and IBANs, by their check digits."""

import re
from collections.abc import Iterator

from stdnum import iban, luhn

from producer.contract.masking import Span
from producer.contract.personal.reading import END, START, beginnings, digits_of, is_reference

_GAP = r"(?: - |\r\n|[ \t]{1,2}|[._\n-])"
# A look-ahead, so that a number just before the card does not hide it.
_CARD = re.compile(
    rf"(?=[2-6][0-9]{{3}})(?:{START}|(?i:(?<=\bcc)|(?<=card)|(?<=visa)))(?=("
    rf"[0-9]{{13,19}}|[0-9]{{4}}{_GAP}[0-9]{{6}}{_GAP}[0-9]{{4,5}}|[0-9]{{8}}{_GAP}[0-9]{{8}}"
    rf"|(?:[0-9]{{4}}{_GAP}){{3}}[0-9]{{1,4}}(?:{_GAP}[0-9]{{3}})?"
    rf"){END})"
)
_ISSUED = re.compile(
    r"4\d{15}(?:\d{3})?"  # Visa
    r"|(?:5\d|2[2-7])\d{14}"  # Mastercard, Maestro and Mir
    r"|3[47]\d{13}|3[0689]\d{12}(?:\d\d)?|35\d{14,17}"  # American Express, Diners Club and JCB
    r"|6\d{15,18}"  # Discover, UnionPay, RuPay and Maestro
)
_CARD_WORD = re.compile(r"card|visa|amex|maestro|karte|tarjeta|carte|\bcc\b", re.IGNORECASE)
_IBAN = re.compile(
    rf"(?=[A-Za-z]{{2}} ?[0-9]{{2}})(?:{START}|(?<=IBAN))"
    r"(?=([A-Za-z]{2} ?[0-9]{2}(?:[ \n-]?[A-Za-z0-9]){11,30})(?![A-Za-z0-9]))"
)
_SHORTEST_IBAN = 15


def cards(text: str) -> Iterator[Span]:
    for match in _CARD.finditer(text):
        start = match.start()
        is_named = _CARD_WORD.search(text, max(0, start - 40), start) is not None
        # One order number in thirty would pass for a card's.
        if match[1].isdigit() and not is_named and is_reference(text, start):
            continue
        for number in beginnings(match[1]):
            digits = digits_of(number)
            if (_ISSUED.fullmatch(digits) or (is_named and len(digits) > 12)) and luhn.is_valid(digits):
                yield start, start + len(number)
                break


def ibans(text: str) -> Iterator[Span]:
    for match in _IBAN.finditer(text):
        for number in beginnings(match[1]):
            if len(number) >= _SHORTEST_IBAN and iban.is_valid(number.replace("\n", ""), check_country=False):
                yield match.start(), match.start() + len(number)
                break

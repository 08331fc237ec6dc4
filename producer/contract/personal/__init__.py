"""Finding personal data in text. This package is imported only by those who ask for it to be masked.

A pattern picks out what has the right shape, and a library says whether it is the real thing. Every pattern
is bounded or starts only at the edge of a word, so the time is linear in the text.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping

from producer.contract.masking import Span
from producer.contract.personal.accounts import cards, ibans
from producer.contract.personal.emails import emails
from producer.contract.personal.national_ids import national_ids
from producer.contract.personal.phones import phones
from producer.contract.personal.reading import plain

FINDERS: Mapping[str, Callable[[str], Iterable[Span]]] = {
    "card": cards,
    "iban": ibans,
    "national_id": national_ids,
    "phone": phones,
    "email": emails,
}
_NUMBER = re.compile(r"[0-9](?:[^0-9]{0,3}[0-9]){3,}+")
_MARGIN = 100


def personal_data(kinds: Iterable[str], text: str, field: str = "") -> Iterator[Span]:
    """The name of the `field` that holds the text is read as its label, as in {"phone": "4155552671"}."""
    label = f"{field[-40:]}: " if field else ""
    readable = plain(label + text)
    numbered = _around_numbers(readable)
    for kind in kinds:
        for first, last in [(0, len(readable))] if kind == "email" else numbered:
            shift = first - len(label)
            found = FINDERS[kind](readable[first:last])
            yield from ((start + shift, end + shift) for start, end in found if start + shift >= 0)


def _around_numbers(text: str) -> list[Span]:
    """Most text has few numbers, and need not be searched for their labels."""
    stretches: list[Span] = []
    for number in _NUMBER.finditer(text):
        start, end = max(0, number.start() - _MARGIN), number.end() + _MARGIN
        if stretches and start <= stretches[-1][1]:
            start = stretches.pop()[0]
        stretches.append((start, end))
    return stretches

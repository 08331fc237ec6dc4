"""Phone numbers: with a country code, written as some country writes its own, or called a phone number."""

import re
from collections.abc import Iterator

import phonenumbers
from phonenumbers import NumberParseException, PhoneNumber, ValidationResult

from producer.contract.masking import Span
from producer.contract.personal.reading import (
    END,
    START,
    beginnings,
    digits_of,
    is_in_code,
    is_reference,
    label,
)

_DIGITS = r"[0-9](?:(?: ?[-./] ?| ?\(|\)[ .-]?| )?[0-9]){6,16}"
_INTERNATIONAL = re.compile(
    rf"(?=[(+0]){START}(?=(\(?(?:\+ ?|00(?=[1-9][0-9]{{0,2}}[ -]|[1-9][0-9]{{9}}))"
    rf"{_DIGITS}){END})"
)
_WITH_A_ZERO = (
    "GB",
    "DE",
    "FR",
    "NL",
    "IT",
    "CH",
    "AT",
    "BE",
    "SE",
    "IE",
    "AU",
    "NZ",
    "JP",
    "KR",
    "IN",
    "ZA",
)
_NATIONAL = {
    r"(?:1[ .-]?)?(?:\(\d{3}\)[ -]?\d{3}[ .-]?|\d{3}[ .-]\d{3}[ .-])\d{4}": ("US",),
    r"\(?0[1-9]\d{0,3}(?:\) ?| ?[/-] ?|[ .])\d(?:[ .-]?\d){4,9}": _WITH_A_ZERO,
    r"07\d{9}": ("GB",),
    r"[6-9]\d\d \d\d \d\d \d\d": ("ES",),
    r"[6-9]\d{4}[ -]\d{5}": ("IN",),
    r"1[3-9]\d[ -]\d{4}[ -]\d{4}": ("CN",),
    r"\(\d\d\) ?\d{4,5}-\d{4}": ("BR",),
}
"""Ways of writing a number that need no label, each with the countries whose numbering plans are asked."""
_RULES = [(re.compile(f"(?:{shape}){END}", re.ASCII), regions) for shape, regions in _NATIONAL.items()]
_ANY_NATIONAL = re.compile(rf"(?=[(0-9]){START}(?=(?:{'|'.join(_NATIONAL)}){END})", re.ASCII)
_MORE_GROUPS = re.compile(r"(?<=\b\d{4} )\d{4} \d{4}")
"""The rest of a long number that is written in fours."""
_SHORTEST_UNLABELLED = 10

_PHONE = r"(?:tele|cell|mobile)?[ _]?phone|mobile?|cell|whatsapp|fax|landline"
_LABEL = label(
    rf"(?:{_PHONE}|contact)(?: number)? (?:for|of|at|to)(?: [a-z']{{1,12}}){{1,3}}?(?: is|:)|"
    rf"{_PHONE}|tel|ph|call|ring|dial|text (?:me|us)|sms|reach(?:ed|able)?|contact|"
    r"(?:my|his|her|our|their)(?: (?:new|old|own|home|work|office|direct))? number|"
    r"(?:telefon|handy|ruf)(?:nummer)?|t[eé]l[eé](?:fono|phone|fone)|tél|m[oó]vil|celular|portable|"
    r"電話(?:番号)?|电话(?:号码)?|手机号?码?|전화번호"
)
_LABELLED = re.compile(rf"\(?\+?{_DIGITS}{END}")
_ANOTHER = re.compile(r" ?(?:[,;/]|or|and)(?: or| and)? ?")
_LABEL_AFTER = re.compile(
    rf"(?=[(0-9]){START}(\(?{_DIGITS}) (?:\((?:{_PHONE})\)|is my (?:new )?(?:{_PHONE}|number))", re.IGNORECASE
)
_NO_PHONE = re.compile(
    r"(?:19|20)\d\d([-./])[01]?\d\1[0-3]?\d(?!\d)|[0-3]?\d([-./])[0-3]?\d\2(?:19|20)\d\d(?!\d)"  # A date
    r"|(?:19|20)\d\d ?- ?(?:19|20)\d\d$|(?:19|20)\d\d[01]\d[0-3]\d$"  # Years, and a date without gaps
    r"|\d{1,3}(?:\.\d{1,3}){3}$|\+?\d+\.\d{1,2}$|\+?\d{1,3}(?:[ .]\d{3})*[ .]000$"  # An address or an amount
)


def phones(text: str) -> Iterator[Span]:
    yield from _international(text)
    yield from _national(text)
    for named in _LABEL.finditer(text):
        yield from _listed(text, named.end())
    for match in _LABEL_AFTER.finditer(text):
        yield from _listed(text, match.start())


def _international(text: str) -> Iterator[Span]:
    for match in _INTERNATIONAL.finditer(text):
        start, has_plus = match.start(), "+" in match[1]
        if not has_plus and (is_reference(text, start) or is_in_code(text, start)):
            continue
        read = [
            (written, number)
            for written in beginnings(match[1])
            if not _NO_PHONE.match(written) and (number := _parsed(re.sub(r"^\(?00", "+", written), None))
        ]
        found = [written for written, number in read if phonenumbers.is_valid_number(number)]
        # A range may be newer than the library's tables, so after a plus the right length is enough.
        found += [written for written, number in read if has_plus and _has_a_full_length(written, number)]
        if found:
            yield _span(start, found[0])


def _national(text: str) -> Iterator[Span]:
    end = 0
    for place in _ANY_NATIONAL.finditer(text):
        start = place.start()
        goes_on = start != end + 1 and _MORE_GROUPS.match(text, start)
        if start < end or goes_on or is_reference(text, start) or is_in_code(text, start):
            continue
        for shape, regions in _RULES:
            if (match := shape.match(text, start)) and not _NO_PHONE.match(match[0]):
                valid = (one for one in beginnings(match[0]) if _is_dialled_in(regions, one))
                if written := next(valid, None):
                    end = start + len(written)
                    yield _span(start, written)


def _listed(text: str, start: int) -> Iterator[Span]:
    """What is called a phone number is one in some country, if it has 7 to 15 digits."""
    while (match := _LABELLED.match(text, start)) and not _NO_PHONE.match(match[0]):
        written = next((one for one in beginnings(match[0]) if 7 <= len(digits_of(one)) <= 15), None)
        if written is None:
            return
        yield _span(start, written)
        if not (another := _ANOTHER.match(text, start + len(written))):
            return
        start = another.end()


def _is_dialled_in(regions: tuple[str, ...], written: str) -> bool:
    if len(digits_of(written)) < _SHORTEST_UNLABELLED - (regions == ("ES",)):
        return False
    # Hardly anything else is written in these two ways, so an unknown area code does not matter.
    is_plain = ")" in written or re.fullmatch(r"(?:1-)?[2-9]\d\d-\d{3}-\d{4}", written)
    check = phonenumbers.is_possible_number if is_plain else phonenumbers.is_valid_number
    return any((number := _parsed(written, region)) and check(number) for region in regions)


def _has_a_full_length(written: str, number: PhoneNumber) -> bool:
    is_possible = phonenumbers.is_possible_number_with_reason(number) == ValidationResult.IS_POSSIBLE
    return is_possible and len(digits_of(written)) >= _SHORTEST_UNLABELLED


def _parsed(written: str, region: str | None) -> PhoneNumber | None:
    try:
        return phonenumbers.parse(written, region)
    except NumberParseException:
        return None


def _span(start: int, written: str) -> Span:
    """A bracket that the number does not close belongs to the sentence."""
    return start + (written.startswith("(") and written.count("(") > written.count(")")), start + len(written)

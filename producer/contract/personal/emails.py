"""E-mail addresses, by their syntax. No name server is asked."""

import re
from collections.abc import Iterator

from email_validator import SPECIAL_USE_DOMAIN_NAMES, EmailNotValidError, validate_email

from producer.contract.masking import Span

# Alphabets only: Chinese, Japanese and Thai put no space between an address and the words around it.
_LETTER = "A-Za-z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u024f\u0300-\u036f\u0386-\u0481\u1e00-\u1eff"
_DOMAIN = re.compile(
    rf"(?:@|%40)((?:[{_LETTER}0-9-]{{1,63}}\.){{1,8}}(xn--[a-z0-9]{{2,59}}|[{_LETTER}]{{2,24}}))(?![{_LETTER}0-9])"
)
_ATOM = rf"[{_LETTER}0-9_+-]++(?:['&][{_LETTER}0-9_+-]++)*+"
_REVERSED_MAILBOX = re.compile(rf"{_ATOM}(?:\.{_ATOM})*+")
_LONGEST_MAILBOX = 64
_FILE_TYPES = frozenset({"png", "jpg", "jpeg", "gif", "svg", "webp", "avif", "js", "css", "json", "service"})


def emails(text: str) -> Iterator[Span]:
    for domain in _DOMAIN.finditer(text):
        at = domain.start()
        found = _REVERSED_MAILBOX.match(text[max(0, at - _LONGEST_MAILBOX) : at][::-1])
        if found and _is_address(found[0][::-1], domain[1], domain[2].lower()):
            yield at - found.end(), domain.end()


def _is_address(mailbox: str, domain: str, ending: str) -> bool:
    if mailbox == "git" or ending in _FILE_TYPES:
        return False
    # The library refuses a name such as corp.local, which is as personal as any.
    if ending in SPECIAL_USE_DOMAIN_NAMES:
        return True
    try:
        validate_email(f"{mailbox}@{domain}", check_deliverability=False)
    except EmailNotValidError:
        return False
    return True

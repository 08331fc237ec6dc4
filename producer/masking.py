"""Credentials in text are replaced before it is queued or stored.

Every rule starts with a literal, which `str.find` and `re` both skip to at the speed of C, and none rescans
what it has rejected, so the time is linear in the text. Masked text is never longer than the original,
and masking it again changes nothing.
"""

import re
from typing import Any

MASK = "[masked]"

_WORD = "A-Za-z0-9_"
_TOKEN = rf"[{_WORD}-]"


def _prefixed(prefix: str, rest: str) -> tuple[str, re.Pattern[str]]:
    """A vendor's key: its prefix, at the start of a word, and then `rest`."""
    literal = re.escape(prefix)
    return prefix, re.compile(rf"{literal}(?<!{_TOKEN}{literal}){rest}")


_KEYS = (
    # Real keys hold a digit or a capital, which keeps "sk-learn-compatible-estimators" readable.
    _prefixed("sk-", rf"(?=[a-z_-]*+[A-Z0-9]){_TOKEN}{{20,}}+"),
    _prefixed("sk_", rf"(?:live|test)_[{_WORD}]{{16,}}+"),
    _prefixed("rk_", rf"(?:live|test)_[{_WORD}]{{16,}}+"),
    _prefixed("whsec_", r"[A-Za-z0-9+/=]{24,}+"),
    _prefixed("gsk_", r"[A-Za-z0-9]{32,}+"),
    _prefixed("hf_", r"[A-Za-z0-9]{30,}+"),
    _prefixed("npm_", r"[A-Za-z0-9]{30,}+"),
    _prefixed("pypi-", rf"AgE{_TOKEN}{{40,}}+"),
    _prefixed("xai-", r"[A-Za-z0-9]{40,}+"),
    _prefixed("glpat-", rf"{_TOKEN}{{20,}}+"),
    _prefixed("github_pat_", rf"[{_WORD}]{{22,}}+"),
    *(_prefixed(f"gh{kind}_", r"[A-Za-z0-9]{20,}+") for kind in "pousr"),
    _prefixed("xox", r"[abeprs]-[A-Za-z0-9-]{10,}+"),
    _prefixed("xapp-", r"\d-[A-Za-z0-9-]{10,}+"),
    _prefixed("AKIA", r"[A-Z0-9]{16}(?![A-Za-z0-9])"),
    _prefixed("ASIA", r"(?=[A-Z]{0,15}\d)[A-Z0-9]{16}(?![A-Za-z0-9])"),
    _prefixed("AIza", rf"{_TOKEN}{{30,}}+"),
    _prefixed("ya29.", rf"[{_WORD}.-]{{20,}}+"),
    _prefixed("SG.", rf"{_TOKEN}{{16,}}+\.{_TOKEN}{{16,}}+"),
    _prefixed("eyJ", rf"{_TOKEN}{{8,}}+\.{_TOKEN}{{8,}}+\.{_TOKEN}*+"),
)
_URL_PASSWORD = re.compile(r"(://[^\s/:@\[]*+:)([^\s/@]++(?:@[^\s/@]++(?=@))*+)(?=@)")
_AUTHORIZATION = re.compile(
    r"(\b(?:bearer[ \t]++(?=[a-z._~+/-]*+(?-i:[0-9]|(?<=[a-z])[A-Z]))|"
    r"authorization[\"']?:[ \t]*+[\"']?(?:bearer|basic|token)[ \t]++))([A-Za-z0-9._~+/-]{8,}+=*+)",
    re.IGNORECASE | re.ASCII,
)
_SECRET_NAME = r"(?:api[_ -]?key|(?:secret|access|private)[_ -]?key|secret|token|password|passwd)"
# A value is a secret when it mixes letters and digits, and does not go on as code: `token = sha256(x)`.
_ASSIGNMENT = re.compile(
    rf"({_SECRET_NAME}[\"']?(?:[ \t]{{0,8}}[:=]|[ \t]is\b:?)[ \t]{{0,8}}[\"'`]?)"
    r"(?=[^\s\"'`0-9]{0,63}[0-9])(?=[^\s\"'`a-z]{0,63}[a-z])"
    r"([^\s\"'`,;&()\[\]{}<>]{8,512}+)(?![(\[])",
    re.IGNORECASE | re.ASCII,
)
_SECRET_FIELD = re.compile(rf"(?:{_SECRET_NAME}|authorization)$", re.IGNORECASE)
# A key pasted without its last line is masked as far as it looks like one.
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z0-9 ]{0,32}PRIVATE KEY[A-Z ]{0,8}-----"
    r"(?:(?:[^-]|-(?!----))*+-----END [A-Z0-9 ]{0,48}-----|(?:(?:\s|\\n|\\r)*+[A-Za-z0-9+/=]{16,}+)*+)"
)


def mask(text: str) -> str:
    if "PRIVATE KEY" in text:
        text = _PRIVATE_KEY.sub(MASK, text)
    for prefix, key in _KEYS:
        if prefix in text:
            text = key.sub(MASK, text)
    if "://" in text:
        text = _URL_PASSWORD.sub(_keep_label, text)
    lowered = text.lower()
    if "bearer" in lowered or "authorization" in lowered:
        text = _AUTHORIZATION.sub(_keep_label, text)
    if "key" in lowered or "secret" in lowered or "token" in lowered or "passw" in lowered:
        text = _ASSIGNMENT.sub(_keep_label, text)
    return text


def mask_json(value: Any, field: str = "") -> Any:
    """Mask every string in a JSON value, and the whole of one whose field is named like a secret."""
    if isinstance(value, str):
        return MASK if len(value) >= len(MASK) and _SECRET_FIELD.search(field) else mask(value)
    if isinstance(value, dict):
        return {name: mask_json(item, name) for name, item in value.items()}
    if isinstance(value, list):
        return [mask_json(item, field) for item in value]
    return value


def _keep_label(match: re.Match[str]) -> str:
    label, secret = match.groups()
    return label + (MASK if len(secret) >= len(MASK) else "*" * len(secret))

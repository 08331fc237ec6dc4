"""Credentials in text are replaced before it is queued or stored.

Every rule starts with a literal, which `re` skips to at the speed of C, and none rescans without bound what
it has rejected, so the time is linear in the text. The rules read UTF-8 bytes, where changing case and
classing characters are table look-ups. Masked text is never longer than the original.
"""

import re
from collections.abc import Iterable, Iterator

MASK = "[masked]"

Span = tuple[int, int]

_VENDOR_KEYS = (
    # Real keys hold a digit or a capital, which keeps "sk-learn-compatible-estimators" readable.
    rb"sk-(?=[a-z_-]*+[A-Z0-9])[\w-]{20,}+",  # OpenAI, Anthropic and many more
    rb"[sr]k_(?:live|test)_\w{16,}+|whsec_[A-Za-z0-9+/=]{24,}+",  # Stripe
    rb"gh[pousr]_[A-Za-z0-9]{20,}+|github_pat_\w{22,}+|glpat-[\w-]{20,}+",  # GitHub, GitLab
    rb"(?:hf_|npm_|gsk_|xai-)[A-Za-z0-9]{30,}+|pypi-AgE[\w-]{40,}+",  # Hugging Face, npm, Groq, xAI, PyPI
    rb"(?:xox[abeprs]|xapp)-[A-Za-z0-9-]{15,}+",  # Slack
    rb"(?:AKIA|ASIA(?=[A-Z]{0,15}\d))[A-Z0-9]{16}(?![A-Za-z0-9])",  # AWS
    rb"AIza[\w-]{30,}+|ya29\.[\w-]{20,}+(?:\.[\w-]++)*+",  # Google
    rb"SG\.[\w-]{16,}+\.[\w-]{16,}+",  # SendGrid
    rb"eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*+",  # JSON Web Tokens
)
_VENDOR_KEY = re.compile(rb"(?<![\w-])(?:" + b"|".join(_VENDOR_KEYS) + rb")")

# Trying every vendor at every character would cost more than sending the text, so only long words are tried.
_KEY_CHARACTERS = bytes(ord("x" if re.match(rb"[\w.+/=-]", bytes([byte])) else " ") for byte in range(256))
_SHORTEST_KEY = b"x" * 20

# A key pasted without its last line is masked as far as it looks like one.
_PRIVATE_KEY = re.compile(
    rb"(-----BEGIN [A-Z0-9 ]{0,32}PRIVATE KEY[A-Z ]{0,8}-----"
    rb"(?:(?:[^-]++|-(?!----))*+-----END [A-Z0-9 ]{0,48}-----|(?:(?:\s|\\[nr])*+[A-Za-z0-9+/=]{16,}+)*+))"
)
_URL_PASSWORD = re.compile(rb"://[^\s/:@\[]*+:([^\s/@]++(?:@[^\s/@]++(?=@))*+)(?=@)")

# These read the text in lower case. After a label, a value is a secret when it mixes letters and digits,
# and does not go on as code does: `token = sha256(x)`.
_VALUE = rb"[!#-%*+\--:=?-Z\\^_a-z|~]"
_ASSIGNED = (
    rb"""["']?(?:[ \t]{0,8}[:=]|[ \t]is\b:?)[ \t]{0,8}["'`]?"""
    rb"(?=%b{0,63}?\d)(?=%b{0,63}?[a-z])(%b{8,512}+)(?![(\[])" % (_VALUE, _VALUE, _VALUE)
)
_KEY_LABELS = (b"api", b"secret", b"access", b"private")
_AFTER_KEY_LABEL = b"|".join(b"(?<=%bkey)|(?<=%b[_ -]key)" % (label, label) for label in _KEY_LABELS)
_LABELLED = tuple(
    re.compile(rule)
    for rule in (
        rb"key(?:" + _AFTER_KEY_LABEL + rb")" + _ASSIGNED,
        rb"secret" + _ASSIGNED,
        rb"token" + _ASSIGNED,
        rb"passw(?:or)?d" + _ASSIGNED,
        rb"bearer[ \t]++(?=[a-z._~+/-]*+\d|\w{24})((?=[\w.~+/-]{8})[\w~+/-]++(?:\.[\w~+/-]++)*+=*+)",
        rb"""authorization["']?:[ \t]*+["']?(?:bearer|basic|token)[ \t]++((?=[\w.~+/-]{8})[\w.~+/-]++=*+)""",
    )
)
# An unquoted name is code when it is an attribute of a usual object, or a variable named after what it holds.
_OBJECTS = (
    rb"self|this|cls|settings|config|conf|cfg|options|opts|args|params|props|os|process|env|environ|var|vars|"
    rb"secrets|credentials|creds|request|req|response|resp|res|form|data|ctx|context|app|session|constants"
)
_NAME = rb"[a-z_]\w*+"
_HOLDS_A_SECRET = rb"(?:passw(?:or)?d|pwd|secret|token|key)(?:_?v?\d\d?)?"
_CODE = re.compile(
    rb"(?:[:=][ \t]*+(?:(?:%b)(?:\.%b)++|\$\w*_%b)" % (_OBJECTS, _NAME, _HOLDS_A_SECRET)
    + rb"|[ \t]=[ \t]++(?=[\w.]*?(?:[._]%b\b|\.\w*_))%b(?:\.%b)*+)\.?\Z" % (_HOLDS_A_SECRET, _NAME, _NAME)
)
_LONGEST_CODE = 120
_SECRET_FIELD = re.compile(
    r"(?:(?:api|secret|access|private)[_ -]?key|secret|token|passw(?:or)?d|authorization)$", re.IGNORECASE
)


def mask(text: str) -> str:
    data = text.encode("utf-8", "surrogatepass")
    spans = [*_vendor_keys(data), *_marked_secrets(data)]
    if not spans:
        return text
    # The spans count bytes, and Latin-1 has one character for each.
    return without(data.decode("latin-1"), spans).encode("latin-1").decode("utf-8", "surrogatepass")


def is_secret_field(name: str) -> bool:
    return _SECRET_FIELD.search(name[-16:]) is not None


def without(text: str, spans: Iterable[Span]) -> str:
    """Spans that overlap are covered as one."""
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start < merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    pieces: list[str] = []
    done = 0
    for start, end in merged:
        pieces += [text[done:start], MASK if end - start >= len(MASK) else "*" * (end - start)]
        done = end
    return "".join([*pieces, text[done:]])


def _vendor_keys(data: bytes) -> Iterator[Span]:
    shapes = data.translate(_KEY_CHARACTERS) + b" "
    end = 0
    while (start := shapes.find(_SHORTEST_KEY, end)) >= 0:
        end = shapes.find(b" ", start)
        for match in _VENDOR_KEY.finditer(data, start, end):
            yield match.span()


def _marked_secrets(data: bytes) -> Iterator[Span]:
    lowered = data.lower()
    if b"-" in data:
        yield from (match.span(1) for match in _PRIVATE_KEY.finditer(data))
    if b"@" in data:
        yield from (match.span(1) for match in _URL_PASSWORD.finditer(data))
    for rule in _LABELLED:
        if rule.search(lowered):
            yield from (match.span(1) for match in rule.finditer(lowered) if not _is_code(match))


def _is_code(match: re.Match[bytes]) -> bool:
    """Whether the value only names the place where the secret is kept."""
    return len(match[0]) <= _LONGEST_CODE and _CODE.search(match[0]) is not None

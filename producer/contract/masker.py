"""What a caller wants masked, applied to a text, a JSON value or a note."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pkgutil import resolve_name
from typing import Any

from producer.contract.errors import InvalidInputError
from producer.contract.masking import MASK, Span, is_secret_field, mask, without
from producer.contract.text import clean

PersonalData = bool | str | Iterable[str]
"""True for every kind, or some of "card", "iban", "national_id", "phone" and "email"."""
Patterns = str | re.Pattern[str] | Iterable[str | re.Pattern[str]]
MaskFunction = str | Callable[[str], str]
"""A function from text to text, or its name as "module:function"."""

TRUE_WORDS = ("1", "true", "t", "yes", "y", "on")
FALSE_WORDS = ("0", "false", "f", "no", "n", "off")

_NOTE_TEXTS = ("content", "context", "category", "details", "tags", "context_tags")
_WRITE_TEXT = ("notes/add", "notes/update", "notes/tag", "notes/restore", "items/put")
_ITEM = "store_item"
_SHORTEST_NUMBER = 10**6


@dataclass(frozen=True, slots=True)
class Masker:
    """Credentials go first, then personal data and patterns, and the function gets what is left."""

    credentials: bool = True
    find: Callable[[str, str], Iterable[Span]] | None = None
    patterns: tuple[re.Pattern[str], ...] = ()
    function: Callable[[str], str] | None = None

    @property
    def is_personal(self) -> bool:
        """Whether it masks more than credentials."""
        return bool(self.find or self.patterns or self.function)

    def text(self, text: str, field: str = "") -> str:
        text = mask(text) if self.credentials else text
        if not text or not self.is_personal:
            return text
        spans = [match.span() for pattern in self.patterns for match in pattern.finditer(text) if match[0]]
        text = without(text, [*spans, *(self.find(text, field) if self.find else ())])
        return _by_function(self.function, text) if self.function else text

    def json(self, value: Any, field: str = "") -> Any:
        """Mask every string in a JSON value, and the whole of one whose field is named like a secret."""
        if isinstance(value, str):
            is_secret = self.credentials and len(value) >= len(MASK) and is_secret_field(field)
            return MASK if is_secret else self.text(value, field)
        if isinstance(value, dict):
            return dict(zip(self._names(value), map(self.json, value.values(), map(str, value)), strict=True))
        if isinstance(value, list | tuple):
            return [self.json(item, field) for item in value]
        if self.is_personal and type(value) in (int, float) and value >= _SHORTEST_NUMBER and value % 1 == 0:
            masked = self.text(written := str(int(value)), field)
            return value if masked == written else masked
        return value

    def changes(self, operation: str) -> bool:
        """Whether a client has to mask this operation's arguments. The store masks credentials by itself."""
        return self.is_personal and operation in _WRITE_TEXT

    def arguments(self, operation: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
        if operation == "notes/restore":
            return {**arguments, "records": [self.note(record) for record in arguments["records"]]}
        if operation == "items/put":
            text = arguments.get("text")
            masked = {"value": self.item(arguments["value"]), **({"text": self.text(text)} if text else {})}
            return {**arguments, **masked}
        return self.note(arguments)

    def item(self, value: str) -> str:
        """A stored item's JSON. Programs read it back, so only what the caller asked for is masked."""
        if not self.is_personal:
            return value
        try:
            parsed = json.loads(value)
        except ValueError:
            raise InvalidInputError("The value of a stored item must be JSON.") from None
        masked = replace(self, credentials=False).json(parsed)
        return value if masked == parsed else json.dumps(masked, ensure_ascii=False)

    def note(self, fields: Mapping[str, Any]) -> dict[str, Any]:
        """A copy of a note's fields as JSON. One of a wrong type is left for the store to refuse."""
        masked = {name: self.json(fields[name]) for name in _NOTE_TEXTS if fields.get(name)}
        if fields.get("kind") == _ITEM and isinstance(value := fields.get("context"), str):
            # Its details are its key.
            masked |= {"context": self.item(value), "details": fields.get("details")}
        return {**fields, **masked}

    def _names(self, value: dict[Any, Any]) -> Iterable[Any]:
        """Keys can be addresses too. Those that become alike are numbered, so that no value is lost."""
        if not (self.find or self.patterns):
            return value
        unnamed = replace(self, credentials=False, function=None)
        masked = [unnamed.text(name) if isinstance(name, str) else name for name in value]
        return [
            new if new == old else f"{new} {place}"
            for place, (old, new) in enumerate(zip(value, masked, strict=True), 1)
        ]


def masker(
    credentials: bool = True,
    personal_data: PersonalData | None = None,
    patterns: Patterns | None = None,
    function: MaskFunction | None = None,
) -> Masker:
    """From arguments, or from the text of their variables."""
    return Masker(credentials, _finder(personal_data), _compiled(patterns), _resolved(function))


def _by_function(function: Callable[[str], str], text: str) -> str:
    try:
        masked = function(text)
    except Exception as error:
        problem = f"raised {type(error).__name__}"
    else:
        if isinstance(masked, str):
            return clean(masked)
        problem = f"returned {type(masked).__name__} instead of a string"
    # Raised out here, since the function's own error may quote the text.
    raise InvalidInputError(f"mask_function {problem}, so the text was refused.")


def _finder(wanted: PersonalData | None) -> Callable[[str, str], Iterable[Span]] | None:
    if isinstance(wanted, str):
        word = "true" if wanted.strip().lower() == "all" else wanted.strip().lower()
        wanted = (
            word in TRUE_WORDS if word in TRUE_WORDS + FALSE_WORDS else re.findall(r"[^\s,\[\]\"']+", word)
        )
    if not wanted:
        return None
    try:
        from producer.contract.personal import FINDERS, personal_data
    except ModuleNotFoundError as error:
        raise InvalidInputError(
            f"mask_personal_data needs {error.name}. Install the extra: pip install '.[personal-data]'"
        ) from None
    kinds = list(FINDERS) if wanted is True else list(wanted) if isinstance(wanted, Iterable) else [wanted]
    if not all(isinstance(kind, str) and kind in FINDERS for kind in kinds):
        raise InvalidInputError(f"mask_personal_data must be true, false or some of {', '.join(FINDERS)}.")
    return partial(personal_data, kinds)


def _compiled(patterns: Patterns | None) -> tuple[re.Pattern[str], ...]:
    try:
        if isinstance(patterns, str) and re.match(r'\s*\[\s*(?:"|\]\s*$)', patterns):
            patterns = json.loads(patterns)
        listed = [patterns] if isinstance(patterns, str | re.Pattern) else patterns or ()
        compiled = tuple(re.compile(pattern) for pattern in listed if pattern != "")
        for pattern in compiled:
            pattern.search("")  # A pattern of bytes fails now, and not at every event.
    except (re.error, TypeError, ValueError) as error:
        raise InvalidInputError(
            f"mask_patterns must be a regular expression or a list of them, as JSON in a variable: {error}."
        ) from None
    return compiled


def _resolved(function: MaskFunction | None) -> Callable[[str], str] | None:
    if function is None or function == "":
        return None
    try:
        found = resolve_name(function) if isinstance(function, str) else function
    except (ImportError, AttributeError, ValueError) as error:
        raise InvalidInputError(f"mask_function must name a function as module:function: {error}.") from None
    if not callable(found):
        raise InvalidInputError("mask_function must be a function from text to text.")
    return found

"""Building a request and reading its reply, with no I/O, so that any client can share them.

Arguments are checked here, in the caller, so that an outage never hides a mistake.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from datetime import date, datetime, tzinfo
from typing import Any, cast

import orjson
from typing_extensions import TypedDict

from producer.contract import errors
from producer.contract.arguments import (
    UNSET,
    check_count,
    check_flag,
    check_id,
    check_seconds,
    check_shared,
    listed,
)
from producer.contract.conversation import spoken_messages
from producer.contract.errors import InvalidInputError, LimitError, ResonanceError, UnavailableError
from producer.contract.filters import checked_filter
from producer.contract.limits import DEFAULT_TOKENS, MAX_QUERY_CHARS, MAX_QUERY_MESSAGES
from producer.contract.results import ContextBlock, RecallResult, empty_recall
from producer.contract.text import clean
from producer.contract.times import format_time, parse_time, stamp, stamp_after_all
from producer.contract.zones import check_zone, query_times

_BY_STATUS: Mapping[int, type[ResonanceError]] = {
    400: errors.InvalidInputError,
    401: errors.AccessError,
    403: errors.AccessError,
    404: errors.NotFoundError,
    409: errors.MismatchError,
    413: errors.LimitError,
    422: errors.InvalidInputError,
}

Query = str | Sequence[Any]
"""Text, or a conversation's messages in any form that `remember` takes."""
TokenCounter = Callable[[str], int]


class QueryOptions(TypedDict, total=False):
    """The keyword arguments of `recall` and `context`. Apart from `user`, `None` means left out."""

    user: str
    shared: Sequence[str] | None
    session: str | None
    at: str | datetime | None
    time_zone: str | tzinfo | None
    as_of: str | datetime | None
    after: str | None
    timeout: float | None
    strict: bool | None
    explain: bool | None
    hops: int | None
    since: str | datetime | None
    until: str | datetime | None
    role: str | None
    exclude_session: str | None
    metadata: Mapping[str, Any] | None


class ContextOptions(QueryOptions, total=False):
    max_associations: int | None
    semantic_results: int | None
    count_tokens: TokenCounter | None


def _time(value: object, what: str) -> str:
    return format_time(parse_time(value, what))


_CHECKS: dict[str, Callable[[object, str], object]] = {
    **dict.fromkeys(("max_associations", "semantic_results", "max_tokens", "hops"), check_count),
    **dict.fromkeys(("session", "after", "role", "exclude_session"), check_id),
    **dict.fromkeys(("at", "as_of", "since", "until"), _time),
    **dict.fromkeys(("explain", "strict"), check_flag),
    "shared": check_shared,
    "time_zone": check_zone,
    "timeout": check_seconds,
    "metadata": lambda value, _: checked_filter(value),
}


def given(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """An argument that is `None` is left out, so that the store's default holds."""
    return {name: value for name, value in arguments.items() if value is not None}


def query_arguments(query: object, options: Mapping[str, object]) -> dict[str, Any]:
    """The query and its options as JSON, without `user`, which the caller resolves."""
    asked = _query(query)
    if unknown := options.keys() - _CHECKS.keys() - {"user"}:
        raise TypeError(f"Unexpected keyword argument {min(unknown)!r}.")
    checked = {name: _CHECKS[name](value, name) for name, value in given(options).items() if name != "user"}
    return {"query": asked, **checked, **query_times(options)}


def _query(query: object) -> str | list[dict[str, str]]:
    if isinstance(query, list | tuple):
        spoken = spoken_messages(query)[-MAX_QUERY_MESSAGES:]
        return [{"role": one["role"], "content": clean(_ends(one["content"]))} for one in spoken]
    if not isinstance(query, str):
        raise InvalidInputError(f"query must be a string or a list of messages, not {type(query).__name__}.")
    if len(query) > MAX_QUERY_CHARS:
        raise LimitError(f"query is over the limit of {MAX_QUERY_CHARS} characters.")
    return clean(query)


def _ends(text: str, characters: int = 4000) -> str:
    """Around a long paste, the question is at one end or the other."""
    return text if len(text) <= 2 * characters else f"{text[:characters]}\n{text[-characters:]}"


class BlockRequest:
    """The calls for one block. With a caller's counter, the store's budget is scaled until the block fits."""

    _MOST_CALLS = 6

    def __init__(self, arguments: dict[str, Any], count: object) -> None:
        if count is not None and not callable(count):
            raise InvalidInputError("count_tokens must be a function from text to its number of tokens.")
        self.arguments: dict[str, Any] | None = arguments
        self.block: ContextBlock = _block({})
        self._first, self._count, self._calls = dict(arguments), count, 0

    def answered(self, answer: dict[str, Any]) -> None:
        """Take an answer. `arguments` is then those of the next call, or None."""
        block, self.arguments = _block(answer), None
        self._calls += 1
        if self._count is None or not block["context"]:
            self.block = self.block if self.block["context"] else block
            return
        limit, estimated = self._first.get("max_tokens", DEFAULT_TOKENS), block["tokens"]
        counted = block["tokens"] = check_count(self._count(block["context"]), "The result of count_tokens")
        if counted <= limit:
            self.block = block
        has_room = self._calls == 1 and 0 < counted < 0.85 * limit < estimated
        if (counted > limit or has_room) and self._calls < self._MOST_CALLS:
            scaled = int((estimated or limit) * limit / counted * (1 - 0.03 * self._calls**2))
            # `explain` keeps the same messages from being credited twice.
            self.arguments = {**self._first, "max_tokens": max(0, min(scaled, 10**9)), "explain": True}


def _block(answer: dict[str, Any]) -> ContextBlock:
    empty = {"context": "", "message_ids": [], "note_ids": [], "tokens": 0, "degraded": None}
    return cast(ContextBlock, empty | answer)


def forget_arguments(user: object, purge: object, dry_run: object, **selectors: object) -> dict[str, Any]:
    arguments: dict[str, Any] = {"user": check_id(user, "user")}
    arguments |= {name: check_id(value, name) for name, value in selectors.items() if value is not UNSET}
    if purge is not None:
        arguments["purge"] = check_flag(purge, "purge")
    if check_flag(dry_run, "dry_run"):
        arguments["dry_run"] = True
    return {**arguments, "submitted": format_time(stamp_after_all())}


def merge_arguments(user: object, into: object) -> dict[str, Any]:
    names = {"user": check_id(user, "user"), "into": check_id(into, "into")}
    return {**names, "submitted": format_time(stamp_after_all())}


def note_arguments(
    *, tags: Any = None, details: object = None, at: object = None, **fields: object
) -> dict[str, Any]:
    """For a write. `submitted` lets the store drop one that an erasure has overtaken."""
    if isinstance(details, Mapping):
        details = {name: one.isoformat() if isinstance(one, date) else one for name, one in details.items()}
    elif details is not None:
        raise InvalidInputError(f"details must be a mapping, not {type(details).__name__}.")
    at = None if at is None else format_time(parse_time(at))
    return {**fields, "tags": listed(tags), "details": details, "at": at, "submitted": format_time(stamp())}


def pending_arguments(
    user: str, submitted: Mapping[str, str | None], timeout: float, *, replacing: bool = False
) -> dict[str, Any]:
    """With `since`, the store tells an id that was forgotten from one that has been sent again after that.

    For events that are `replacing` others, the versions before them do not end the wait.
    """
    since = min(filter(None, submitted.values()), key=parse_time, default=None)
    version = since if replacing else None
    return given(
        {"user": user, "ids": list(submitted), "since": since, "version": version, "timeout": timeout}
    )


def recall_result(answer: dict[str, Any]) -> RecallResult:
    result: dict[str, Any] = {**empty_recall(None), **answer}
    result["associations"] = {
        concept: [tuple(pair) for pair in pairs] for concept, pairs in result["associations"].items()
    }
    return cast(RecallResult, result)


def headers(api_key: str | None) -> dict[str, str]:
    plain = {"Content-Type": "application/json"}
    if not api_key:
        return plain
    # The HTTP library would refuse it later, quoting the key in its error.
    if not (
        isinstance(api_key, str) and api_key.strip() and api_key.isascii() and api_key.strip().isprintable()
    ):
        raise InvalidInputError("The API key must be a string of printable ASCII characters.")
    return {**plain, "Authorization": f"Bearer {api_key.strip()}"}


def encode(body: Mapping[str, Any]) -> bytes:
    try:
        return json.dumps(body, allow_nan=False, separators=(",", ":")).encode()
    except (TypeError, ValueError, RecursionError) as error:
        raise InvalidInputError(f"The arguments must be JSON values: {error}.") from None


def read_reply(status: int, content: bytes, address: str) -> dict[str, Any]:
    """The store's answer, or its error raised as ours."""
    body = _decode(content)
    if body is not None and 200 <= status < 300:
        return body
    if body is not None and isinstance(body.get("error"), str) and isinstance(body.get("detail"), str):
        locked = body["error"] == errors.FolderLockedError.kind
        raise (errors.FolderLockedError if locked else _BY_STATUS.get(status, UnavailableError))(
            body["detail"]
        )
    # Any other answer is a proxy's, or another program's, and says nothing about the input itself.
    kind = _BY_STATUS[status] if status in (401, 403, 413) else UnavailableError
    raise kind(f"{address} answered HTTP {status}, and not as a store does. Check RESONANCE_URL.")


def _decode(content: bytes) -> dict[str, Any] | None:
    try:
        body = orjson.loads(content)
    except orjson.JSONDecodeError:
        return None
    return body if isinstance(body, dict) else None

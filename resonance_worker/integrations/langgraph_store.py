"""LangGraph's `BaseStore`, over either memory class."""

import asyncio
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime
from functools import partial
from itertools import takewhile
from typing import Any
from uuid import UUID

from langgraph.store.base import (
    BaseStore,
    GetOp,
    Item,
    ListNamespacesOp,
    Op,
    PutOp,
    Result,
    SearchItem,
    SearchOp,
    get_text_at_path,
)

from producer.contract.arguments import check_count
from producer.contract.errors import InvalidInputError, LimitError
from producer.contract.limits import MAX_NOTES_PAGE
from producer.contract.text import clean
from producer.contract.times import format_time, stamp
from producer.memory import BaseMemory
from resonance_worker.integrations.namespace_owners import NamespaceOwners
from resonance_worker.rules import items

MAX_VALUE_CHARS = 100_000
_WHOLE_VALUE = "$"


class ResonanceStore(BaseStore):
    """`users` says where namespaces name a user, as in `[("memories", "{user}")]`, so that `forget` finds
    their items. Other namespaces are the memory's own user's. `fields` are the paths that search goes by.
    """

    def __init__(
        self, memory: BaseMemory, *, users: Iterable[Sequence[str]], fields: Sequence[str] = (_WHOLE_VALUE,)
    ) -> None:
        if not isinstance(memory, BaseMemory):
            raise InvalidInputError(
                f"memory must be a ResonanceMemory or a Producer, not {type(memory).__name__}."
            )
        self._memory = memory
        self._owners = NamespaceOwners(users)
        self._fields = _checked_paths(fields, "fields")

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        """As in LangGraph's own stores, reads come before the batch's writes, and a key's last write wins."""
        ops = list(ops)
        last = {(tuple(op.namespace), op.key): op for op in ops if isinstance(op, PutOp)}
        writes = [self._write(op) for op in last.values()]
        results = [self._read(op) for op in ops]
        for write in writes:
            write()
        return results

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return await asyncio.to_thread(self.batch, list(ops))

    def _read(self, op: Op) -> Result:
        if isinstance(op, GetOp):
            found = self._memory._run("items/get", **self._address(op))["items"]
            return Item(**_item_fields(found[0])) if found else None
        if isinstance(op, SearchOp):
            return self._search(op)
        if isinstance(op, ListNamespacesOp):
            return self._namespaces(op)
        if isinstance(op, PutOp):
            return None
        raise InvalidInputError(f"{type(op).__name__} is not an operation of a store.")

    def _search(self, op: SearchOp) -> list[SearchItem]:
        prefix = _checked_labels(op.namespace_prefix)
        asked = {"prefix": prefix, "query": op.query, "filter": json.loads(_json(op.filter or {}, "filter"))}
        found = self._pages("items/search", "items", op, asked | self._owners.scope(prefix))
        return [SearchItem(**_item_fields(one), score=one["score"]) for one in found]

    def _namespaces(self, op: ListNamespacesOp) -> list[tuple[str, ...]]:
        conditions = op.match_conditions or ()
        matches = [{"end": one.match_type, "labels": _checked_labels(one.path)} for one in conditions]
        prefix = next((one.path for one in conditions if one.match_type == "prefix"), ())
        scope = self._owners.scope(list(takewhile(items.ANY_LABEL.__ne__, prefix)))
        asked = {"matches": matches, "max_depth": op.max_depth, **scope}
        return [tuple(one) for one in self._pages("items/namespaces", "namespaces", op, asked)]

    def _pages(
        self, operation: str, field: str, op: SearchOp | ListNamespacesOp, asked: Mapping[str, Any]
    ) -> list[Any]:
        limit, offset = check_count(op.limit, "limit"), check_count(op.offset, "offset")
        found: list[Any] = []
        while wanted := min(MAX_NOTES_PAGE, limit - len(found)):
            page = self._memory._run(operation, **asked, limit=wanted, offset=offset + len(found))[field]
            found += page
            if len(page) < wanted:
                break
        return found

    def _write(self, op: PutOp) -> partial[Any]:
        """Made before any is run, so that a bad value stops the whole batch."""
        address = self._address(op)
        if op.value is None:
            note_id = items.note_id(items.path_of(address["namespace"]), op.key)
            return partial(self._memory.delete_note, note_id, user=address["user"])
        if op.ttl is not None:
            raise NotImplementedError("ResonanceStore does not support TTLs. Leave out ttl.")
        value = _json(op.value, "value")
        paths = self._fields if op.index in (None, True) else _checked_paths(op.index or (), "index")
        text = _text(json.loads(value), paths)
        submitted = format_time(stamp())
        return partial(self._memory._run, "items/put", **address, value=value, text=text, submitted=submitted)

    def _address(self, op: GetOp | PutOp) -> dict[str, Any]:
        if not isinstance(op.key, str) or clean(op.key) != op.key:
            raise InvalidInputError("A key must be a string, without NUL or a lone surrogate.")
        user, labels = self._owners.locate(_checked_labels(op.namespace))
        return {"user": self._memory._user(user), "namespace": labels, "item_key": op.key}


def _checked_labels(namespace: Sequence[str]) -> list[str]:
    """A label with a period would be taken for two, and an empty one for the user's name."""
    if isinstance(namespace, str) or not all(
        isinstance(label, str) and label and "." not in label and clean(label) == label for label in namespace
    ):
        raise InvalidInputError(
            "A namespace must be a tuple of strings that are not empty and have no period."
        )
    return list(namespace)


def _checked_paths(paths: Any, what: str) -> list[str]:
    if not isinstance(paths, list | tuple) or not all(isinstance(path, str) for path in paths):
        raise InvalidInputError(f'{what} must be a list of paths, such as ["title", "tags[*]"].')
    return list(paths)


def _json(value: object, what: str) -> str:
    if not isinstance(value, Mapping):
        raise InvalidInputError(f"{what} must be a mapping, not {type(value).__name__}.")
    try:
        text = json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=_plain)
    except (TypeError, ValueError, RecursionError) as error:
        raise InvalidInputError(f"{what} must hold only what JSON can: {error}.") from None
    # A lone surrogate becomes its JSON escape.
    text = text.encode(errors="backslashreplace").decode()
    if len(text) > MAX_VALUE_CHARS:
        raise LimitError(f"{what} is over the limit of {MAX_VALUE_CHARS} characters as JSON.")
    return text


def _plain(value: object) -> object:
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, UUID):
        return str(value)
    raise TypeError(f"it has a {type(value).__name__}")


def _text(value: dict[str, Any], paths: Sequence[str]) -> str | None:
    """What search goes by, and what a context block quotes."""
    pieces: list[str] = []
    for path in paths:
        pieces += _lines(value, "") if path == _WHOLE_VALUE else get_text_at_path(value, path)
    return clean("\n".join(pieces)).strip()[:MAX_VALUE_CHARS] or None


def _lines(value: Any, name: str) -> Iterator[str]:
    """Each field as "name: value", which reads and embeds better than JSON."""
    if isinstance(value, dict):
        for inner, one in value.items():
            # LangMem wraps each memory in a field of this name.
            yield from _lines(one, name if inner == "content" else f"{name} {inner}".strip())
    elif isinstance(value, list):
        for one in value:
            yield from _lines(one, name)
    elif value not in (None, ""):
        yield f"{name}: {value}" if name else str(value)


def _item_fields(found: Mapping[str, Any]) -> dict[str, Any]:
    times = {name: datetime.fromisoformat(found[name]) for name in ("created_at", "updated_at")}
    namespace, value = tuple(found["namespace"]), json.loads(found["value"])
    return {"namespace": namespace, "key": found["item_key"], "value": value, **times}

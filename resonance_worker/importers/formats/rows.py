"""Records with named fields: our own events, and the rows of a log with one exchange or one message each."""

import json
from collections.abc import Hashable, Iterator, Mapping
from typing import Any

from producer.contract.errors import InvalidInputError
from producer.contract.messages import checked_content
from resonance_worker.importers.exchanges import NO_TEXT, Thread, Turn, known_role, spoken
from resonance_worker.importers.fields import FieldNames, owners, simplified
from resonance_worker.importers.items import Entry, Item, Notice, Skip
from resonance_worker.importers.reading import Reading
from resonance_worker.importers.shapes import id_in

MAX_OPEN_THREADS = 10_000
_STRUCTURED = ("messages", "metadata", "context", "pairs", "generation")
_PEOPLE = Notice("Speakers with names of their own were taken to be people, with the role of user.")


class Rows:
    """Reads one file's rows. A message waits here for its answers, so `end` must be called."""

    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._threads: dict[Hashable, Thread] = {}

    def read(
        self, names: FieldNames, row: Mapping[str, Any], place: str, format: str, array: int | None = None
    ) -> Iterator[Item]:
        given = names.values(row)
        fields = self._shared(given)
        at = self._reading.dates.read(written_time(given))
        if names.shape == "event":
            yield self._event(given, fields | ({"at": at} if at else {}), place, format)
            return
        label = given.get("role") or given.get("name")
        identity = {name: id_in(given.get(name), name) for name in ("id", "name")}
        turn = spoken(label, checked_content(given["content"]), at=at, **identity)
        if known_role(label) is None:
            yield _PEOPLE
        yield from self.add(turn, place, format, array, fields, _structure(given.get("metadata"), "metadata"))

    def add(
        self,
        turn: Turn | Skip,
        place: str,
        format: str,
        array: int | None,
        fields: Mapping[str, str],
        metadata: object = None,
    ) -> Iterator[Item]:
        """Messages in one JSON `array` are a whole conversation. In a log, conversations may interleave."""
        if isinstance(turn, Skip):
            yield turn
            return
        key = (array, *fields.items())
        whole = array is not None and "session" not in fields
        thread = self._threads.pop(key, None) or Thread(self._reading, fields, format, whole=whole)
        self._threads[key] = thread
        yield from thread.add(turn, place, metadata)
        if len(self._threads) > MAX_OPEN_THREADS:
            yield from self._threads.pop(next(iter(self._threads))).end()

    def end(self) -> Iterator[Item]:
        for thread in self._threads.values():
            yield from thread.end()
        self._threads.clear()

    def _shared(self, given: Mapping[str, Any]) -> dict[str, str]:
        session = id_in(given.get("session"), "session")
        return owners(given, self._reading.options) | ({"session": session} if session else {})

    def _event(self, given: Mapping[str, Any], fields: dict[str, Any], place: str, format: str) -> Item:
        event = fields | {name: given[name] for name in ("user_input", "agent_response") if name in given}
        if all(event.get(name, "-") in ("", None) for name in ("user_input", "agent_response")):
            return NO_TEXT._replace(times=2)
        for name in _STRUCTURED:
            if (value := _structure(given.get(name), name)) is not None:
                event[name] = value
        if isinstance(event.get("messages"), list):
            event["messages"] = [_tidied(message) for message in event["messages"]]
        event["id"] = id_in(given.get("id"), "id") or self._reading.content_id(event)
        if submitted := self._reading.dates.read(given.get("submitted")):
            event["submitted"] = submitted
        return Entry("event", event, place, format)


def written_time(given: Mapping[str, Any]) -> object:
    """A record's time, with its date and its time of day joined if they are apart."""
    return f"{given['at']} {given['time']}" if given.get("at") and given.get("time") else given.get("at")


def _structure(value: object, field: str) -> object:
    """A table's cell holds JSON as text. A context may also be the block that the agent was given."""
    if not isinstance(value, str):
        return value
    try:
        return json.loads(value) if value.strip() else None
    except (ValueError, RecursionError):
        if field == "context":
            return value
        raise InvalidInputError(f"{field} must be JSON.") from None


def _tidied(message: object) -> object:
    if not isinstance(message, dict):
        return message
    tidy = {key if "_" in key else simplified(key): value for key, value in message.items()}
    if isinstance(role := known_role(tidy.get("role")), str):
        tidy["role"] = role
    if type(tidy.get("id")) is int:
        tidy["id"] = str(tidy["id"])
    return tidy

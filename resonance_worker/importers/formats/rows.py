"""Records with named fields: our own events, and the rows of a log with one exchange or one message each."""

import json
from collections.abc import Hashable, Iterator, Mapping
from typing import Any

from producer.contract.errors import InvalidInputError
from producer.contract.events import accept
from producer.contract.former_ids import former_text
from producer.contract.zones import check_zone
from resonance_worker.importers.exchanges import (
    NO_TEXT,
    ChatMessage,
    EventBuilder,
    chat_message,
    known_role,
    message_text,
)
from resonance_worker.importers.fields import FieldNames, owners, simplified
from resonance_worker.importers.formats import librechat
from resonance_worker.importers.reading import (
    MAX_RECORD_VALUES,
    Entry,
    FileContext,
    Item,
    Notice,
    Skip,
    id_in,
    over_the_limit,
)
from resonance_worker.json_extent import has_more_values

MAX_OPEN_CONVERSATIONS = 10_000
_STRUCTURED = ("messages", "metadata", "context", "pairs", "generation", "author")
_PEOPLE = Notice("Speakers with names of their own were taken to be people, with the role of user.")
_UNKNOWN_ZONE = Notice(
    "Time zones that are not an IANA name or an offset, such as Europe/Oslo or +01:00, were ignored."
)


class RowReader:
    """Reads one file's rows. A message waits here for its answers, so `end` must be called."""

    def __init__(self, context: FileContext) -> None:
        self._context = context
        self._builders: dict[Hashable, EventBuilder] = {}

    def read(
        self, names: FieldNames, row: Mapping[str, Any], place: str, format: str, array: int | None = None
    ) -> Iterator[Item]:
        given = names.values(row)
        fields = self._shared(given)
        zone = str(given.get("time_zone") or "").strip() or None
        try:
            zone = zone and check_zone(zone)
        except InvalidInputError:
            zone = None
            yield _UNKNOWN_ZONE
        at, zone = self._context.dates.read_with_zone(written_time(given), zone)
        if names.shape == "event":
            yield self._event(given, fields | ({"at": at} if at else {}), zone, place, format)
            return
        label = given.get("role") or given.get("name")
        if librechat.BY_USER in row:
            label = librechat.role_by(row[librechat.BY_USER])
        content = given["content"]
        former = former_text(content) if isinstance(content, list) else None
        identity = {name: id_in(given.get(name), name) for name in ("id", "name")}
        turn = chat_message(label, message_text(content), at=at, former=former, **identity)
        if known_role(label) is None:
            yield _PEOPLE
        yield from self.add(
            turn, place, format, array, fields, _structure(given.get("metadata"), "metadata"), zone
        )

    def add(
        self,
        turn: ChatMessage | Skip,
        place: str,
        format: str,
        array: int | None,
        fields: Mapping[str, str],
        metadata: object = None,
        zone: str | None = None,
    ) -> Iterator[Item]:
        """Messages in one JSON `array` are a whole conversation. In a log, conversations may interleave."""
        if isinstance(turn, Skip):
            yield turn
            return
        key = (array, *fields.items())
        whole = array is not None and "session" not in fields
        builder = self._builders.pop(key, None) or EventBuilder(self._context, fields, format, whole=whole)
        self._builders[key] = builder
        yield from builder.add(turn, place, metadata, zone)
        if len(self._builders) > MAX_OPEN_CONVERSATIONS:
            yield from self._builders.pop(next(iter(self._builders))).end()

    def end(self) -> Iterator[Item]:
        for builder in self._builders.values():
            yield from builder.end()
        self._builders.clear()

    def _shared(self, given: Mapping[str, Any]) -> dict[str, str]:
        session = id_in(given.get("session"), "session")
        return owners(given, self._context.options) | ({"session": session} if session else {})

    def _event(
        self, given: Mapping[str, Any], fields: dict[str, Any], zone: str | None, place: str, format: str
    ) -> Item:
        event = fields | {
            name: given[name] for name in ("user_input", "agent_response", "title") if name in given
        }
        if all(event.get(name, "-") in ("", None) for name in ("user_input", "agent_response")):
            return NO_TEXT._replace(times=2)
        for name in _STRUCTURED:
            if (value := _structure(given.get(name), name)) is not None:
                event[name] = value
        if isinstance(event.get("messages"), list):
            event["messages"] = [_tidied(message) for message in event["messages"]]
        event["id"] = id_in(given.get("id"), "id") or self._content_id(event, fields)
        if submitted := self._context.dates.read(given.get("submitted")):
            event["submitted"] = submitted
        # The zone is no part of the id, so that a file which was imported without it is not imported twice.
        return Entry("event", event | ({"time_zone": zone} if zone else {}), place, format)

    def _content_id(self, event: dict[str, Any], shared: Mapping[str, Any]) -> str:
        # Hashing takes many times the size of the text, so the text is held to its limits first.
        accept({name: value for name, value in event.items() if name not in shared}, mask=False)
        return self._context.content_id(event)


def written_time(given: Mapping[str, Any]) -> object:
    """A record's time, with its date and its time of day joined if they are apart."""
    return f"{given['at']} {given['time']}" if given.get("at") and given.get("time") else given.get("at")


def _structure(value: object, field: str) -> object:
    """A table's cell holds JSON as text. A context may also be the block that the agent was given."""
    if not isinstance(value, str):
        return value
    if has_more_values(value, MAX_RECORD_VALUES):
        raise over_the_limit(MAX_RECORD_VALUES, "JSON values")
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

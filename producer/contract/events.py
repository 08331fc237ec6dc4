"""The event, in the one form that the queue, HTTP and files share, and how a caller's input becomes one."""

from collections.abc import Mapping
from datetime import UTC, tzinfo
from typing import Any, NotRequired

from typing_extensions import TypedDict

from producer.contract import limits
from producer.contract.arguments import UNSET, check_flag, check_id, check_shared, new_id
from producer.contract.documents import DOCUMENT, checked_title, sections
from producer.contract.errors import InvalidInputError, LimitError
from producer.contract.former_ids import checked_former_ids, recognisable
from producer.contract.masked_events import masked, with_masked_document
from producer.contract.masker import Masker
from producer.contract.masking import mask as mask_text
from producer.contract.messages import Message, checked_content, checked_messages
from producer.contract.metadata import checked_metadata
from producer.contract.pairs import checked_pairs, context_pairs
from producer.contract.text import utf8_size
from producer.contract.times import DAY, format_time, now, parse_time, stamp, steady
from producer.contract.zones import check_zone, stated_zone, zone_named


class Author(TypedDict):
    """The user who gave an event to a shared memory, and the id that it has in their own."""

    user: str
    id: str


class Event(TypedDict):
    """An event that has a `title`, even an empty one, is a document.

    `generation`, `pairs` and `author` are for imports: count the event at that generation, count those
    pairs, and store it as that user's contribution.
    """

    id: str
    agent: str
    user: str
    session: str | None
    at: str
    submitted: str
    metadata: dict[str, Any]
    context: list[list[str]]
    messages: list[Message]
    time_zone: NotRequired[str]
    shared: NotRequired[list[str]]
    replace: NotRequired[bool]
    title: NotRequired[str]
    author: NotRequired[Author]
    formerly: NotRequired[dict[str, list[int]]]
    generation: NotRequired[int]
    pairs: NotRequired[list[list[str]]]


_FIELDS = frozenset({*Event.__annotations__, "user_input", "agent_response", "document"})
_RARE_FIELDS = frozenset(
    {"shared", "replace", "title", "document", "author", "formerly", "generation", "pairs"}
)


def interaction(user_input: object, agent_response: object, **fields: object) -> dict[str, Any]:
    """The raw event for one exchange. A field that is `UNSET` is left out."""
    raw = {name: value for name, value in fields.items() if value is not UNSET}
    raw["user_input"], raw["agent_response"] = user_input, agent_response
    return raw


def accept(
    raw: object,
    *,
    agent: str = "default",
    user: str | None = "default",
    mask: Masker | bool = True,
    again: bool = False,
    keep_id: bool = False,
) -> Event:
    """Check an event, fill in what it lacks, and return a copy. Accepting that copy changes nothing.

    `agent` and `user` serve an event that names none. With `user=None`, it must name one. `again` is for an
    event that was accepted before, by a clock that may since have been corrected: no time is too far ahead.
    `mask=True` masks credentials. Masking more may change an id that came from the text, unless `keep_id`.
    """
    if not isinstance(raw, (dict, Mapping)):
        raise InvalidInputError(f"An event must be an object, not {type(raw).__name__}.")
    if not _FIELDS.issuperset(raw):
        raise _unknown_field(raw)
    if user is None and "user" not in raw:
        raise InvalidInputError("user is required, because require_user is set.")
    if isinstance(mask, Masker):
        if mask.is_personal:
            whole = accept(with_masked_document(raw, mask), agent=agent, user=user, mask=False, again=again)
            return accept(masked(whole, mask, keep_id=keep_id), mask=False, again=True)
        mask = mask.credentials
    given_id, session, at, submitted = raw.get("id"), raw.get("session"), raw.get("at"), raw.get("submitted")
    metadata, context = raw.get("metadata"), raw.get("context")
    zone = None if raw.get("time_zone") is None else check_zone(raw["time_zone"])
    event_id = new_id() if given_id is None else check_id(given_id, "id")
    if submitted is None:
        submitted = format_time(stamp())
    else:
        submitted = _checked_time(submitted, "submitted", None if again else limits.MAX_SUBMITTED_DAYS_AHEAD)
    if at is not None:
        at = _checked_time(at, "at", None if again else limits.MAX_DAYS_AHEAD, zone_named(zone))
    event: Event = {
        "id": event_id,
        "agent": check_id(raw.get("agent", agent), "agent"),
        "user": check_id(raw.get("user", user), "user"),
        "session": None if session is None else check_id(session, "session"),
        "at": at or submitted,
        "submitted": submitted,
        "metadata": {} if metadata is None else checked_metadata(metadata),
        "context": [] if context is None else context_pairs(context),
        "messages": _messages(raw, event_id),
    }
    if zone := zone or (None if at is None else stated_zone(raw["at"])):
        event["time_zone"] = zone
    if not _RARE_FIELDS.isdisjoint(raw):
        _add_imported(event, raw)
        _add_handling(event, raw)
    return mask_event(event) if mask else event


def mask_event(event: Event) -> Event:
    """Mask the credentials in an accepted event, in place. No text grows, so it stays within the limits."""
    for message in event["messages"]:
        message["content"] = mask_text(message["content"])
    if "title" in event:
        event["title"] = mask_text(event["title"])
        for message in event["messages"]:
            message["name"] = message["name"] and mask_text(message["name"])
    if event["metadata"]:
        event["metadata"] = Masker().json(event["metadata"])
    return event


def text_size(event: Event) -> int:
    """The bytes of text in an event, which is what its extraction costs."""
    return sum([utf8_size(message["content"]) for message in event["messages"]])


def _messages(raw: Mapping[str, Any], event_id: str) -> list[Message]:
    if "document" not in raw:
        return _listed_messages(raw, event_id) if "messages" in raw else _exchange(raw, event_id)
    if raw.keys() & {"messages", "user_input", "agent_response"}:
        raise InvalidInputError("An event is either a document or has messages, not both.")
    return sections(raw["document"], event_id)


def _exchange(raw: Mapping[str, Any], event_id: str) -> list[Message]:
    if "user_input" not in raw or "agent_response" not in raw:
        raise InvalidInputError("An event must have messages, or both user_input and agent_response.")
    asked = checked_content(raw["user_input"], "user")
    answered = checked_content(raw["agent_response"], "assistant")
    return [
        {"id": f"{event_id}:0", "role": "user", "name": None, "content": asked},
        {"id": f"{event_id}:1", "role": "assistant", "name": None, "content": answered},
    ]


def _listed_messages(raw: Mapping[str, Any], event_id: str) -> list[Message]:
    listed = raw["messages"]
    if "user_input" in raw or "agent_response" in raw:
        raise InvalidInputError("An event has either messages, or user_input and agent_response, not both.")
    if not isinstance(listed, list | tuple) or not listed:
        raise InvalidInputError("messages must be a list of at least one message.")
    messages, size = [], 0
    # An export has `pairs`, and is restored as it was stored.
    for message in checked_messages(listed, event_id, verbatim=raw.get("pairs") is not None):
        messages.append(message)
        size += utf8_size(message["content"])
        if len(messages) > limits.MAX_MESSAGES:
            raise LimitError(f"An event is over the limit of {limits.MAX_MESSAGES} messages. Split it.")
        if size > limits.MAX_EVENT_BYTES:
            raise LimitError(f"An event is over the limit of {limits.MAX_EVENT_BYTES} bytes. Split it.")
    if len({message["id"] for message in messages}) < len(messages):
        raise InvalidInputError("Two messages of one event have the same id.")
    return recognisable(messages, listed, event_id, raw.get("session"))


def _checked_time(value: object, what: str, days_ahead: int | None, zone: tzinfo = UTC) -> str:
    moment = parse_time(value, what, zone)
    if days_ahead is not None and moment > max(now(), steady()) + days_ahead * DAY:
        raise InvalidInputError(f"{what} is over the limit of {days_ahead} day(s) in the future.")
    return format_time(moment)


def _add_imported(event: Event, raw: Mapping[str, Any]) -> None:
    if (generation := raw.get("generation")) is not None:
        if type(generation) is not int or not 0 <= generation <= limits.MAX_GENERATION:
            raise InvalidInputError(f"generation must be a whole number from 0 to {limits.MAX_GENERATION}.")
        event["generation"] = generation
    if raw.get("pairs") is not None:
        event["pairs"] = checked_pairs(raw["pairs"], "pairs")
    if raw.get("formerly") is not None:
        event["formerly"] = checked_former_ids(raw["formerly"], len(event["messages"]))
    if (author := raw.get("author")) is not None:
        if not isinstance(author, Mapping) or author.keys() != {"user", "id"}:
            raise InvalidInputError("author is for exports. For a name of your own, use metadata.")
        event["author"] = Author(
            user=check_id(author["user"], "author"), id=check_id(author["id"], "author's id")
        )


def _add_handling(event: Event, raw: Mapping[str, Any]) -> None:
    """Whether it is a document, replaces an earlier event, and goes to shared memories too."""
    if "document" in raw or raw.get("title") is not None:
        if any(message["role"] != DOCUMENT for message in event["messages"]):
            raise InvalidInputError("Only a document has a title. Put your own fields in metadata.")
        event["title"], event["pairs"] = checked_title(raw.get("title")), []
    if raw.get("replace") is not None and check_flag(raw["replace"], "replace"):
        if raw.get("id") is None:
            raise InvalidInputError("replace needs the id of the event to replace.")
        event["replace"] = True
    elif "document" in raw:
        event["replace"] = True
    given = [] if raw.get("shared") is None else check_shared(raw["shared"])
    if shared := [one for one in given if one != event["user"]]:
        event["shared"] = shared


def _unknown_field(raw: Mapping[Any, Any]) -> InvalidInputError:
    """A misspelt `user` would pool customers, so no field is ignored. Only a plain name is safe to quote."""
    name = next(name for name in raw if name not in _FIELDS)
    shown = f" ({name})" if isinstance(name, str) and name.isidentifier() and len(name) <= 24 else ""
    return InvalidInputError(f"An event has an unknown field{shown}. Put your own fields in metadata.")

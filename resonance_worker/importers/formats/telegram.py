"""Telegram Desktop's JSON export, of one chat or of a whole account. Each message is an event.

Only the account's owner is the user. What others wrote is a contact's, and never enters the profile.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, get_args

from producer.contract.errors import InvalidInputError
from producer.contract.times import SECOND, parse_time
from resonance_worker.importers.dates import DateOrder, DateReader
from resonance_worker.importers.exchanges import NO_TEXT
from resonance_worker.importers.reading import (
    Entry,
    FileContext,
    Item,
    Notice,
    Problem,
    Skip,
    digest,
    id_in,
    list_in,
    object_in,
)

NAME = "Telegram"
OWNER = "personal_information"
CHAT_LISTS = ("chats", "left_chats")
SERVICE = Skip("service messages, such as calls and login codes")

_TWO_SIDED = ("personal_chat", "bot_chat")
_CHAT_TYPE = re.compile(
    "saved_messages|replies|verification_codes|(?:personal|bot)_chat|(?:private|public)_(?:group|supergroup|channel)"
)
_LOGIN_CODES = "777000"
_RICH_CHILDREN = ("title", "text", "blocks", "items", "rows", "cells", "caption")
_OWNER_UNKNOWN = Notice(
    "The export of a group does not say which member you are, so all are taken for contacts. "
    "To be the user, give your name in the chat as --user, or export the whole account."
)


def is_chat(fields: Mapping[str, Any]) -> bool:
    return isinstance(kind := fields.get("type"), str) and _CHAT_TYPE.fullmatch(kind) is not None


def recognises(record: dict[str, Any]) -> bool:
    if OWNER in record or any(
        isinstance(record.get(key), dict) and "list" in record[key] for key in CHAT_LISTS
    ):
        return True
    messages = record.get("messages")
    return isinstance(messages, list) and (
        is_chat(record)
        or any(isinstance(one, dict) and one.keys() >= {"from_id", "date"} for one in messages)
    )


def read(record: dict[str, Any], place: str, context: FileContext) -> Iterator[Item]:
    """For an export that was read whole. A large one comes a message at a time, to `read_message`."""
    listed = (one for key in CHAT_LISTS for one in list_in(object_in(record.get(key), key).get("list"), key))
    for chat in [record] if "messages" in record else listed:
        fields = {OWNER: record.get(OWNER)} | object_in(chat, "A chat")
        for number, message in enumerate(list_in(fields.get("messages"), "messages"), 1):
            try:
                yield from read_message(message, fields, f"{place}, message {number}", context)
            except InvalidInputError as error:
                yield Problem(f"{place}, message {number}", str(error))


def read_message(raw: object, chat: Mapping[str, Any], place: str, context: FileContext) -> Iterator[Item]:
    message, session = object_in(raw, "A message"), id_in(chat.get("id"), "A chat's id")
    if (
        message.get("type") == "service"
        or chat.get("type") == "verification_codes"
        or session == _LOGIN_CODES
    ):
        yield SERVICE
        return
    if not (text := _text(message)).strip():
        yield NO_TEXT
        return
    is_owners = _is_owners(message, chat, context.options.user)
    if is_owners is None and "group" in str(chat.get("type")):
        yield _OWNER_UNKNOWN
    key, (role, name) = id_in(message.get("id"), "A message's id"), _speaker(message, chat, is_owners)
    event = {
        "id": digest(session, key) if session and key else context.content_id(session, message),
        "session": session,
        "messages": [{"role": role, "name": name, "content": text}],
    }
    yield Entry("event", event | _when(message, context), place, NAME)


def _is_owners(message: dict[str, Any], chat: Mapping[str, Any], user: str | None) -> bool | None:
    """None where the export does not tell."""
    sender, name = id_in(message.get("from_id"), "from_id") or "", message.get("from")
    owner = id_in(object_in(chat.get(OWNER), OWNER).get("user_id"), "user_id")
    if chat.get("type") == "saved_messages":
        return True
    if owner:
        return sender.removeprefix("user") == owner
    if chat.get("type") in _TWO_SIDED and (sender or name):
        # Such a chat has the other side's id and name.
        return sender.removeprefix("user") != id_in(chat.get("id"), "A chat's id") and name != chat.get(
            "name"
        )
    if user and user.casefold() in (sender, str(name).casefold()):
        return True
    return None


def _speaker(message: dict[str, Any], chat: Mapping[str, Any], is_owners: bool | None) -> tuple[str, object]:
    if "forwarded_from" in message:
        return "contact", message["forwarded_from"]
    if is_owners:
        return "user", message.get("from")
    return ("assistant", None) if chat.get("type") == "bot_chat" else ("contact", message.get("from"))


def _text(message: dict[str, Any]) -> str:
    rich = (one for one in message.values() if isinstance(one, dict) and "blocks" in one)
    return _words(message.get("text")) or _words(message.get("text_entities")) or _words(next(rich, None))


def _words(text: object, separator: str = "") -> str:
    """Formatted text is a list of strings and entities. A rich message nests it in blocks."""
    if isinstance(text, list):
        return separator.join(filter(None, map(_words, text)))
    if isinstance(text, dict):
        keys = () if text.get("type") == "thinking" else _RICH_CHILDREN
        return "\n".join(filter(None, (_words(text.get(key), "" if key == "text" else "\n") for key in keys)))
    if not isinstance(text, str | None):
        raise InvalidInputError("text must be a string or a list of parts.")
    return text or ""


def _when(message: dict[str, Any], context: FileContext) -> dict[str, str]:
    """`date` is the clock of the computer that exported, so beside the Unix time it gives the zone."""
    if not (at := context.dates.read(message.get("date_unixtime"))):
        at, zone = context.dates.read_with_zone(message.get("date"))
        return ({"at": at} if at else {}) | ({"time_zone": zone} if zone else {})
    for order in get_args(DateOrder):
        with suppress(InvalidInputError):
            clock = DateReader(order).read(message.get("date"))
            if clock and (zone := _offset((parse_time(clock) - parse_time(at)) // SECOND)):
                return {"at": at, "time_zone": zone}
    return {"at": at}


def _offset(seconds: int) -> str | None:
    hours, minutes = divmod(abs(seconds) // 60, 60)
    if seconds % (15 * 60) or hours > 14:
        return None
    return f"{'-' if seconds < 0 else '+'}{hours:02}:{minutes:02}"

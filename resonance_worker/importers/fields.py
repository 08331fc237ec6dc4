"""Matching the names of a table's columns, or of a JSON record's keys, to the fields of an event."""

import difflib
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from producer.contract.errors import InvalidInputError
from resonance_worker.importers.reading import Notice, ReadOptions, id_in

# The first name that a file has wins. Case, spaces and punctuation do not matter.
ALIASES: Mapping[str, str] = {
    "messages": "messages",
    "user_input": "user_input user_message user_text user_query prompt question input query request human",
    "agent_response": "agent_response assistant_response assistant_message assistant_text bot_response "
    "ai_response model_response response answer completion reply output assistant bot ai",
    "content": "content text message body utterance message_text",
    "role": "role sender speaker author from",
    "name": "name speaker_name sender_name author_name speaker sender author",
    "id": "id event_id message_id",
    "agent": "agent agent_id agent_name",
    "user": "user user_id username customer_id customer",
    "session": "session session_id conversation_id thread_id chat_id conversation thread",
    "at": "at timestamp datetime created_at create_time created sent_at date ts time",
    "time": "time",
    "time_zone": "time_zone tz",
    "metadata": "metadata",
    "context": "context",
    "submitted": "submitted",
    "generation": "generation",
    "pairs": "pairs",
    "title": "title",
    "author": "author",
}
_LONGEST_NAME = 1000
_LIKE_A_USER = re.compile("(user|customer|client|account|member|tenant)(id|no|number|key|uuid|email|name)?")


@dataclass(frozen=True)
class FieldNames:
    """`taken` maps each field that was found to the file's name for it."""

    taken: Mapping[str, str]
    ignored: tuple[str, ...]

    @staticmethod
    def of(names: tuple[str, ...], chosen: Mapping[str, str] | None = None) -> "FieldNames":
        return _match(names, tuple((chosen or {}).items()))

    @property
    def shape(self) -> str | None:
        """Whether a record is an "event" by itself or one "message" of a conversation."""
        fields = self.taken.keys()
        if "messages" in fields or fields >= {"user_input", "agent_response"}:
            return "event"
        return "message" if "content" in fields and fields & {"role", "name"} else None

    def values(self, record: Mapping[str, Any]) -> dict[str, Any]:
        return {field: record[name] for field, name in self.taken.items()}

    def check(self, options: ReadOptions) -> Iterator[Notice]:
        """An ignored name that may be a user's or an agent's is refused, for it would pool their memories."""
        for name in self.ignored:
            for field, given in (("user", options.user), ("agent", options.agent)):
                if not given and field not in self.taken and _resembles(name, field):
                    raise InvalidInputError(
                        f"{quoted(name)} may say whose record this is. If so, pass --column {field}=NAME; "
                        f"if not, pass --{field}."
                    )
            yield Notice(f"{quoted(name)} is not a field that Resonance knows, and was left out.")


@lru_cache(maxsize=256)
def _match(names: tuple[str, ...], chosen: tuple[tuple[str, str], ...]) -> FieldNames:
    # Reversed, so that the first of two names that differ only in spelling wins.
    free = {simplified(name): name for name in reversed(names)}
    taken = {field: free.pop(simplified(name)) for field, name in chosen if simplified(name) in free}
    for field, aliases in ALIASES.items():
        found = next((alias for alias in map(simplified, aliases.split()) if alias in free), None)
        if found and field not in taken and _applies(field, taken):
            taken[field] = free.pop(found)
    if "messages" not in taken and not taken.keys() >= {"content", "role"}:
        _take_sides(taken)
    return FieldNames(taken, tuple(name for name in names if name.strip() and name not in taken.values()))


def _applies(field: str, taken: Mapping[str, str]) -> bool:
    is_event = "messages" in taken or taken.keys() >= {"user_input", "agent_response"}
    if field == "time":
        return simplified(taken.get("at", "")) == "date"
    if field in ("title", "author"):  # Only our own export means a document or a contribution by them.
        return taken.keys() >= {"messages", "generation", "pairs"}
    if field in ("user_input", "agent_response"):
        return "messages" not in taken
    return not (is_event and field in ("content", "role", "name"))


def _take_sides(taken: dict[str, str]) -> None:
    if "agent_response" in taken and "user_input" not in taken and "content" in taken:
        taken["user_input"] = taken.pop("content")
    # Beside a column that is named for the other speaker, "user" holds words rather than an id.
    answerer, asker = (simplified(taken.get(field, "")) for field in ("agent_response", "user"))
    if "user_input" not in taken and answerer in ("assistant", "bot", "ai") and asker in ("user", "customer"):
        taken["user_input"] = taken.pop("user")


@lru_cache(maxsize=1024)
def simplified(name: str) -> str:
    return re.sub(r"[\W_]", "", name[:_LONGEST_NAME].casefold().replace("(utc)", ""))


@lru_cache(maxsize=1024)
def _resembles(name: str, field: str) -> bool:
    name = simplified(name)
    if field == "user" and _LIKE_A_USER.fullmatch(name):
        return True
    return bool(difflib.get_close_matches(name, (field, f"{field}id"), cutoff=0.75))


def quoted(name: str) -> str:
    return json.dumps(name if len(name) <= 40 else f"{name[:40]}…", ensure_ascii=False)


def owners(given: Mapping[str, Any], options: ReadOptions) -> dict[str, str]:
    """The agent and user that a record names. A blank one is refused, unless an option says who is meant."""
    named = {}
    for field, fallback in (("agent", options.agent), ("user", options.user)):
        if (value := id_in(given.get(field), field)) is not None:
            named[field] = value
        elif field in given and not fallback:
            raise InvalidInputError(f"{field} is empty. Fill it in, or pass --{field} for such records.")
    return named

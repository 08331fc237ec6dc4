"""ChatGPT's export, in which a conversation is a tree of edits and regenerated answers."""

import json
import re
from collections.abc import Iterator
from typing import Any

from resonance_worker.importers.exchanges import (
    ABANDONED,
    SYSTEM,
    TOOLS,
    ChatMessage,
    chat_message,
    conversation,
)
from resonance_worker.importers.reading import FileContext, Item, Skip, id_in, list_in, object_in

NAME = "ChatGPT"
THOUGHTS = Skip("thoughts of the model")
NOT_TO_REMEMBER = Skip('conversations marked "do not remember"')

_NOT_SPEECH = {
    "user_editable_context": SYSTEM,
    "model_editable_context": SYSTEM,
    "thoughts": THOUGHTS,
    "reasoning_recap": THOUGHTS,
}
_SPEECH = (None, "text", "multimodal_text", "code")
_ENTITY = re.compile("\ue200(?:entity|product_entity)\ue202([^\ue200\ue201]*)\ue201")
_CITATION = re.compile(
    r" ?(?:\ue200[^\ue200\ue201]*\ue201|【[^【】†]{0,40}†[^【】]{0,300}】"
    r"|:contentReference\[oaicite:\d+\]\{index=\d+\}|\b(?:file)?cite(?:turn\d+[a-z]+\d+)+)|[\ue200-\ue206]"
)

Nodes = dict[str, dict[str, Any]]


def recognises(record: dict[str, Any]) -> bool:
    return "mapping" in record


def read(record: dict[str, Any], place: str, context: FileContext) -> Iterator[Item]:
    if record.get("is_do_not_remember"):
        yield NOT_TO_REMEMBER
        return
    nodes = {key: object_in(node, "A node") for key, node in object_in(record["mapping"], "mapping").items()}
    visible = [key for key in _visible_chain(nodes, record.get("current_node")) if nodes[key].get("message")]
    yield ABANDONED._replace(times=sum(bool(node.get("message")) for node in nodes.values()) - len(visible))
    turns, at = [], context.dates.read(record.get("create_time") or None)
    for key in visible:
        message = _message(nodes[key])
        at = context.dates.read(message.get("create_time") or None) or at
        turns.append(_turn(message, key, at))
    session = id_in(record.get("conversation_id") or record.get("id"), "A conversation's id")
    yield from conversation(turns, {"session": session}, context, place=place, format=NAME)


def _visible_chain(nodes: Nodes, current: object) -> list[str]:
    key = current if isinstance(current, str) and current in nodes else _newest_leaf(nodes)
    chain: dict[str, None] = {}
    while key in nodes and key not in chain:
        chain[key] = None
        key = id_in(nodes[key].get("parent"), "A node's parent")
    return list(reversed(chain))


def _newest_leaf(nodes: Nodes) -> str | None:
    def written(key: str) -> float:
        time = _message(nodes[key]).get("create_time")
        return time if isinstance(time, int | float) else 0

    parents = {id_in(node.get("parent"), "A node's parent") for node in nodes.values()}
    return max((key for key in reversed(nodes) if key not in parents), key=written, default=None)


def _message(node: dict[str, Any]) -> dict[str, Any]:
    return object_in(node.get("message"), "A message")


def _turn(message: dict[str, Any], key: str, at: str | None) -> ChatMessage | Skip:
    content = object_in(message.get("content"), "A message's content")
    kind = id_in(content.get("content_type"), "content_type")
    if object_in(message.get("metadata"), "metadata").get("is_visually_hidden_from_conversation"):
        return SYSTEM
    if message.get("channel") == "analysis" and message.get("recipient") in (None, "all"):
        return THOUGHTS
    if kind not in _SPEECH or message.get("recipient") not in (None, "all"):
        return _NOT_SPEECH.get(kind or "", TOOLS)
    role = object_in(message.get("author"), "author").get("role")
    parts = list_in(content.get("parts"), "parts") or [content.get("text")]
    text = "\n".join(filter(None, map(_text_of, parts)))
    text = _without_citations(text) if role == "assistant" else text
    return chat_message(role, text, id=id_in(message.get("id"), "A message's id") or key, at=at)


def _text_of(part: object) -> str:
    """Images and audio have none, but the transcript of a voice chat does."""
    text = part.get("text") if isinstance(part, dict) else part
    return text if isinstance(text, str) else ""


def _without_citations(text: str) -> str:
    return _CITATION.sub("", _ENTITY.sub(_entity_name, text))


def _entity_name(marker: re.Match[str]) -> str:
    """An entity's marker stands in the sentence in place of its name: ["city", "Porto", ...]."""
    try:
        return str(json.loads(marker[1])[1])
    except (ValueError, LookupError, TypeError, RecursionError):
        return ""

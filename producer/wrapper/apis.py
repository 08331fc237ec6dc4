"""What differs between the providers' APIs: where the messages are, and how a reply and its events read."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from producer.contract.messages import field_of

_AWAITS_A_TOOL = ("tool_use", "pause_turn")


@dataclass(slots=True)
class Reply:
    """What the model has said so far. If it `calls_tools`, the turn goes on in another call."""

    pieces: list[str] = field(default_factory=list)
    calls_tools: bool = False
    failed: bool = False
    id: str | None = None

    def add(self, text: object) -> None:
        if isinstance(text, str):
            self.pieces.append(text)

    def new_paragraph(self) -> None:
        if self.pieces:
            self.pieces.append("\n")


@dataclass(frozen=True, slots=True)
class Api:
    """`items` is the body's field for the conversation. `read` takes a response, or one of its events."""

    items: str
    text_part: str
    read: Callable[[Reply, Any], None]
    caches_parts: bool = False
    """Whether the provider's cache goes by whole parts of a message, so that the block must be its own."""


def _read_chat(reply: Reply, completion: Any) -> None:
    for choice in field_of(completion, "choices") or ():
        if not field_of(choice, "index"):
            said = field_of(choice, "delta") or field_of(choice, "message")
            reply.add(field_of(said, "content") or field_of(said, "refusal"))
            reply.add(field_of(field_of(said, "audio"), "transcript"))
            reply.calls_tools |= bool(field_of(said, "tool_calls") or field_of(said, "function_call"))


def _read_response(reply: Reply, event: Any) -> None:
    kind = field_of(event, "type")
    response = event if kind is None else field_of(event, "response")
    if kind in ("response.output_text.delta", "response.refusal.delta"):
        reply.add(event.delta)
    elif kind == "response.output_item.added":
        reply.calls_tools |= _is_for_the_caller(event.item)
    elif kind == "error":
        reply.failed = True
    elif response is not None:
        reply.id = field_of(response, "id")
        reply.failed = field_of(response, "status") == "failed"
        if output := field_of(response, "output"):
            _read_output(reply, output)


def _read_output(reply: Reply, output: list[Any]) -> None:
    reply.pieces.clear()
    answered = {field_of(item, "call_id") for item in output if field_of(item, "type").endswith("_output")}
    reply.calls_tools = any(
        _is_for_the_caller(item) and field_of(item, "call_id") not in answered for item in output
    )
    for item in output:
        for part in field_of(item, "content") if field_of(item, "type") == "message" else ():
            reply.new_paragraph()
            reply.add(field_of(part, "text") or field_of(part, "refusal"))


def _is_for_the_caller(item: Any) -> bool:
    """The provider runs its own tools, such as web search, within one response."""
    return field_of(item, "call_id") is not None or field_of(item, "type") == "mcp_approval_request"


def _read_message(reply: Reply, event: Any) -> None:
    kind = field_of(event, "type")
    if kind == "message_start":
        reply.id = event.message.id
    elif kind == "content_block_start":
        _read_block(reply, event.content_block)
    elif kind == "content_block_delta":
        reply.add(field_of(event.delta, "text"))
    elif kind == "message_delta":
        reply.calls_tools = field_of(event.delta, "stop_reason") in _AWAITS_A_TOOL
    elif kind in ("message", None):
        reply.id = event.id
        for block in event.content:
            _read_block(reply, block)
        reply.calls_tools = field_of(event, "stop_reason") in _AWAITS_A_TOOL


def _read_block(reply: Reply, block: Any) -> None:
    """A sentence with citations comes in several blocks of text, so only another kind of block parts two."""
    if field_of(block, "type") == "text":
        reply.add(block.text)
    else:
        reply.new_paragraph()


APIS: Mapping[str, Api] = {
    "/chat/completions": Api("messages", "text", _read_chat),
    "/responses": Api("input", "input_text", _read_response),
    "/v1/messages": Api("messages", "text", _read_message, caches_parts=True),
}
"""By the path to which the SDKs post."""

"""What tools answered, wherever a provider puts it: in a message of its own, or among another's parts."""

import json
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from producer.contract.errors import InvalidInputError
from producer.contract.parts import TEXT_PARTS, field_of, listed_in

_CALL_IDS = ("tool_call_id", "tool_use_id", "call_id", "toolCallId", "toolUseId")
_MEDIA = ("image", "audio", "video", "file", "media", "document", "input_image", "input_file", "computer_")
_VERCEL_OUTPUTS = ("text", "json", "content", "error-text", "error-json")


class ToolResult(NamedTuple):
    name: str | None
    text: str


class ToolResults:
    """Reads one list's messages in order, since a result often names its call and not its tool."""

    def __init__(self) -> None:
        self._tools: dict[str, str] = {}

    def of(self, message: object, role: str | None) -> list[ToolResult]:
        parts = [*listed_in(message, "content"), *listed_in(message, "parts")]
        for call in (message, *listed_in(message, "tool_calls"), *parts):
            self._note_call(field_of(call, "toolUse") or call)
        try:
            found = [one for part in parts for one in self._in_part(part)]
            if role == "tool" and not found:
                found = [self._result(message, _text(_whole_output(message)))]
        except (RecursionError, TypeError, ValueError):
            raise InvalidInputError("A tool's result cannot be written as JSON. Pass it as text.") from None
        return [one for one in found if one.text.strip()]

    def _note_call(self, call: object) -> None:
        if name := _first(field_of(call, "function") or call, ("name", "toolName")):
            self._tools[_first(call, (*_CALL_IDS, "id")) or ""] = name

    def _in_part(self, part: object) -> Iterator[ToolResult]:
        kind = _first(part, ("type",)) or ""
        if kind in ("tool_result", "mcp_tool_result"):
            yield self._result(part, _text(field_of(part, "content")))
        elif kind == "tool-result":
            yield self._result(part, _text(_whole_output(part)))
        elif invocation := field_of(part, "toolInvocation"):
            yield self._result(invocation, _json(field_of(invocation, "result")))
        elif kind == "dynamic-tool" or kind.startswith("tool-"):
            text = _json(field_of(part, "output")) or _json(field_of(part, "errorText"))
            yield ToolResult(_first(part, ("toolName",)) or kind.removeprefix("tool-") or None, text)
        elif result := field_of(part, "toolResult"):
            yield self._result(result, _text(field_of(result, "content")))
        elif result := field_of(part, "function_response") or field_of(part, "functionResponse"):
            yield self._result(result, _json(field_of(result, "response")))

    def _result(self, holder: object, text: str) -> ToolResult:
        call = _first(holder, _CALL_IDS)
        return ToolResult(_first(holder, ("name", "toolName")) or (call and self._tools.get(call)), text)


def _first(holder: object, names: tuple[str, ...]) -> str | None:
    values = (field_of(holder, name) for name in names)
    return next((value for value in values if isinstance(value, str) and value.strip()), None)


def _whole_output(holder: object) -> Any:
    values = (field_of(holder, name) for name in ("content", "output", "result"))
    return next((value for value in values if value is not None), None)


def _text(output: object) -> str:
    """A result is text, parts of which some are text, or data of the tool's own."""
    if isinstance(output, list | tuple):
        return "\n".join(filter(None, map(_text, output)))
    kind = _first(output, ("type",)) or ""
    if kind in _VERCEL_OUTPUTS and (value := field_of(output, "value")) is not None:
        return _text(value) if kind == "content" else _json(value)
    if kind in TEXT_PARTS and (text := field_of(output, "text")) is not None:
        return _json(text)
    if isinstance(output, Mapping) and len(output) == 1:
        [(key, value)] = output.items()
        if key in ("text", "json"):
            return _json(value)
        kind = key if isinstance(value, Mapping) and "source" in value else kind
    if kind == "search_result":
        return _text(field_of(output, "content"))
    return "" if kind.startswith(_MEDIA) or kind == "execution-denied" else _json(output)


def _json(value: object) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False, default=_as_data)


def _as_data(value: Any) -> object:
    if isinstance(value, bytes):
        return "[file]"
    return value.model_dump(exclude_none=True) if hasattr(value, "model_dump") else str(value)

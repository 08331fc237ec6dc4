"""A stand-in for the APIs of OpenAI and Anthropic, in the shapes of their SDKs' types."""

import json

REPLY = ("Biscuit ", "is a ", "fine name.")
TEXT = "".join(REPLY)


def provider(request):
    """Calls a tool if it is offered one and has no result yet. The model "broken" fails in mid-stream."""
    body = request.body
    said = json.dumps(body.get("messages") or body.get("input"))
    calls = bool(body.get("tools")) and "Sunny" not in said
    path = request.path.partition("?")[0]
    whole, events = next(shape for end, shape in _SHAPES.items() if path.endswith(end))(calls)
    if not body.get("stream"):
        return 200, whole
    if body["model"] == "broken":
        events = [*events[:3], {"type": "error", "error": {"type": "overloaded_error", "message": "Busy"}}]
    lines = [
        f"event: {event.get('type', 'chunk')}\ndata: {json.dumps(event)}\n\n".encode() for event in events
    ]
    return 200, iter(lines), {"Content-Type": "text/event-stream"}


def _chat(calls):
    tool = {"id": "call_1", "type": "function", "function": {"name": "weather", "arguments": "{}"}}
    message = {
        "role": "assistant",
        **({"content": None, "tool_calls": [tool]} if calls else {"content": TEXT}),
    }
    deltas = [{"tool_calls": [{"index": 0, **tool}]}] if calls else [{"content": piece} for piece in REPLY]
    finish, common = "tool_calls" if calls else "stop", {"id": "chat_1", "created": 0, "model": "m"}
    choices = [[{"index": 0, "delta": delta}] for delta in [{"role": "assistant"}, *deltas]]
    choices += [[{"index": 0, "delta": {}, "finish_reason": finish}], []]
    whole = {
        "object": "chat.completion",
        "choices": [{"index": 0, "finish_reason": finish, "message": message}],
    }
    return common | whole, [common | {"object": "chat.completion.chunk", "choices": one} for one in choices]


def _responses(calls):
    part = {"type": "output_text", "text": TEXT, "annotations": []}
    item = {"id": "item_1", "type": "message", "role": "assistant", "status": "completed", "content": [part]}
    place = {"output_index": 0, "content_index": 0, "item_id": "item_1"}
    middle = [
        {"type": "response.output_item.added", "item": item | {"content": []}, "output_index": 0},
        {"type": "response.content_part.added", "part": part | {"text": ""}, **place},
        *({"type": "response.output_text.delta", "delta": piece, "logprobs": [], **place} for piece in REPLY),
    ]
    if calls:
        item = {"type": "function_call", "call_id": "call_1", "name": "weather", "arguments": "{}"}
        middle = [{"type": "response.output_item.added", "item": item, "output_index": 0}]
    whole = {"id": f"resp_{calls}", "object": "response", "status": "completed", "output": [item]}
    events = [
        {"type": "response.created", "response": whole | {"status": "in_progress", "output": []}},
        *middle,
        {"type": "response.completed", "response": whole},
    ]
    return whole, [event | {"sequence_number": number} for number, event in enumerate(events)]


def _messages(calls):
    tool = {"type": "tool_use", "id": "call_1", "name": "weather", "input": {}}
    block, stop = (tool, "tool_use") if calls else ({"type": "text", "text": TEXT}, "end_turn")
    usage = {"input_tokens": 1, "output_tokens": 1}
    empty = {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": "m",
        "content": [],
        "usage": usage,
    }
    deltas = [] if calls else [{"type": "text_delta", "text": piece} for piece in REPLY]
    return empty | {"content": [block], "stop_reason": stop}, [
        {"type": "message_start", "message": empty},
        {"type": "content_block_start", "index": 0, "content_block": tool if calls else block | {"text": ""}},
        *({"type": "content_block_delta", "index": 0, "delta": delta} for delta in deltas),
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
        {"type": "message_stop"},
    ]


_SHAPES = {"/chat/completions": _chat, "/responses": _responses, "/messages": _messages}

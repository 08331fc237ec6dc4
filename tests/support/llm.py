"""A local stand-in for an OpenAI-compatible chat server, whose models a test scripts."""

import json
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple

EVENT_STREAM = "text/event-stream"


class Raw(NamedTuple):
    """An answer to send exactly as given."""

    chunks: Iterable[bytes]
    status: int = 200
    content_type: str = EVENT_STREAM


Script = str | Raw | Callable[[dict[str, Any]], str | Raw]


@dataclass
class ChatServer:
    """`models` holds each model's reply, or a function of the request. Any other model is not found."""

    models: dict[str, Script]
    url: str = ""
    requests: list[dict[str, Any]] = field(default_factory=list)
    headers: list[dict[str, str]] = field(default_factory=list)

    def messages(self, model: str) -> list[dict[str, str]]:
        """What `model` was last asked."""
        return [request for request in self.requests if request["model"] == model][-1]["messages"]

    def system_prompt(self, model: str) -> str:
        return self.messages(model)[0]["content"]

    def answer(self, path: str, request: dict[str, Any]) -> Raw:
        script = self.models.get(request["model"]) if path == "/v1/chat/completions" else None
        reply = script(request) if callable(script) else script
        if reply is None:
            return Raw([b'{"error": {"message": "not found"}}'], 404, "application/json")
        if isinstance(reply, Raw):
            return reply
        return Raw(
            [*(chunk(reply[start : start + 5]) for start in range(0, len(reply), 5)), b"data: [DONE]\n\n"]
        )


def chunk(text: str, finish: str | None = None) -> bytes:
    event = {"choices": [{"index": 0, "delta": {"content": text}, "finish_reason": finish}]}
    return f"data: {json.dumps(event, ensure_ascii=False)}\n\n".encode()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        chat = self.server.chat
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        chat.requests.append(request)
        chat.headers.append(dict(self.headers))
        answer = chat.answer(self.path, request)
        with suppress(ConnectionError):
            self.send_response(answer.status)
            self.send_header("Content-Type", answer.content_type)
            self.end_headers()
            for piece in answer.chunks:
                self.wfile.write(piece)

    def log_message(self, *arguments: object) -> None:
        pass


@contextmanager
def chat_server(**models: Script) -> Iterator[ChatServer]:
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.chat = ChatServer(models, f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server.chat
        finally:
            server.shutdown()

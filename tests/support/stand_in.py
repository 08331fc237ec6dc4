"""A local HTTP server whose answers a test scripts, to stand in for a store or a model's API."""

import json
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any


@dataclass(frozen=True)
class Request:
    path: str
    headers: dict[str, str]
    body: Any


Answer = Callable[[Request], tuple[int, Any] | tuple[int, Any, dict[str, str]]]
"""Gives a status, a body (JSON, bytes, or an iterator of bytes to send one at a time) and maybe headers."""


@dataclass
class StandIn:
    answer: Answer
    url: str = ""
    requests: list[Request] = field(default_factory=list)

    def bodies(self, path: str) -> list[Any]:
        return [request.body for request in self.requests if request.path == path]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = Request(self.path, {name.lower(): value for name, value in self.headers.items()}, body)
        self.server.stand_in.requests.append(request)
        status, answer, *headers = self.server.stand_in.answer(request)
        if not isinstance(answer, Iterator):
            answer = [answer if isinstance(answer, bytes) else json.dumps(answer).encode()]
        with suppress(ConnectionError):
            self.send_response(status)
            for name, value in {"Content-Type": "application/json", **dict(*headers)}.items():
                self.send_header(name, value)
            self.end_headers()
            for chunk in answer:
                self.wfile.write(chunk)

    def log_message(self, *arguments: object) -> None:
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


@contextmanager
def stand_in(answer: Answer) -> Iterator[StandIn]:
    with _Server(("127.0.0.1", 0), _Handler) as server:
        server.stand_in = StandIn(answer, f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server.stand_in
        finally:
            server.shutdown()

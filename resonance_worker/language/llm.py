"""A client for any server with OpenAI's chat completions, such as Ollama. Nothing requires one."""

import json
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import httpx

from producer.contract.errors import (
    AccessError,
    InvalidInputError,
    NotFoundError,
    ResonanceError,
    UnavailableError,
)

if TYPE_CHECKING:
    from resonance_worker.settings import Settings

OLLAMA = "http://127.0.0.1:11434"
CONNECT_SECONDS = 5.0
SUMMARY_SECONDS = 20.0
SUMMARY_TOKENS = 400
LONGEST_REPLY = 4 * 2**20
"""Bytes of one line, and characters of the whole reply."""

ChatMessage = Mapping[str, str]

_CUT_OFF = ("length", "content_filter")


class _Piece(NamedTuple):
    """`finish` is the server's `finish_reason`, which comes with a reply's last piece."""

    text: str
    finish: object = None


@dataclass(frozen=True)
class Llm:
    """One model on one server. `timeout` is for a whole reply, in seconds.

    Errors never quote the server's answer, which may quote the conversation.
    """

    url: str
    model: str
    api_key: str | None = field(default=None, repr=False)
    timeout: float = 120.0
    max_tokens: int | None = None
    temperature: float | None = None

    def __post_init__(self) -> None:
        _endpoint(self.url)
        if not self.model or not isinstance(self.model, str):
            raise InvalidInputError("Name the LLM's model, such as llama3.2.")
        if not self.timeout > 0:
            raise InvalidInputError("The LLM's timeout must be above 0 seconds.")
        if self.api_key and not (self.api_key.isascii() and self.api_key.isprintable()):
            raise InvalidInputError("The LLM's API key must be printable ASCII, with no line break.")

    @classmethod
    def from_settings(cls, settings: "Settings") -> Self | None:
        """The LLM that writes daily summaries, if both its server and its model are set."""
        if not (settings.llm_url and settings.llm_model):
            return None
        key = settings.llm_api_key.get_secret_value() if settings.llm_api_key else None
        return cls(settings.llm_url, settings.llm_model, key, SUMMARY_SECONDS, SUMMARY_TOKENS)

    def complete(self, messages: Sequence[ChatMessage]) -> str | None:
        """The whole reply, or None if a limit or a filter cut it off."""
        pieces = list(self._reply(messages))
        cut_off = any(piece.finish in _CUT_OFF for piece in pieces)
        return None if cut_off else "".join(piece.text for piece in pieces)

    def stream(self, messages: Sequence[ChatMessage]) -> Iterator[str]:
        """The reply, piece by piece. One that breaks off raises, and is not passed off as whole."""
        return (piece.text for piece in self._reply(messages) if piece.text)

    def _reply(self, messages: Sequence[ChatMessage]) -> Iterator[_Piece]:
        try:
            yield from self._exchange(messages, time.monotonic() + self.timeout)
        except (httpx.ConnectError, httpx.ConnectTimeout):
            raise UnavailableError(
                f"No LLM server answers at {self._address}. Start one (`ollama serve`), or give its URL."
            ) from None
        except (httpx.TimeoutException, TimeoutError):
            raise UnavailableError(
                f"{self.model} did not finish within {self.timeout:g} s. Raise the timeout, or use a "
                "smaller model."
            ) from None
        except httpx.HTTPError:
            raise self._broke_off() from None

    def _exchange(
        self, messages: Sequence[ChatMessage], deadline: float, limit_name: str = "max_tokens"
    ) -> Iterator[_Piece]:
        options = {limit_name: self.max_tokens, "temperature": self.temperature}
        body = {"model": self.model, "messages": [dict(message) for message in messages], "stream": True}
        headers = {"Authorization": f"Bearer {self.api_key}"} if self.api_key else {}
        with httpx.stream(
            "POST",
            _endpoint(self.url),
            content=json.dumps(body | {name: value for name, value in options.items() if value is not None}),
            headers={"Content-Type": "application/json", **headers},
            timeout=httpx.Timeout(self.timeout, connect=min(self.timeout, CONNECT_SECONDS)),
        ) as response:
            lines = self._lines(response, deadline)
            if response.status_code == 400 and limit_name == "max_tokens" and _blames_the_limit(lines):
                # OpenAI's reasoning models know only the newer name, which other servers ignore.
                yield from self._exchange(messages, deadline, "max_completion_tokens")
            elif response.status_code != 200:
                raise self._refusal(response.status_code)
            elif "text/event-stream" in response.headers.get("content-type", ""):
                yield from self._pieces(lines)
            else:
                yield self._choice("".join(_at_most(lines, LONGEST_REPLY)), "message")

    def _lines(self, response: httpx.Response, deadline: float) -> Iterator[str]:
        # Only a line feed ends a line: iter_lines also splits at separators that JSON may hold unescaped.
        rest = b""
        for chunk in response.iter_bytes():
            if time.monotonic() > deadline:
                raise TimeoutError
            *lines, rest = (rest + chunk).split(b"\n")
            if len(rest) > LONGEST_REPLY:
                raise self._not_a_chat()
            yield from (line.decode(errors="replace") for line in lines)
        yield rest.decode(errors="replace")

    def _pieces(self, lines: Iterator[str]) -> Iterator[_Piece]:
        finished, length = False, 0
        for data in (line[5:].strip() for line in lines if line.startswith("data:")):
            if data == "[DONE]":
                return
            if length > LONGEST_REPLY:
                yield _Piece("", "length")
                return
            piece = self._choice(data, "delta")
            finished, length = finished or bool(piece.finish), length + len(piece.text)
            if piece.text or piece.finish:
                yield piece
        if not finished:
            raise self._broke_off()

    def _choice(self, data: str, part: str) -> _Piece:
        try:
            answer: Any = json.loads(data)
            if answer.get("error"):
                raise self._broke_off()
            choice = answer["choices"][0] if answer["choices"] else {}
            return _Piece("" + ((choice.get(part) or {}).get("content") or ""), choice.get("finish_reason"))
        except (ValueError, LookupError, TypeError, AttributeError):
            raise self._not_a_chat() from None

    def _refusal(self, status: int) -> ResonanceError:
        if status in (401, 403):
            return AccessError(
                f"{self._address} refused the API key. Set RESONANCE_LLM_API_KEY, or pass api_key."
            )
        if status == 404:
            return NotFoundError(
                f"{self._address} has no model {self.model}, or no chat completions. "
                f"Check the URL or, with Ollama, run `ollama pull {self.model}`."
            )
        kind = UnavailableError if status >= 500 or status in (408, 429) else InvalidInputError
        return kind(f"{self._address} answered HTTP {status} for {self.model}. Its log will say why.")

    def _broke_off(self) -> UnavailableError:
        return UnavailableError(f"The reply from {self._address} broke off. Its log will say why.")

    def _not_a_chat(self) -> UnavailableError:
        return UnavailableError(
            f"{self._address} did not answer as an OpenAI-compatible server. Check the URL."
        )

    @property
    def _address(self) -> str:
        url = _endpoint(self.url)
        return f"{url.scheme}://{url.netloc.decode()}"


def _blames_the_limit(error: Iterator[str]) -> bool:
    return any("max_tokens" in line or "max_completion_tokens" in line for line in error)


def _at_most(lines: Iterator[str], length: int) -> Iterator[str]:
    for line in lines:
        length -= len(line) + 1
        if length < 0:
            return
        yield line


def _endpoint(url: str) -> httpx.URL:
    """Accept `host:port`, a server's root, its `/v1` base, or the endpoint itself."""
    try:
        base = httpx.URL(url if "://" in url else f"http://{url}")
    except (httpx.InvalidURL, TypeError):
        base = httpx.URL()
    if base.scheme not in ("http", "https") or not base.host:
        raise InvalidInputError(f"The LLM's URL must look like {OLLAMA}.")
    path = base.path.rstrip("/").removesuffix("/chat/completions") or "/v1"
    return base.copy_with(path=f"{path}/chat/completions")

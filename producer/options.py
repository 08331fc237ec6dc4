"""A producer's settings: each from its argument, or else its RESONANCE_* variable, or else its default."""

import codecs
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from producer.contract.arguments import check_flag, is_service_link
from producer.contract.errors import InvalidInputError
from producer.contract.masker import (
    FALSE_WORDS,
    TRUE_WORDS,
    Masker,
    MaskFunction,
    Patterns,
    PersonalData,
    masker,
)
from producer.delivery.batch_sender import BatchSender
from producer.delivery.buffer import Buffer
from producer.delivery.spool import Spool
from producer.delivery.transports import HttpTransport, RedisTransport, Transport


@dataclass(frozen=True, slots=True)
class Addresses:
    """Without a `redis_url`, events go through the store. Each of these can hold a secret."""

    url: str = field(repr=False)
    redis_url: str | None = field(repr=False)
    api_key: str | None = field(repr=False)


@dataclass(frozen=True, slots=True)
class SenderOptions:
    """What it takes to make a batch sender, which each process does for itself."""

    agent: str
    addresses: Addresses
    spool_dir: Path | None
    mask: bool
    max_events: int
    max_bytes: int
    max_spool_bytes: int

    def batch_sender(self) -> BatchSender:
        # The sender's thread must import nothing: a child forked in the middle of an import inherits half
        # a module for good. Connecting would import this codec.
        codecs.lookup("idna")
        buffer = Buffer(self.max_events, self.max_bytes)
        return BatchSender(buffer, self._transport(), self._spool(), agent=self.agent, mask=self.mask)

    def _transport(self) -> Transport:
        if self.addresses.redis_url:
            return RedisTransport(self.addresses.redis_url)
        return HttpTransport(self.addresses.url, self.addresses.api_key, self.agent)

    def _spool(self) -> Spool | None:
        if self.spool_dir is None:
            return None
        by_key = not self.addresses.redis_url
        return Spool(self.spool_dir, self.agent, max_bytes=self.max_spool_bytes, own_agent_only=by_key)


class Environment:
    def __init__(self, variables: Mapping[str, str]) -> None:
        self._variables = variables

    def addresses(self, url: str | None, redis_url: str | None, api_key: str | None) -> Addresses:
        url, redis_url = self.text("url", url), self.text("redis_url", redis_url)
        if not url and not redis_url:
            redis_url = f"redis://127.0.0.1:{self._port('redis_port', 7379)}/0"
        url = url or f"http://127.0.0.1:{self._port('port', 7380)}"
        return Addresses(url, redis_url, self.text("api_key", api_key))

    def masker(
        self,
        credentials: bool | None,
        personal_data: PersonalData | None,
        patterns: Patterns | None,
        function: MaskFunction | None,
    ) -> Masker:
        return masker(
            self.flag("mask_credentials", credentials, True),
            self.text("mask_personal_data", None) if personal_data is None else personal_data,
            self.text("mask_patterns", None) if patterns is None else patterns,
            self.text("mask_function", None) if function is None else function,
        )

    def text(self, name: str, given: str | None) -> str | None:
        """An empty argument stands for none at all, whatever the variable says."""
        if given is None:
            return self._variables.get(_variable(name), "").strip() or None
        if not isinstance(given, str):
            raise InvalidInputError(f"{name} must be a string, not {type(given).__name__}.")
        return given or None

    def folder(self, name: str, given: str | os.PathLike[str] | None) -> Path | None:
        path = self.text(name, os.fspath(given) if isinstance(given, os.PathLike) else given)
        return Path(path).expanduser().absolute() if path else None

    def flag(self, name: str, given: bool | None, default: bool) -> bool:
        if given is not None:
            return check_flag(given, name)
        text = (self.text(name, None) or str(default)).lower()
        if text not in TRUE_WORDS + FALSE_WORDS:
            raise InvalidInputError(f"{_variable(name)} must be true or false.")
        return text in TRUE_WORDS

    def _port(self, name: str, default: int) -> int:
        text = self.text(name, None)
        if not text or is_service_link(text):
            return default
        if not (text.isascii() and text.isdigit() and 0 < int(text) < 2**16):
            raise InvalidInputError(f"{_variable(name)} must be a port number.")
        return int(text)


def _variable(name: str) -> str:
    return f"RESONANCE_{name.upper()}"

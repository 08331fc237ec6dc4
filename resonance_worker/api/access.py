"""Who is calling, and what they may do: API keys, and the checks that stand in for them on loopback."""

import hashlib
import hmac
import ipaddress
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any
from urllib.parse import urlsplit

from pydantic import SecretStr
from starlette.datastructures import Headers

from producer.contract.errors import AccessError, InvalidInputError
from resonance_worker.api.reach import Reach
from resonance_worker.operations.base import Access
from resonance_worker.settings import ApiKey, Settings


class UnknownKeyError(AccessError):
    status = 401


@dataclass(frozen=True)
class Grant:
    """What one key allows. `agents` is None when it reaches them all, and `reach` all their memories."""

    needs: frozenset[Access]
    agents: frozenset[str] | None = None
    reach: Reach | None = None

    @classmethod
    def of(cls, key: ApiKey) -> "Grant":
        reads, writes = "read" in key.access, "write" in key.access
        reach = Reach.of(key)
        met = {
            Access.OPEN: True,
            Access.ANY: reads or writes,
            Access.READ: reads,
            Access.WRITE: writes,
            Access.BOTH: reads and writes,
            Access.READ_ALL: reads and key.agents is None and reach is None,
        }
        agents = None if key.agents is None else frozenset(key.agents)
        return cls(frozenset(need for need in Access if met[need]), agents, reach)

    def reaches(self, agent: object) -> bool:
        return self.agents is None or (isinstance(agent, str) and agent in self.agents)

    def require(self, need: Access) -> None:
        if self is ANONYMOUS and need is not Access.OPEN:
            raise UnknownKeyError("The API key is missing or wrong. Send it as `Authorization: Bearer KEY`.")
        if need not in self.needs:
            raise AccessError(f"This route needs {need.value}.")

    def require_agent(self, agent: object) -> None:
        """The refusal is the same whether or not the agent exists."""
        if not self.reaches(agent):
            raise AccessError("This API key does not reach that agent.")

    def require_event(self, event: Mapping[str, Any]) -> None:
        """Call it on an accepted event, which has its default agent and user."""
        self.require_agent(event["agent"])
        if self.reach:
            self.reach.require_event(event)


EVERYTHING = Grant(frozenset(Access))
ANONYMOUS = Grant(frozenset({Access.OPEN}), frozenset())


class Keyring:
    def __init__(self, settings: Settings) -> None:
        keys = [(key.key, Grant.of(key)) for key in settings.api_keys]
        if settings.api_key:
            keys.append((settings.api_key, EVERYTHING))
        self._grants = {_digest(_spelling(key)): grant for key, grant in keys}
        if len(self._grants) < len(keys):
            raise InvalidInputError(
                "RESONANCE_API_KEY and RESONANCE_API_KEYS hold one key twice. Give each entry its own key."
            )

    @property
    def is_empty(self) -> bool:
        return not self._grants

    def grant_for(self, authorization: str) -> Grant:
        """Digests of one length are all compared, so the time tells nothing of a key's length or place."""
        if self.is_empty:
            return EVERYTHING
        scheme, _, token = authorization.partition(" ")
        offered = _digest(token.strip(" ").encode("latin-1"))
        found = ANONYMOUS
        for digest, grant in self._grants.items():
            if hmac.compare_digest(digest, offered):
                found = grant
        return found if scheme.lower() == "bearer" else ANONYMOUS


def check_exposure(settings: Settings) -> None:
    """Refuse to serve other machines without a key."""
    if Keyring(settings).is_empty and not is_loopback(settings.host):
        raise InvalidInputError(
            f"RESONANCE_HOST={settings.host} would let other machines read every memory. "
            "Set RESONANCE_API_KEY (`openssl rand -hex 32` makes one), or listen on 127.0.0.1."
        )


def is_loopback(host: str) -> bool:
    """No name is looked up: what it resolves to can change."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _spelling(key: SecretStr) -> bytes:
    """A key read from a file often ends in a newline, which no header can carry."""
    text = key.get_secret_value().strip()
    if not (text and text.isascii() and text.isprintable()):
        raise InvalidInputError(
            "Every key in RESONANCE_API_KEY and RESONANCE_API_KEYS must be printable ASCII."
        )
    return text.encode()


def _digest(key: bytes) -> bytes:
    return hashlib.sha256(key).digest()


def check_origin(headers: Headers) -> None:
    """Keep web pages out of a store that has no keys, and so trusts whatever runs on its machine."""
    host = headers.get("host", "")
    # A page whose own name has been pointed at 127.0.0.1 is same-origin to the browser. Only Host shows it.
    if not names_this_machine(host):
        raise AccessError(
            "Without an API key, the store answers only as localhost, 127.0.0.1 or [::1]. "
            "To use another name, set RESONANCE_API_KEY."
        )
    if headers.get("origin") not in (None, f"http://{host}", f"https://{host}") or _is_embedded(headers):
        raise AccessError("The store does not answer requests made by other sites' pages.")


def _is_embedded(headers: Headers) -> bool:
    """An image, script or frame on another site sends no Origin. Following a link from one is fine."""
    foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site")
    return foreign and headers.get("sec-fetch-dest") != "document"


@lru_cache(maxsize=16)
def names_this_machine(host: str) -> bool:
    try:
        parts = urlsplit(f"//{host}")
    except ValueError:
        return False
    return parts.netloc == host and "@" not in host and is_loopback(parts.hostname or "")

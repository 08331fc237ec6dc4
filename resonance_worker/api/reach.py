"""Which memories a limited key reaches, and whether a request or an event stays within them."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from producer.contract.errors import AccessError
from resonance_worker.operations.base import Operation, Request
from resonance_worker.settings import ApiKey

NAMING = ("user", "into")
"""The fields that name one memory. `shared` names several."""
_NEEDS_NO_MEMORY = frozenset({"notes/extract"})
_SETS_THE_GRAPH = ("generation", "pairs")


@dataclass(frozen=True)
class Reach:
    """Each set holds the one before it. A refusal is the same whether or not the memory exists."""

    owned: frozenset[str]
    contributed: frozenset[str]
    readable: frozenset[str]

    @classmethod
    def of(cls, key: ApiKey) -> "Reach | None":
        """None for a key that reaches every memory of its agents."""
        if key.users is None and key.shared is None and key.shared_read_only is None:
            return None
        owned = frozenset(key.users or ())
        contributed = owned.union(key.shared or ())
        return cls(owned, contributed, contributed.union(key.shared_read_only or ()))

    def require_request(self, operation: Operation, request: Request) -> None:
        """Call it on a validated request, which has its default user."""
        fields = dict(request)
        if fields.get("user") is None and operation.name not in _NEEDS_NO_MEMORY:
            raise whole_agent(" Name one as `user`." if "user" in fields else "")
        self.require(fields, writes=operation.writes)

    def require_event(self, event: Mapping[str, Any]) -> None:
        self.require(event, writes=True)
        if "author" in event:
            self._require("author", event["author"]["user"], self.owned)
        # A late generation would fade all of the shared memory's associations, which is to erase them.
        if any(name in event for name in _SETS_THE_GRAPH) and not self.owned.issuperset(_shared(event)):
            raise AccessError("This API key may not set generation or pairs in a shared memory.")

    def require(self, fields: Mapping[str, Any], *, writes: bool) -> None:
        for name in NAMING:
            if fields.get(name) is not None:
                self._require(name, fields[name], self.owned if writes else self.readable)
        for memory in _shared(fields):
            self._require("shared", memory, self.contributed if writes else self.readable)

    def _require(self, field: str, memory: str, allowed: frozenset[str]) -> None:
        if memory in allowed:
            return
        if memory in self.contributed:
            raise AccessError(
                f"This API key may read the memory named by `{field}`, and give it events with `shared`. "
                "It may not change it otherwise."
            )
        if memory in self.readable:
            raise AccessError(f"This API key may only read the memory named by `{field}`.")
        left_out = ', which is "default" when left out' if (field, memory) == ("user", "default") else ""
        raise AccessError(f"This API key does not reach the memory named by `{field}`{left_out}.")


def whole_agent(advice: str = "") -> AccessError:
    return AccessError(f"This API key is limited to some users, and this call concerns all of them.{advice}")


def _shared(fields: Mapping[str, Any]) -> Collection[str]:
    return fields.get("shared") or ()

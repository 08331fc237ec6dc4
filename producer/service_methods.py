"""What the methods do differently against the service: wait for unsent events, and outlast an outage."""

import time
from abc import abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from producer.contract.arguments import UNSET, Unset, check_seconds
from producer.contract.errors import UnavailableError
from producer.contract.limits import MAX_TIMEOUT_SECONDS
from producer.methods.caller import DefaultUser
from producer.methods.memories import Methods
from producer.outbox import Outbox
from producer.store_client import StoreClient

Result = TypeVar("Result")

WAIT_FOR_EVENTS = 60.0
"""The default deadline, in seconds, of a call that waits for events to be stored."""
GIVE_UP_AFTER = 600.0
"""Seconds after which an event that has made one call fail is no longer waited for."""
_FLUSH_BEFORE_FORGET = 2.0
_LONGEST_WAIT = 86_400.0


@dataclass(frozen=True, slots=True)
class Connection:
    """A producer's ways to the service. `timeout` and `strict` are the defaults of its queries."""

    agent: str
    default_user: DefaultUser
    outbox: Outbox
    store: StoreClient
    timeout: float
    strict: bool

    def timeout_of(self, query: Mapping[str, Any]) -> float:
        return float(query.get("timeout", WAIT_FOR_EVENTS if "after" in query else self.timeout))

    def tolerated(self, answer: dict[str, Any], query: Mapping[str, Any]) -> dict[str, Any]:
        if reason := answer.get("degraded"):
            if query.get("strict", self.strict):
                raise UnavailableError(reason) from None
            self.outbox.sender.counts.warn(reason, "Recall is degraded")
        return answer


class ServiceMethods(Methods):
    """A subclass supplies the two things that take time, blocking or not."""

    def __init__(self, connection: Connection) -> None:
        super().__init__(connection.default_user)
        self._connection = connection

    @abstractmethod
    async def _post(self, operation: str, body: dict[str, Any], timeout: float | None) -> dict[str, Any]: ...

    @abstractmethod
    async def _wait(self, work: Callable[[], Result]) -> Result:
        """Run something that may block."""

    async def increment_generation(
        self, user: str | Unset = UNSET, *, timeout: float = WAIT_FOR_EVENTS
    ) -> int:
        """Age a memory by one generation, once this producer's earlier events for it are stored."""
        await self._wait_until_stored(self._user(user), checked_timeout(timeout))
        return await super().increment_generation(user)

    async def _wait_until_stored(self, user: str, timeout: float) -> None:
        """Events that were erased or became dead letters are not waited for."""
        sender, deadline = self._connection.outbox.sender, time.monotonic() + timeout
        if not await self._wait(partial(sender.wait, timeout)):
            raise UnavailableError(f"Earlier events are still unsent. {sender.outage or 'Allow more time.'}")
        unconfirmed = sender.batch_sender.unconfirmed
        for owner, submitted in unconfirmed.awaited_by(user).items():
            pending, _ = await self._wait_for_events(owner, submitted, deadline - time.monotonic())
            unconfirmed.discard(owner, submitted.keys() - set(pending))
            if pending:
                unconfirmed.expire(GIVE_UP_AFTER)
                raise UnavailableError("Earlier events are not stored yet. `resonance status` shows why.")

    async def _call(
        self, operation: str, arguments: dict[str, Any], *, timeout: float | None = None
    ) -> dict[str, Any]:
        outbox = self._connection.outbox
        if operation in ("forget", "merge"):
            # `submitted` covers what is buffered. Sent first, it does not pass through Redis after the purge.
            await self._wait(partial(outbox.sender.wait, _FLUSH_BEFORE_FORGET, spool=False))
            timeout = MAX_TIMEOUT_SECONDS
        if outbox.masker.changes(operation):
            arguments = await self._wait(partial(outbox.masker.arguments, operation, arguments))
        return await self._post(operation, {**arguments, "agent": self._connection.agent}, timeout)

    async def _query(self, operation: str, arguments: dict[str, Any]) -> dict[str, Any]:
        connection = self._connection
        timeout = connection.timeout_of(arguments)
        sent = {name: value for name, value in arguments.items() if name != "strict"}
        sent |= connection.outbox.replacements.awaited_by(arguments)
        # The store's deadline is the earlier one, so that what it has found by then still arrives.
        sent["timeout"] = timeout - min(timeout / 4, 1.0)
        try:
            return connection.tolerated(await self._call(operation, sent, timeout=timeout), arguments)
        except UnavailableError as error:
            return connection.tolerated({"degraded": str(error)}, arguments)


def checked_timeout(timeout: object) -> float:
    return check_seconds(timeout, "timeout", longest=_LONGEST_WAIT)

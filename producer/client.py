"""`Producer`: an agent's memory, kept by the Resonance service."""

import asyncio
import os
import time
import weakref
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, tzinfo
from typing import Any

import orjson

from producer.contract.arguments import UNSET, Unset, check_count, check_flag, check_id, check_seconds
from producer.contract.conversation import KnownExchanges, raw_events
from producer.contract.errors import InvalidInputError, LimitError, UnavailableError
from producer.contract.events import accept
from producer.contract.limits import MAX_TIMEOUT_SECONDS
from producer.contract.results import Counters
from producer.delivery.process_exit import ends_by_termination
from producer.delivery.replacements import Replacements
from producer.delivery.sender import BackgroundSender
from producer.memory import BaseMemory
from producer.options import Environment, SenderOptions
from producer.store_client import StoreClient

WAIT_FOR_EVENTS = 60.0
"""The default deadline, in seconds, of a call that waits for events to be stored."""
FLUSH_TIMEOUT = 10.0
GIVE_UP_AFTER = 600.0
"""Seconds after which an event that has made one call fail is no longer waited for."""
_FLUSH_BEFORE_FORGET = 2.0
_LONGEST_WAIT = 86_400.0


class Producer(BaseMemory):
    """Remembering buffers an event and returns at once; it never raises or touches the network.

    Recall asks the store, and answers with less when the store is away. One instance serves all the
    threads of a process, and the children that it forks. In a worker of `multiprocessing.Pool`, which is
    terminated without notice, remembering waits until Redis or the spool has the event.
    """

    def __init__(
        self,
        agent: str = "default",
        *,
        redis_url: str | None = None,
        url: str | None = None,
        api_key: str | None = None,
        spool_dir: str | os.PathLike[str] | None = None,
        user: str = "default",
        require_user: bool | None = None,
        mask_credentials: bool | None = None,
        timeout: float = 5.0,
        strict: bool = False,
        max_buffered_events: int = 100_000,
        max_buffered_bytes: int = 64 * 2**20,
        max_spool_bytes: int = 2**30,
    ) -> None:
        environment = Environment(os.environ)
        super().__init__(user=user, require_user=environment.flag("require_user", require_user, False))
        self.agent = check_id(agent, "agent")
        self._options = SenderOptions(
            agent=self.agent,
            addresses=environment.addresses(url, redis_url, api_key),
            spool_dir=environment.folder("spool_dir", spool_dir),
            mask=environment.flag("mask_credentials", mask_credentials, True),
            max_events=check_count(max_buffered_events, "max_buffered_events"),
            max_bytes=check_count(max_buffered_bytes, "max_buffered_bytes"),
            max_spool_bytes=check_count(max_spool_bytes, "max_spool_bytes"),
        )
        self._timeout = check_seconds(timeout, "timeout")
        self._strict = check_flag(strict, "strict")
        self._store = StoreClient(self._options.addresses.url, self._options.addresses.api_key)
        self._known = KnownExchanges()
        self._replacements = Replacements()
        self._closed = False
        self._senders: dict[int, BackgroundSender] = {}
        self._sender.adopt_spool()

    def remember_interaction(
        self,
        user_input: str,
        agent_response: str,
        *,
        user: str | Unset = UNSET,
        session: str | None = None,
        at: str | datetime | None = None,
        time_zone: str | tzinfo | None = None,
        id: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        context: object = None,
        shared: Sequence[str] | None = None,
        replace: bool | None = None,
    ) -> str | None:
        """Remember one exchange. Returns its receipt, the event id, or `None` if it was refused."""
        raw = {
            "user_input": user_input,
            "agent_response": agent_response,
            "session": session,
            "at": at,
            "time_zone": time_zone,
            "id": id,
            "metadata": metadata,
            "context": context,
        }
        if user is not UNSET:
            raw["user"] = user
        if shared is not None or replace is not None:
            raw |= {"shared": shared, "replace": replace}
        receipt = self._submit(raw)
        self._hand_over()
        return receipt

    def remember(
        self,
        event: Mapping[str, Any] | Sequence[Any],
        *,
        user: str | Unset = UNSET,
        session: str | None = None,
        at: str | datetime | None = None,
        time_zone: str | tzinfo | None = None,
        id: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        context: object = None,
        shared: Sequence[str] | None = None,
        replace: bool | None = None,
    ) -> str | None:
        """Remember an event, or a chat client's list of messages. The receipt is its last exchange's."""
        receipt = self._submit_all(
            event,
            0.0,
            user=user,
            session=session,
            at=at,
            time_zone=time_zone,
            id=id,
            metadata=metadata,
            context=context,
            shared=shared,
            replace=replace,
        )
        self._hand_over()
        return receipt

    def remember_many(self, events: Iterable[Any], *, timeout: float = 0.0) -> list[str | None]:
        """Remember each event, and return their receipts.

        For a bulk load, `timeout` is how long to wait for room in a full buffer before refusing events.
        """
        receipts: list[str | None] = []
        try:
            timeout = _checked_timeout(timeout)
            for event in events:
                receipts.append(self._submit_all(event, timeout))
        except Exception as error:
            self._refuse(error)
        self._hand_over()
        return receipts

    def flush(self, timeout: float | None = None) -> bool:
        """Wait for the events accepted so far, and say whether they all reached Redis."""
        return self._sender.flush(FLUSH_TIMEOUT if timeout is None else _checked_timeout(timeout))

    def close(self, timeout: float = 5.0) -> None:
        """Send what can be sent in time, spool or count the rest, and let go of threads and connections."""
        self._sender.close(_checked_timeout(timeout))
        self._closed = True
        self._store.close()

    def counters(self) -> Counters:
        """What became of this process's events, with the losses by reason."""
        return self._sender.counters()

    def increment_generation(self, user: str | Unset = UNSET, *, timeout: float = WAIT_FOR_EVENTS) -> int:
        """Age a memory by one generation, once this producer's earlier events for it are stored."""
        self._wait_until_stored(self._user(user), _checked_timeout(timeout))
        return super().increment_generation(user)

    def __repr__(self) -> str:
        return f"Producer(agent={self.agent!r}, url={self._store.address!r})"

    @property
    def _sender(self) -> BackgroundSender:
        """This process's sender. A forked child starts afresh, and leaves the parent its own events."""
        pid = os.getpid()
        return self._senders.get(pid) or self._senders.setdefault(pid, self._new_sender())

    def _new_sender(self) -> BackgroundSender:
        owner = weakref.ref(self)
        sender = BackgroundSender(self._options.batch_sender(), in_use=lambda: owner() is not None)
        if self._closed:
            sender.buffer.close()
        return sender

    def _wait_until_stored(self, user: str, timeout: float) -> None:
        """Events that were erased or became dead letters are not waited for."""
        sender, deadline = self._sender, time.monotonic() + timeout
        if not sender.wait(timeout):
            raise UnavailableError(f"Earlier events are still unsent. {sender.outage or 'Allow more time.'}")
        unconfirmed = sender.batch_sender.unconfirmed
        for owner, submitted in unconfirmed.awaited_by(user).items():
            pending, _ = self._wait_for_events(owner, submitted, deadline - time.monotonic())
            unconfirmed.discard(owner, submitted.keys() - set(pending))
            if pending:
                unconfirmed.expire(GIVE_UP_AFTER)
                raise UnavailableError("Earlier events are not stored yet. `resonance status` shows why.")

    def _submit(self, raw: object, timeout: float = 0.0) -> str | None:
        try:
            event = accept(raw, agent=self.agent, user=self._event_user, mask=False)
            # orjson's result keeps the spare room of its work buffer, which the bound would not see.
            line = bytes(memoryview(orjson.dumps(event)))
            if not self._sender.submit(line, timeout):
                return None
            self._replacements.note(event)
            return event["id"]
        except Exception as error:
            self._refuse(error)
            return None

    def _submit_all(self, given: object, timeout: float, **fields: object) -> str | None:
        try:
            raws = raw_events(given, **fields)
            if isinstance(given, list | tuple):
                return self._submit_exchanges(raws, timeout)
            return self._submit(raws[0], timeout)
        except Exception as error:
            self._refuse(error)
            return None

    def _submit_exchanges(self, raws: list[Any], timeout: float) -> str | None:
        """The last exchange is always sent. An earlier one is sent unless this producer has sent it."""
        for raw in [*(raw for raw in raws[:-1] if raw not in self._known), raws[-1]]:
            if receipt := self._submit(raw, timeout):
                self._known.add(raw)
        return receipt

    def _hand_over(self) -> None:
        if ends_by_termination():
            self._sender.hand_over()

    def _refuse(self, error: Exception) -> None:
        # Only our own errors are known not to quote the event.
        detail = (
            str(error)
            if isinstance(error, InvalidInputError)
            else f"Reading it raised {type(error).__name__}."
        )
        self._sender.counts.lose("over_limit" if isinstance(error, LimitError) else "invalid", detail)

    def _call(
        self, operation: str, arguments: dict[str, Any], *, timeout: float | None = None
    ) -> dict[str, Any]:
        if operation in ("forget", "merge"):
            # `submitted` covers what is buffered. Sent first, it does not pass through Redis after the purge.
            self._sender.wait(_FLUSH_BEFORE_FORGET, spool=False)
            timeout = MAX_TIMEOUT_SECONDS
        return self._store.call(operation, {**arguments, "agent": self.agent}, timeout=timeout)

    def _query(self, operation: str, arguments: dict[str, Any]) -> dict[str, Any]:
        timeout = self._timeout_of(arguments)
        sent = {name: value for name, value in arguments.items() if name != "strict"}
        sent |= self._replacements.awaited_by(arguments)
        # The store's deadline is the earlier one, so that what it has found by then still arrives.
        sent["timeout"] = timeout - min(timeout / 4, 1.0)
        try:
            return self._tolerated(self._call(operation, sent, timeout=timeout), arguments)
        except UnavailableError as error:
            return self._tolerated({"degraded": str(error)}, arguments)

    async def _aquery(self, operation: str, arguments: dict[str, Any]) -> dict[str, Any]:
        """The deadline includes the wait for a free thread, which is long when the store hangs."""
        timeout = self._timeout_of(arguments)
        try:
            return await asyncio.wait_for(super()._aquery(operation, arguments), timeout)
        except TimeoutError:
            reason = f"The store at {self._store.address} did not answer in {timeout:.3g} s."
            return self._tolerated({"degraded": reason}, arguments)

    def _timeout_of(self, arguments: dict[str, Any]) -> float:
        return float(arguments.get("timeout", WAIT_FOR_EVENTS if "after" in arguments else self._timeout))

    def _tolerated(self, answer: dict[str, Any], arguments: dict[str, Any]) -> dict[str, Any]:
        if reason := answer.get("degraded"):
            if arguments.get("strict", self._strict):
                raise UnavailableError(reason) from None
            self._sender.counts.warn(reason, "Recall is degraded")
        return answer


def _checked_timeout(timeout: object) -> float:
    return check_seconds(timeout, "timeout", longest=_LONGEST_WAIT)

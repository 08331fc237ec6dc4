"""`Producer`: an agent's memory, kept by the Resonance service."""

import asyncio
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime, tzinfo
from typing import Any

from producer.contract.arguments import UNSET, Unset, check_count, check_flag, check_id, check_seconds
from producer.contract.masker import MaskFunction, Patterns, PersonalData
from producer.contract.results import Counters
from producer.memory import BaseMemory, Result, blocking, finished
from producer.options import Environment, SenderOptions
from producer.outbox import Outbox
from producer.service_methods import Connection, ServiceMethods, checked_timeout
from producer.store_client import StoreClient

FLUSH_TIMEOUT = 10.0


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
        mask_personal_data: PersonalData | None = None,
        mask_patterns: Patterns | None = None,
        mask_function: MaskFunction | None = None,
        timeout: float = 5.0,
        strict: bool = False,
        max_buffered_events: int = 100_000,
        max_buffered_bytes: int = 64 * 2**20,
        max_spool_bytes: int = 2**30,
    ) -> None:
        environment = Environment(os.environ)
        super().__init__(user=user, require_user=environment.flag("require_user", require_user, False))
        self.agent = check_id(agent, "agent")
        masker = environment.masker(mask_credentials, mask_personal_data, mask_patterns, mask_function)
        options = SenderOptions(
            agent=self.agent,
            addresses=environment.addresses(url, redis_url, api_key),
            spool_dir=environment.folder("spool_dir", spool_dir),
            mask=masker.credentials,
            max_events=check_count(max_buffered_events, "max_buffered_events"),
            max_bytes=check_count(max_buffered_bytes, "max_buffered_bytes"),
            max_spool_bytes=check_count(max_spool_bytes, "max_spool_bytes"),
        )
        timeout, strict = check_seconds(timeout, "timeout"), check_flag(strict, "strict")
        store = StoreClient(options.addresses.url, options.addresses.api_key)
        self._outbox = Outbox(options, self._event_user, masker)
        self._connection = Connection(self.agent, self._default_user, self._outbox, store, timeout, strict)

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
        receipt = self._outbox.submit(raw)
        self._outbox.hand_over()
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
        tool_results: bool = False,
    ) -> str | None:
        """Remember an event, or a chat client's list of messages. The receipt is its last exchange's."""
        receipt = self._outbox.submit_all(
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
            tool_results=tool_results,
        )
        self._outbox.hand_over()
        return receipt

    def remember_many(self, events: Iterable[Any], *, timeout: float = 0.0) -> list[str | None]:
        """Remember each event, and return their receipts.

        For a bulk load, `timeout` is how long to wait for room in a full buffer before refusing events.
        """
        receipts: list[str | None] = []
        try:
            timeout = checked_timeout(timeout)
            for event in events:
                receipts.append(self._outbox.submit_all(event, timeout))
        except Exception as error:
            self._outbox.refuse(error)
        self._outbox.hand_over()
        return receipts

    def flush(self, timeout: float | None = None) -> bool:
        """Wait for the events accepted so far, and say whether they all reached Redis."""
        return self._outbox.sender.flush(FLUSH_TIMEOUT if timeout is None else checked_timeout(timeout))

    def close(self, timeout: float = 5.0) -> None:
        """Send what can be sent in time, spool or count the rest, and let go of threads and connections."""
        self._outbox.close(checked_timeout(timeout))
        self._connection.store.close()

    def counters(self) -> Counters:
        """What became of this process's events, with the losses by reason."""
        return self._outbox.sender.counters()

    increment_generation = blocking(ServiceMethods.increment_generation)

    def __repr__(self) -> str:
        return f"Producer(agent={self.agent!r}, url={self._connection.store.address!r})"

    def _methods(self) -> ServiceMethods:
        return _Blocking(self._connection)

    def _call(
        self, operation: str, arguments: dict[str, Any], *, timeout: float | None = None
    ) -> dict[str, Any]:
        return finished(self._methods()._call(operation, arguments, timeout=timeout))

    async def _aquery(self, operation: str, arguments: dict[str, Any]) -> dict[str, Any]:
        """The deadline includes the wait for a free thread, which is long when the store hangs."""
        connection = self._connection
        timeout = connection.timeout_of(arguments)
        try:
            return await asyncio.wait_for(super()._aquery(operation, arguments), timeout)
        except TimeoutError:
            reason = f"The store at {connection.store.address} did not answer in {timeout:.3g} s."
            return connection.tolerated({"degraded": reason}, arguments)


class _Blocking(ServiceMethods):
    async def _post(self, operation: str, body: dict[str, Any], timeout: float | None) -> dict[str, Any]:
        return self._connection.store.call(operation, body, timeout=timeout)

    async def _wait(self, work: Callable[[], Result]) -> Result:
        return work()

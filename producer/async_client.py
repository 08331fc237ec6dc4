"""`AsyncProducer`: `Producer` for asyncio."""

import asyncio
from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any, Concatenate, Self

from producer.client import Producer
from producer.contract.results import Counters
from producer.delivery.process_exit import ends_by_termination
from producer.memory import Arguments, Method, Result
from producer.service_methods import ServiceMethods
from producer.store_client import AsyncStoreClient

Blocking = Callable[Concatenate[Any, Arguments], Result]

_MOST_MESSAGES_INLINE = 32


def _in_a_thread(method: Blocking[Arguments, Result]) -> Method[Arguments, Result]:
    @wraps(method)
    async def call(self: "AsyncProducer", /, *arguments: Arguments.args, **named: Arguments.kwargs) -> Result:
        return await asyncio.to_thread(method, self.blocking, *arguments, **named)

    return call


def _at_once_if_quick(method: Blocking[Arguments, Result]) -> Method[Arguments, Result]:
    """Buffering an exchange takes less time than handing it to a thread would."""

    @wraps(method)
    async def call(self: "AsyncProducer", /, *arguments: Arguments.args, **named: Arguments.kwargs) -> Result:
        event = arguments[0] if arguments else named.get("event")
        if self._connection.outbox.masker.is_personal or ends_by_termination() or _is_long(event):
            return await asyncio.to_thread(method, self.blocking, *arguments, **named)
        return method(self.blocking, *arguments, **named)

    return call


def _is_long(event: object) -> bool:
    if isinstance(event, Mapping):
        return "document" in event or _is_long(event.get("messages") or event.get("history"))
    return isinstance(event, list | tuple) and len(event) > _MOST_MESSAGES_INLINE


def _with_arguments_of(
    model: Blocking[Arguments, None],
) -> Callable[[Callable[..., None]], Blocking[Arguments, None]]:
    """So that type checkers, editors and `help` show them."""
    return wraps(model, assigned=())


class AsyncProducer(ServiceMethods):
    """The arguments and methods of `Producer`, as coroutines. Only `counters` is not awaited.

    It may be made before an event loop runs, and used from several. Events leave by the same background
    thread. `blocking` is the `Producer` that shares their buffer, for code that cannot await.
    """

    @_with_arguments_of(Producer.__init__)
    def __init__(self, *arguments: Any, **named: Any) -> None:
        self.blocking = Producer(*arguments, **named)
        self.agent = self.blocking.agent
        super().__init__(self.blocking._connection)
        self._store = AsyncStoreClient(self._connection.store)

    remember = _at_once_if_quick(Producer.remember)
    remember_interaction = _at_once_if_quick(Producer.remember_interaction)
    remember_many = _in_a_thread(Producer.remember_many)
    add_document = _in_a_thread(Producer.add_document)
    flush = _in_a_thread(Producer.flush)

    arecall = ServiceMethods.recall
    acontext = ServiceMethods.context
    acontext_block = ServiceMethods.context_block

    def counters(self) -> Counters:
        """What became of this process's events, with the losses by reason."""
        return self.blocking.counters()

    async def close(self, timeout: float = 5.0) -> None:
        """Send what can be sent in time, spool or count the rest, and let go of threads and connections."""
        try:
            await asyncio.to_thread(self.blocking.close, timeout)
        finally:
            await self._store.close()

    aclose = close

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    def __repr__(self) -> str:
        return f"Async{self.blocking!r}"

    async def _post(self, operation: str, body: dict[str, Any], timeout: float | None) -> dict[str, Any]:
        return await self._store.call(operation, body, timeout=timeout)

    async def _wait(self, work: Callable[[], Result]) -> Result:
        return await asyncio.to_thread(work)

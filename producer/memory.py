"""What `Producer` and `ResonanceMemory` share: the methods of `producer.methods`, in their blocking form."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable, Coroutine, Mapping
from functools import wraps
from typing import Any, Concatenate, ParamSpec, Self, TypeVar, cast

from producer.contract.arguments import (
    UNSET,
    Unset,
    check_flag,
    check_id,
)
from producer.methods.caller import DefaultUser
from producer.methods.memories import Methods

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Method = Callable[Concatenate[Any, Arguments], Coroutine[Any, Any, Result]]


def finished(steps: Coroutine[Any, Any, Result]) -> Result:
    """Run a coroutine that never suspends. It needs no event loop, and disturbs none."""
    try:
        steps.send(None)
    except StopIteration as end:
        return cast(Result, end.value)
    raise RuntimeError("A blocking method awaited something that suspends.")


def blocking(method: Method[Arguments, Result]) -> Callable[Concatenate[Any, Arguments], Result]:
    @wraps(method)
    def call(self: "BaseMemory", /, *arguments: Arguments.args, **named: Arguments.kwargs) -> Result:
        return finished(method(self._methods(), *arguments, **named))

    return call


def _through_a_thread(method: Method[Arguments, Result]) -> Method[Arguments, Result]:
    @wraps(method)
    async def call(self: "BaseMemory", /, *arguments: Arguments.args, **named: Arguments.kwargs) -> Result:
        return await method(_QueriesInThreads(self), *arguments, **named)

    return call


class BaseMemory(ABC):
    """One agent's memories, wherever they are kept."""

    def __init__(self, *, user: str = "default", require_user: bool = False) -> None:
        self._default_user = DefaultUser(check_id(user, "user"), check_flag(require_user, "require_user"))

    @abstractmethod
    def remember(self, event: Any) -> Any:
        """Remember an event, or a list of chat messages."""

    @abstractmethod
    def remember_interaction(self, user_input: str, agent_response: str) -> Any:
        """Remember one exchange."""

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _call(
        self, operation: str, arguments: dict[str, Any], *, timeout: float | None = None
    ) -> dict[str, Any]:
        """Run one of the store's operations for this agent. Arguments and result are JSON."""

    def add_document(
        self,
        text: str,
        *,
        id: str | None = None,
        title: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        user: str | Unset = UNSET,
    ) -> Any:
        """Remember plain text or Markdown, in place of any earlier version with this id.

        It is an event like any other, and the result is that of `remember`.
        """
        document = {"document": text, "id": id, "title": title, "metadata": metadata}
        return self.remember(document if user is UNSET else {**document, "user": user})

    recall = blocking(Methods.recall)
    context = blocking(Methods.context)
    context_block = blocking(Methods.context_block)
    stats = blocking(Methods.stats)
    get_generation = blocking(Methods.get_generation)
    increment_generation = blocking(Methods.increment_generation)
    forget = blocking(Methods.forget)
    merge = blocking(Methods.merge)
    erasures = blocking(Methods.erasures)
    prune = blocking(Methods.prune)
    configure = blocking(Methods.configure)
    default_time_zone = blocking(Methods.default_time_zone)
    add_note = blocking(Methods.add_note)
    search_notes = blocking(Methods.search_notes)
    update_note = blocking(Methods.update_note)
    delete_note = blocking(Methods.delete_note)

    arecall = _through_a_thread(Methods.recall)
    acontext = _through_a_thread(Methods.context)
    acontext_block = _through_a_thread(Methods.context_block)

    _run = blocking(Methods._run)
    _wait_for_events = blocking(Methods._wait_for_events)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def _event_user(self) -> str | None:
        return self._default_user.of_events

    def _user(self, user: object) -> str:
        return self._default_user.unless(user)

    def _methods(self) -> Methods:
        """Made for each call: keeping it would be a cycle, and a memory that is let go must close at once."""
        return _Blocking(self)

    async def _aquery(self, operation: str, arguments: dict[str, Any]) -> dict[str, Any]:
        return await asyncio.to_thread(lambda: finished(self._methods()._query(operation, arguments)))


class _Blocking(Methods):
    def __init__(self, memory: BaseMemory) -> None:
        super().__init__(memory._default_user)
        self._memory = memory

    async def _call(
        self, operation: str, arguments: dict[str, Any], *, timeout: float | None = None
    ) -> dict[str, Any]:
        return self._memory._call(operation, arguments, timeout=timeout)


class _QueriesInThreads(_Blocking):
    async def _query(self, operation: str, arguments: dict[str, Any]) -> dict[str, Any]:
        return await self._memory._aquery(operation, arguments)

"""The table of operations, and running one: check the request, open its agent, call."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from importlib import import_module
from pkgutil import walk_packages
from random import Random
from typing import Any, Generic, Protocol

from typing_extensions import TypeVar

from producer.contract import times, tracing
from producer.contract.errors import NotFoundError
from producer.contract.masker import Masker
from resonance_worker import operations
from resonance_worker.agent_stores import AgentStores
from resonance_worker.engine.agents import Agents
from resonance_worker.language.reader import Language
from resonance_worker.operations.base import Call, Operation, Request, validated
from resonance_worker.settings import ModelSettings


def _find_operations() -> dict[str, Operation]:
    """From every module of this package, so that there is no list to forget."""
    found: dict[str, Operation] = {}
    for module in walk_packages(operations.__path__, f"{operations.__name__}."):
        for operation in getattr(import_module(module.name), "OPERATIONS", ()):
            if found.setdefault(operation.name, operation) is not operation:
                raise ValueError(f"{module.name} declares a second operation named {operation.name!r}.")
    return found


OPERATIONS = _find_operations()


class AgentSource(Protocol):
    def open(
        self, name: str, create: bool = False, wait: float = 0.0
    ) -> AbstractContextManager[AgentStores]: ...

    def names(self) -> list[str]: ...


Source = TypeVar("Source", bound=AgentSource, default=Agents)


class Dispatcher(Generic[Source]):
    def __init__(
        self,
        agents: Source,
        language: Language,
        settings: ModelSettings,
        *,
        wait: float = 0.0,
        clock: Callable[[], int] = times.now,
        random: Random | None = None,
        masker: Masker | None = None,
    ) -> None:
        """`wait` is how long to wait for a folder that another process holds."""
        self.agents = agents
        self.language = language
        self._mask = masker or settings.masker
        self._wait = wait
        self._clock = clock
        self._random = random or Random()

    def run(self, name: str, arguments: Mapping[str, Any] | Request) -> dict[str, Any]:
        operation = OPERATIONS.get(name)
        if operation is None:
            raise NotFoundError(f"There is no operation {name!r}.")
        request = validated(operation.request, arguments)
        with (
            tracing.span(name),
            self.agents.open(request.agent, operation.writes and operation.creates, self._wait) as stores,
        ):
            if operation.compares_vectors:
                stores.check_embedder(self.language.embedder_name)
            call = Call(stores, self.language, self._clock(), self._random, self._mask)
            result: dict[str, Any] = operation.run(call, request)
            return result

"""Running operations: check the request, open its agent, call."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from random import Random
from typing import Any, Generic, Protocol

from typing_extensions import TypeVar

from producer.contract import times
from producer.contract.errors import NotFoundError
from resonance_worker.agent_stores import AgentStores
from resonance_worker.engine.agents import Agents
from resonance_worker.language.reader import Language
from resonance_worker.operations.base import Call, Request, validated
from resonance_worker.operations.table import OPERATIONS
from resonance_worker.settings import ModelSettings


class AgentSource(Protocol):
    def open(
        self, name: str, create: bool = False, wait: float = 0.0
    ) -> AbstractContextManager[AgentStores]: ...

    def names(self) -> list[str]: ...


Source = TypeVar("Source", bound=AgentSource, default=Agents)


class Desk(Generic[Source]):
    def __init__(
        self,
        agents: Source,
        language: Language,
        settings: ModelSettings,
        *,
        wait: float = 0.0,
        clock: Callable[[], int] = times.now,
        random: Random | None = None,
    ) -> None:
        """`wait` is how long to wait for a folder that another process holds."""
        self.agents = agents
        self.language = language
        self._mask = settings.mask_credentials
        self._wait = wait
        self._clock = clock
        self._random = random or Random()

    def run(self, name: str, arguments: Mapping[str, Any] | Request) -> dict[str, Any]:
        operation = OPERATIONS.get(name)
        if operation is None:
            raise NotFoundError(f"There is no operation {name!r}.")
        request = validated(operation.request, arguments)
        with self.agents.open(request.agent, operation.writes and operation.creates, self._wait) as stores:
            if operation.compares_vectors:
                stores.check_embedder(self.language.embedder_name)
            call = Call(stores, self.language, self._clock(), self._random, self._mask)
            result: dict[str, Any] = operation.run(call, request)
            return result

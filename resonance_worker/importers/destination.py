"""Where an import goes, and an export comes from: a running service, or folders opened by this process."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, Protocol

from producer.contract.events import Event

Fate = Literal["stored", "dead", "forgotten"]


class Load(NamedTuple):
    """How a service is doing. `backlog` counts everyone's events."""

    workers: int
    backlog: int
    problems: Sequence[str]


class Destination(Protocol):
    @property
    def queued(self) -> bool:
        """Whether `send` returns before the events are stored."""

    @property
    def generation_interval(self) -> float: ...

    def call(
        self, operation: str, body: dict[str, Any], *, timeout: float | None = None
    ) -> dict[str, Any]: ...

    def send(self, events: Sequence[Event]) -> Sequence[Fate]:
        """What became of each event. Nothing is known yet if they are queued."""

    def load(self) -> Load | None:
        """None if there is no service, or it does not say."""

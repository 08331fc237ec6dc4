"""How these classes reach the operations that have no method of their own on a memory."""

from typing import Any

from producer.contract.arguments import Unset
from producer.contract.errors import InvalidInputError
from producer.memory import BaseMemory


class MemoryCalls:
    def __init__(self, memory: BaseMemory) -> None:
        if not isinstance(memory, BaseMemory):
            raise InvalidInputError(
                f"memory must be a ResonanceMemory or a Producer, not {type(memory).__name__}."
            )
        self._memory = memory

    def user(self, user: str | Unset) -> str:
        return self._memory._user(user)

    def call(self, operation: str, /, **arguments: Any) -> dict[str, Any]:
        return self._memory._run(operation, **arguments)

    def wait_for(self, user: str, event_id: str, seconds: float) -> bool:
        """Whether the event has been dealt with in time."""
        pending, _ = self._memory._wait_for_events(user, {event_id: None}, seconds)
        return not pending

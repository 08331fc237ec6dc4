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
        """An argument that is None is left out, except that a `user` is always checked."""
        given = {name: value for name, value in arguments.items() if value is not None}
        owner = {"user": self.user(arguments["user"])} if "user" in arguments else {}
        return self._memory._call(operation, given | owner)

    def wait_for(self, user: str, event_id: str, seconds: float) -> bool:
        """Whether the event has been dealt with in time."""
        arguments = {"user": user, "ids": [event_id], "timeout": seconds}
        return not self._memory._call("pending", arguments, timeout=seconds + 2)["pending"]

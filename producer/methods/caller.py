"""What every method rests on: whose memory a call is for, and running an operation."""

import time
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from producer import calls
from producer.contract.arguments import (
    UNSET,
    check_id,
)
from producer.contract.errors import InvalidInputError, UnavailableError

_IDS_A_CALL = 500
_SECONDS_A_CALL = 10.0
_ANSWER_SECONDS = 5.0


@dataclass(frozen=True, slots=True)
class DefaultUser:
    """The user of calls that name none. With `required`, such calls are refused."""

    name: str
    required: bool

    @property
    def of_events(self) -> str | None:
        """The `user` argument for `accept`."""
        return None if self.required else self.name

    def unless(self, user: object) -> str:
        if user is not UNSET:
            return check_id(user, "user")
        if self.required:
            raise InvalidInputError("user is required, because require_user is set.")
        return self.name


class Caller(ABC):
    def __init__(self, default_user: DefaultUser) -> None:
        self._user = default_user.unless

    @abstractmethod
    async def _call(
        self, operation: str, arguments: dict[str, Any], *, timeout: float | None = None
    ) -> dict[str, Any]:
        """Run one of the store's operations for this agent. Arguments and result are JSON."""

    async def _run(self, operation: str, /, **arguments: Any) -> dict[str, Any]:
        """Run an operation. An argument that is `None` is left out, but a `user` is always checked."""
        owner = {"user": self._user(arguments["user"])} if "user" in arguments else {}
        return await self._call(operation, calls.given(arguments) | owner)

    async def _query(self, operation: str, arguments: dict[str, Any]) -> dict[str, Any]:
        """Run a recall. The service's clients override this, to answer in spite of an outage."""
        strict = arguments.pop("strict", False)
        result = await self._call(operation, arguments, timeout=arguments.get("timeout"))
        if strict and result.get("degraded"):
            raise UnavailableError(result["degraded"])
        return result

    async def _wait_for_events(
        self, user: str, submitted: Mapping[str, str | None], timeout: float, *, replacing: bool = False
    ) -> tuple[list[str], list[str]]:
        """Wait for events, given as ids with their `submitted` if known, to be stored or erased.

        Returns the ids that are still pending, and those that became dead letters.
        """
        deadline, ids = time.monotonic() + timeout, list(submitted)
        dead: list[str] = []
        while ids:
            wait = min(max(deadline - time.monotonic(), 0.0), _SECONDS_A_CALL)
            page = {one: submitted[one] for one in ids[:_IDS_A_CALL]}
            asked = calls.pending_arguments(user, page, wait, replacing=replacing)
            answer = await self._call("pending", asked, timeout=wait + _ANSWER_SECONDS)
            ids = answer["pending"] + ids[_IDS_A_CALL:]
            dead += answer.get("dead", ())
            if answer["pending"] and time.monotonic() >= deadline:
                break
        return ids, dead

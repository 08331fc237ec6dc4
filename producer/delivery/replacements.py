"""The replacements lately sent, so that a recall `after` one is not content with the version before it."""

from collections.abc import Mapping
from typing import Any

from producer.contract.events import Event


class Replacements:
    def __init__(self, limit: int = 10_000) -> None:
        self._limit = limit
        self._newer: dict[tuple[str, str], str] = {}
        self._older: dict[tuple[str, str], str] = {}

    def note(self, event: Event) -> None:
        if "replace" not in event:
            return
        if len(self._newer) >= self._limit:
            self._older, self._newer = self._newer, {}
        for memory in (event["user"], *event.get("shared", ())):
            self._newer[memory, event["id"]] = event["submitted"]

    def awaited_by(self, query: Mapping[str, Any]) -> dict[str, str]:
        """What a recall adds to its arguments."""
        names = ((memory, query.get("after", "")) for memory in (query["user"], *query.get("shared", ())))
        submitted = next(
            filter(None, (self._newer.get(name) or self._older.get(name) for name in names)), None
        )
        return {"after_submitted": submitted} if submitted else {}

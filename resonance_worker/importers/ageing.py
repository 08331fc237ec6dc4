"""Giving a history the generations that it would have had if it had been lived."""

from collections.abc import Iterable
from itertools import groupby


class Ageing:
    """The scheduler advances a memory once for each interval that has events, and so does this.

    Times must come in order. Undated and future ones fall in the present interval.
    """

    def __init__(self, interval: int, now: int, first: int = 0) -> None:
        self._interval = interval
        self._now = now
        self._slot: int | None = None
        self._generation = first

    def generation_at(self, at: int) -> int:
        slot = self._slot_of(at)
        if self._slot is not None and slot != self._slot:
            self._generation += 1
        self._slot = slot
        return self._generation

    def advances(self, times: Iterable[int]) -> int:
        """How many generations pass between the first of these times and the last."""
        return max(0, sum(1 for _ in groupby(times, self._slot_of)) - 1)

    def _slot_of(self, at: int) -> int:
        return min(at, self._now) // self._interval

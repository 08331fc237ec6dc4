"""This process's clocks, for a test to set wrong and to correct."""

import time

import pytest

from producer.contract import times

HOUR = 3600
DAY = 24 * HOUR


class MachineClock:
    """`wrong_by` is the seconds by which the time of day is ahead. Uptime is not affected by it."""

    def __init__(self, patch: pytest.MonkeyPatch) -> None:
        self.wrong_by, self._waited, self._patch = 0, 0, patch
        nanoseconds, uptime = time.time_ns, times.uptime
        patch.setattr(time, "time_ns", lambda: nanoseconds() + (self.wrong_by + self._waited) * 10**9)
        patch.setattr(time, "time", lambda: time.time_ns() / 1e9)
        patch.setattr(times, "uptime", lambda: uptime() + self._waited * times.SECOND)
        self.restart()

    def restart(self, wrong_by: int | None = None) -> None:
        """As a new process would be, which takes the clock's present setting for right."""
        self.wrong_by = self.wrong_by if wrong_by is None else wrong_by
        self._patch.setattr(times, "_clock", times.Clock())

    def wait(self, seconds: int) -> None:
        self._waited += seconds

    def error_of(self, stamp: int) -> int:
        """In whole minutes' worth of seconds, so that the test's own pace does not count."""
        return round(((stamp - times.now()) / times.SECOND + self.wrong_by) / 60) * 60

    def in_hours(self, hours: float) -> str:
        return times.format_time(times.now() + int(hours * HOUR * times.SECOND))

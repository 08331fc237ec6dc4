"""Times: integer microseconds since the epoch inside, ISO 8601 in UTC on the wire."""

import time
from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta, tzinfo
from functools import lru_cache

from producer.contract.errors import InvalidInputError

SECOND = 1_000_000
DAY = 86_400 * SECOND
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)
SKEW = 10 * SECOND
"""Clocks that differ by no more than this agree."""
SETTLING = 60 * SECOND
"""A jump of the clock is in doubt for this long."""
# Linux's monotonic clock stops while the machine sleeps, which would make every waking a jump.
_UPTIME_CLOCK = getattr(time, "CLOCK_BOOTTIME", getattr(time, "CLOCK_MONOTONIC", None))


def now() -> int:
    return time.time_ns() // 1000


def uptime() -> int:
    """By a clock that nobody can set, and that the processes of a machine share until it restarts."""
    return (time.monotonic_ns() if _UPTIME_CLOCK is None else time.clock_gettime_ns(_UPTIME_CLOCK)) // 1000


class Clock:
    """The machine's clock, which may jump. A setting of it is its lead on `uptime`.

    It takes no lock, which would be inherited, held, by a child forked at the wrong moment.
    """

    def __init__(self) -> None:
        self._setting = self._former = self._seen = now() - uptime()
        self._doubted: tuple[int, int] | None = None
        self._left: list[tuple[int, int]] = []
        """Settings that have given way to another, each with the uptime at which it did."""
        self._last = self.highest = 0

    def steady(self) -> int:
        present, running = now(), uptime()
        setting = present - running
        if abs(setting - self._seen) > SKEW:
            self._left = [*self._lately_left(running), (self._seen, running)]
        self._seen = setting
        if abs(setting - self._setting) > SKEW:
            if abs(setting - self._former) > SKEW and not self._has_lasted(setting, running):
                return running + self._setting
            self._former = self._setting
        self._setting, self._doubted = setting, None
        return present

    def _has_lasted(self, setting: int, running: int) -> bool:
        doubted = self._doubted
        if doubted is None or abs(setting - doubted[0]) > SKEW:
            doubted = self._doubted = setting, running
        return running - doubted[1] >= SETTLING

    def _lately_left(self, running: int) -> list[tuple[int, int]]:
        return [(setting, ended) for setting, ended in self._left if running - ended < SETTLING]

    def nearest_reading(self, stamp: int, settings: Iterable[int]) -> int:
        readings, running = [self.steady(), now()], uptime()
        readings += [running + setting for setting, _ in self._lately_left(running)]
        readings += [running + setting for setting in settings]
        return min(readings, key=lambda reading: abs(reading - stamp))

    def stamp(self) -> int:
        # Of the two, the earlier could fall before a `forget`, and get a new event dropped.
        present = max(self.steady(), now())
        # One statement with no call in it, so CPython cannot switch threads between the read and the write.
        self._last = issued = self._last + 1 if self._last - SKEW <= present <= self._last else present
        self.highest = issued if issued > self.highest else self.highest
        return issued


_clock = Clock()


def steady() -> int:
    """The present, by a clock that follows a jump only once it has lasted a minute, or if it undoes one."""
    return _clock.steady()


def surely_past() -> int:
    """The present, or the earlier of its two readings during a jump. For whatever removes old things."""
    return min(steady(), now())


def nearest_reading(stamp: int, settings: Iterable[int]) -> int:
    """The present has several readings while the clock jumps. This is by the setting that made `stamp`.

    That may be one of `settings`, which an earlier process saw.
    """
    return _clock.nearest_reading(stamp, settings)


def stamp() -> int:
    """The present, but later than this process's earlier stamps, unless the clock was corrected since."""
    return _clock.stamp()


def stamp_after_all() -> int:
    """For an erasure: no earlier than any stamp of this process, even one that a wrong clock gave."""
    return max(stamp(), _clock.highest)


def parse_time(value: object, what: str = "A time", zone: tzinfo = UTC) -> int:
    """Read ISO 8601 text, a datetime or a date. A time without an offset is in `zone`."""
    try:
        moment = as_datetime(value)
        moment = (moment.replace(tzinfo=zone) if moment.utcoffset() is None else moment).astimezone(UTC)
        return int((moment - EPOCH) // MICROSECOND)
    except (ValueError, OverflowError):
        raise InvalidInputError(f"{what} must be in ISO 8601, such as 2026-03-01T09:30:00Z.") from None


def format_time(microseconds: int) -> str:
    seconds, fraction = divmod(microseconds, SECOND)
    return f"{_whole_seconds(seconds)}.{fraction:06d}Z" if fraction else f"{_whole_seconds(seconds)}Z"


@lru_cache(maxsize=64)
def _whole_seconds(seconds: int) -> str:
    return (EPOCH + timedelta(seconds=seconds)).isoformat()[:19]


def as_datetime(value: object) -> datetime:
    if isinstance(value, str):
        return datetime.fromisoformat(value.upper())
    if isinstance(value, datetime):
        return value
    if isinstance(value, date):
        return datetime.combine(value, datetime.min.time())
    raise ValueError

"""Times: integer microseconds since the epoch inside, ISO 8601 in UTC on the wire."""

import time
from datetime import UTC, date, datetime, timedelta, tzinfo
from functools import lru_cache

from producer.contract.errors import InvalidInputError

SECOND = 1_000_000
DAY = 86_400 * SECOND
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)
_last_stamp = 0


def now() -> int:
    return time.time_ns() // 1000


def stamp() -> int:
    """The present, but later than every earlier stamp of this process, even if the clock steps back."""
    global _last_stamp
    present = time.time_ns() // 1000
    # One statement with no call in it, so CPython cannot switch threads between the read and the write.
    # A lock would be inherited, held, by a child forked at the wrong moment.
    _last_stamp = issued = present if present > _last_stamp else _last_stamp + 1
    return issued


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

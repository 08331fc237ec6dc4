"""Time zones: an IANA name or a fixed offset on the wire, a `tzinfo` inside."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import lru_cache
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from producer.contract.errors import InvalidInputError
from producer.contract.times import EPOCH, MICROSECOND, as_datetime, format_time, parse_time

_OFFSET = re.compile(r"([+-])([01][0-9]|2[0-3]):([0-5][0-9])")
# The capital keeps out "localtime" and its like, which mean another thing on another machine.
_NAME = re.compile(r"[A-Z][\w+-]{0,30}(?:/[\w+-]{1,30}){0,2}", re.ASCII)
_QUERY_TIMES = ("at", "since", "until", "as_of")


def check_zone(value: object, what: str = "time_zone") -> str:
    """The name of a zone, given as that name, as a `ZoneInfo` or as a `timezone`."""
    name = _name_of(value, None) if isinstance(value, tzinfo) else value
    if isinstance(name, str):
        with suppress(ZoneInfoNotFoundError, ValueError, OSError):
            zone_named(name)
            return str.__str__(name)
    raise InvalidInputError(
        f"{what} must be an IANA name, such as Europe/Oslo, or an offset, such as +05:30."
    )


@lru_cache(maxsize=1024)
def zone_named(name: str | None) -> tzinfo:
    """The zone of a name that `check_zone` has passed. With none, it is UTC."""
    if name is None or name == "UTC":
        return UTC
    if offset := _OFFSET.fullmatch(name):
        ahead = timedelta(hours=int(offset[2]), minutes=int(offset[3]))
        return timezone(ahead if offset[1] == "+" else -ahead)
    if not _NAME.fullmatch(name):
        raise ZoneInfoNotFoundError
    return ZoneInfo(name)


def stated_zone(time: object) -> str | None:
    """The zone that a valid time states. UTC states none, since servers stamp it wherever the user is."""
    moment = as_datetime(time)
    name = _name_of(moment.tzinfo, moment) if moment.tzinfo else None
    return None if name in ("+00:00", "UTC", "Etc/UTC") else name


def query_times(options: Mapping[str, Any]) -> dict[str, str]:
    """A query's times in UTC, and its `time_zone` if it gives one or its `at` states one."""
    name = None if options.get("time_zone") is None else check_zone(options["time_zone"])
    times = {
        what: format_time(parse_time(options[what], what, zone_named(name)))
        for what in _QUERY_TIMES
        if options.get(what) is not None
    }
    name = name or (stated_zone(options["at"]) if "at" in times else None)
    return times | ({"time_zone": name} if name else {})


def local_time(at: int, zone: tzinfo) -> datetime:
    moment = EPOCH + at * MICROSECOND
    # The calendar's first and last day may have no local date.
    with suppress(OverflowError):
        return moment.astimezone(zone)
    return moment


def utc_offset(at: int, zone: tzinfo) -> int:
    """How many microseconds the zone's clocks are ahead of UTC at that time."""
    return (local_time(at, zone).utcoffset() or timedelta()) // MICROSECOND


def _name_of(zone: tzinfo, moment: datetime | None) -> str | None:
    # `key` is the name in zoneinfo, and `zone` in pytz.
    if isinstance(name := getattr(zone, "key", None) or getattr(zone, "zone", None), str):
        with suppress(InvalidInputError):
            return check_zone(name)
    if (offset := zone.utcoffset(moment)) is None:
        return None
    hours, minutes = divmod(abs(offset) // timedelta(minutes=1), 60)
    return f"{'-' if offset <= timedelta(minutes=-1) else '+'}{hours:02}:{minutes:02}"

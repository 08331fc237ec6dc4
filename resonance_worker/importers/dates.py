"""Times as people and spreadsheets write them. Nothing ambiguous is guessed."""

import re
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta, tzinfo
from functools import cached_property
from typing import Literal

from dateutil import parser

from producer.contract.errors import InvalidInputError
from producer.contract.times import format_time, parse_time
from producer.contract.zones import stated_zone, zone_named

DateOrder = Literal["day-first", "month-first", "year-first"]

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
_NUMBER = re.compile(r"\d{5}([.,]\d+)?|\d{9,}([.,]\d+)?")
_COMPACT = re.compile(r"(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:[0-2]\d|3[01])(?:[01]\d|2[0-3])(?:[0-5]\d){0,2}")
_NUMERIC_DATE = re.compile(r"(?<![\d:./-])(\d{1,2})([./-]) ?(\d{1,2})\2 ?(\d{4}|\d{2})(?![\d:])")
_DOTTED_TIME = re.compile(r"(?<=[ T])(\d{1,2})\.(\d{2})(?:\.(\d{2}))?(?=$|Z| ?[AaPp][Mm])")
# dateutil reads "GMT+2" as POSIX does, two hours behind. Everyone who writes it means two hours ahead.
_NAMED_OFFSET = re.compile(r"\b(?:GMT|UTC) ?(?=[+-]\d)")
_YEARS_OF_DOUBT = 5
_ZONE_HOURS = {"UTC": 0, "GMT": 0, "Z": 0, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9}
_ZONE_HOURS |= {"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}


class DateReader:
    """Reads the times of one file. `survey` yields them all, and is called only to settle 01/02/2024."""

    def __init__(
        self, order: DateOrder | None = None, zone: tzinfo = UTC, survey: Callable[[], Iterable[str]] = tuple
    ) -> None:
        self._order = order
        self._zone = zone
        self._survey = survey

    def read(self, value: object) -> str | None:
        """The time in our own spelling, or None for a blank."""
        return self.read_with_zone(value)[0]

    def read_with_zone(self, value: object, zone: str | None = None) -> tuple[str | None, str | None]:
        """Also the name of the zone that it was written in, if that is known. `zone` is its record's."""
        text = "" if value is None else " ".join(str(value).split())
        if not text:
            return None, zone
        try:
            moment = self._moment(text)
        except InvalidInputError:
            raise
        except (ValueError, ArithmeticError):
            raise InvalidInputError(
                f"{_shown(text)} is not a date that can be read. Write it as 2026-03-01 09:30."
            ) from None
        moment = moment if moment.tzinfo else moment.replace(tzinfo=zone_named(zone) if zone else self._zone)
        return format_time(parse_time(moment)), zone or stated_zone(moment)

    def _moment(self, text: str) -> datetime:
        if _COMPACT.fullmatch(text):
            # As Unix time, these digits would fall in the 1970s or the 2030s.
            return datetime.fromisoformat(f"{text[:8]}T{text[8:]}")
        if _NUMBER.fullmatch(text):
            return _from_number(float(text.replace(",", ".")))
        text = _DOTTED_TIME.sub(lambda time: ":".join(filter(None, time.groups())), text)
        try:
            return datetime.fromisoformat(text.upper())
        except ValueError:
            text = _NUMERIC_DATE.sub(self._year_first, text, count=1)
            return _from_words(_NAMED_OFFSET.sub("", text.partition(" (")[0]))

    def _year_first(self, date: re.Match[str]) -> str:
        if self._is_year_first(date):
            return _as_year_first(date).date().isoformat()
        first, second, year = int(date[1]), int(date[3]), int(date[4])
        order = (self._order != "year-first" and self._order) or _evident_order(date) or self._order_in_file
        if order is None and first != second:
            raise InvalidInputError(
                f"{date[0]} could be day first or month first. Pass --dates day-first or --dates month-first."
            )
        day, month = (first, second) if order == "day-first" else (second, first)
        return datetime(_full_year(year), month, day, tzinfo=UTC).date().isoformat()

    def _is_year_first(self, date: re.Match[str]) -> bool:
        if self._order or len(date[4]) > 2:
            return self._order == "year-first" and len(date[4]) == 2
        if not _may_be_year_first(date):
            return False
        if self._year_first_in_file is None:
            raise InvalidInputError(
                f"{date[0]} could have its year first or last. "
                "Pass --dates year-first, day-first or month-first."
            )
        return self._year_first_in_file

    @cached_property
    def _year_first_in_file(self) -> bool | None:
        """None when in doubt. One date that cannot be read year first, or must be, settles the others."""
        is_in_doubt = must = False
        for text in self._survey():
            if date := _NUMERIC_DATE.search(text):
                if not _may_be_year_first(date):
                    return False
                is_in_doubt |= _is_in_doubt(date)
                must |= _full_year(int(date[4])) > datetime.now(UTC).year + 1
        return must or (None if is_in_doubt else False)

    @cached_property
    def _order_in_file(self) -> DateOrder | None:
        orders = {_evident_order(date) for text in self._survey() if (date := _NUMERIC_DATE.search(text))}
        orders.discard(None)
        return orders.pop() if len(orders) == 1 else None


def _full_year(year: int) -> int:
    return year if year >= 100 else year + (2000 if year < 70 else 1900)


def _as_year_first(date: re.Match[str]) -> datetime:
    return datetime(_full_year(int(date[1])), int(date[3]), int(date[4]), tzinfo=UTC)


def _may_be_year_first(date: re.Match[str]) -> bool:
    try:
        return len(date[1]) == len(date[4]) == 2 and _as_year_first(date) <= datetime.now(UTC)
    except ValueError:
        return False


def _is_in_doubt(date: re.Match[str]) -> bool:
    """Dashes suggest the year first. With slashes or dots, only a much more recent reading does."""
    is_likely = date[2] == "-" or int(date[1]) - int(date[4]) >= _YEARS_OF_DOUBT
    return is_likely and date[1] != date[4] and _may_be_year_first(date)


def _evident_order(date: re.Match[str]) -> DateOrder | None:
    if int(date[3]) > 12:
        return "month-first"
    # No country writes the month first with dots.
    return "day-first" if int(date[1]) > 12 or date[2] == "." else None


def _from_number(number: float) -> datetime:
    """A spreadsheet's days, or Unix seconds or thousandths of them, whichever gives a date in our own era."""
    if 25_569 <= number < 73_051:
        return (_SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))).replace(tzinfo=None)
    for per_second in (1, 10**3, 10**6, 10**9):
        if 10**8 <= number / per_second < 4 * 10**9:
            return _EPOCH + timedelta(seconds=number / per_second)
    raise ValueError


def _from_words(text: str) -> datetime:
    # dateutil fills in what is missing from its default, so a whole date is one that two defaults agree on.
    defaults = (datetime.fromisoformat("2000-01-01"), datetime.fromisoformat("2004-03-03"))
    first, second = (parser.parse(text, default=default, tzinfos=_offset) for default in defaults)
    if first != second:
        raise ValueError
    return first


def _offset(name: str | None, seconds: int | None) -> int | None:
    if seconds is not None or name is None:
        return seconds
    if name not in _ZONE_HOURS:
        raise InvalidInputError(
            f"The time zone {name} is unknown or ambiguous. Write an offset, such as +01:00."
        )
    return _ZONE_HOURS[name] * 3600


def _shown(text: str) -> str:
    """A cell that has slipped a column may hold conversation, which errors do not quote."""
    return f'"{text}"' if len(text) <= 40 and any(map(str.isdigit, text)) else "The time"

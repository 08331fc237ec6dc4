"""The stretches of time that English text refers to, resolved against when and where it was written."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from functools import cache

from dateutil.relativedelta import relativedelta

from producer.contract.times import EPOCH, MICROSECOND
from producer.contract.zones import local_time
from resonance_worker.rules.records import Period

MOST_PERIODS = 16

Days = tuple[date, date]
"""From the first day up to but excluding the second."""
Rule = Callable[[re.Match[str], date], list[Days]]

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_COUNTS = {word: n for n, word in enumerate(NUMBERS, 1)} | {"a": 1, "couple": 2, "few": 3, "several": 4}
_NAMED_DAYS = {"day before yesterday": -2, "yesterday": -1, "today": 0}
_NAMED_DAYS |= {"day after tomorrow": 2, "tomorrow": 1}
_DAWN = 6
_PARTS = {"morning": (0, 12), "afternoon": (12, 18), "evening": (17, 24), "night": (18, 24 + _DAWN)}
"""Hours from the start of the day."""
_STEPS = {"last": -1, "past": -1, "previous": -1, "this": 0, "next": 1, "coming": 1}

MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_WEEKDAY = r"(?P<weekday>(?:mon|tues|wednes|thurs|fri|satur|sun)day|mon|tues?|thu(?:rs?)?|fri)"
_SEASON = f"(?P<season>{'|'.join(_SEASONS)})"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?"
_COUNT = rf"(?:a )?(?P<count>\d{{1,3}}|{'|'.join(_COUNTS)})(?: of)?"
_UNIT = r"(?P<unit>day|weekend|week|month|year)"
_STEP = f"(?P<step>{'|'.join(_STEPS)})"
_PART = f"(?P<part>{'|'.join(_PARTS)})"
_PART_AFTER = f"(?: (?:in the |at )?{_PART})?"


def periods(text: str, at: int, zone: tzinfo = UTC) -> list[Period]:
    """What "last night", "7 May 2023" or "two weeks ago" mean in a text written at `at`, in `zone`."""
    now, found = local_time(at, zone), []
    for match, readings in _scan(text.lower(), now.date()):
        with suppress(OverflowError):
            found += [_period(match, days, now, zone) for days in readings]
    return list(dict.fromkeys(found))[:MOST_PERIODS]


def undated(text: str) -> str:
    """`text` without the words that `periods` reads, which say when a thing was and not what it was."""
    # Lower-casing must not move anything, and str.lower() can change a length.
    for match, _ in _scan(text.encode("ascii", "replace").decode().lower(), EPOCH.date()):
        text = text[: match.start()] + " " * len(match[0]) + text[match.end() :]
    return text


def _period(match: re.Match[str], days: Days, now: datetime, zone: tzinfo) -> Period:
    if not (part := match.groupdict().get("part")):
        return _instant(days[0], 0, zone), _instant(days[1], 0, zone)
    # Before dawn, "tonight" and "this evening" are those that began yesterday.
    began_yesterday = now.hour < _DAWN and match[0] in ("tonight", "this evening")
    day, (since, until) = days[0] - timedelta(days=began_yesterday), _PARTS[part]
    return _instant(day, since, zone), _instant(day, until, zone)


def _scan(text: str, today: date) -> list[tuple[re.Match[str], list[Days]]]:
    """Earlier rules are more specific, and blank out what they match so that later ones leave it."""
    found = []
    for hints, pattern, rule in _rules():
        if any(hint in text for hint in hints):
            for _, match in zip(range(MOST_PERIODS), pattern.finditer(text), strict=False):
                # "31 February" and the day after the calendar ends are not dates.
                with suppress(ValueError, OverflowError):
                    found.append((match, rule(match, today)))
                text = text[: match.start()] + "\0" * len(match[0]) + text[match.end() :]
    return found


@cache
def _rules() -> list[tuple[tuple[str, ...], re.Pattern[str], Rule]]:
    """Each pattern with strings of which a match must hold one, since looking for those is far cheaper."""
    years, steps = ("19", "20"), tuple(_STEPS)
    rules: list[tuple[tuple[str, ...], str, Rule]] = [
        (years, rf"{_YEAR}[-/](?P<month>[01]?\d)[-/]{_DAY}(?:t\d\d)?", _calendar_day),
        (years, rf"(?P<a>[0-3]?\d)[/.](?P<b>[0-3]?\d)[/.]{_YEAR}", _numeric_day),
        (MONTHS, rf"{_DAY} (?:of )?{MONTH}(?! (?:be|have|not)\b)(?:,? ?{_YEAR})?", _calendar_day),
        (MONTHS, rf"{MONTH}\.? (?:the )?{_DAY}(?:(?:, ?| ){_YEAR})?", _calendar_day),
        (years, rf"{MONTH},? (?:of )?{_YEAR}", _month),
        (years, rf"{_SEASON},? (?:of )?{_YEAR}", _season),
        (("day", "tomorrow"), rf"(?P<name>{'|'.join(_NAMED_DAYS)}){_PART_AFTER}", _named_day),
        (tuple(_PARTS), rf"(?:this |(?:last |to)(?=night)){_PART}", _nearest_part),
        (("ago", "back"), rf"{_COUNT} {_UNIT}s? (?:ago|back)", _ago),
        (("last", "past"), rf"(?:(?:last|past) {_COUNT}|past|(?<=the )last) {_UNIT}s?(?! of\b)", _lately),
        (("day", "week", "month", "year"), rf"in {_COUNT} {_UNIT}s?", _ahead),
        (steps, rf"{_STEP} (?!day){_UNIT}(?! of\b)", _stepped_unit),
        ((*steps, "day"), rf"(?:{_STEP}|on) {_WEEKDAY}{_PART_AFTER}", _weekday),
        (tuple(_PARTS), rf"(?<!every ){_WEEKDAY} {_PART}", _weekday),
        (MONTHS, rf"(?:(?!this may){_STEP}|in|of|since|during|early|late|mid|until)[ -]{MONTH}", _month),
        (tuple(_SEASONS), rf"(?:{_STEP}|(?:in|during|over) the) {_SEASON}", _season),
        (years, rf"(?:in|of|since|during|from|year) {_YEAR}", _year),
    ]
    return [(hints, re.compile(rf"\b(?:{source})\b", re.ASCII), rule) for hints, source, rule in rules]


def _calendar_day(match: re.Match[str], today: date) -> list[Days]:
    month, day = _month_number(match["month"]), int(match["day"])
    return [_yearly(match, today, lambda year: _unit_around(date(year, month, day), "day"))]


def _numeric_day(match: re.Match[str], today: date) -> list[Days]:
    """Both readings of 7/5/2023, since the writer's country is unknown."""
    year, a, b = int(match["year"]), int(match["a"]), int(match["b"])
    return [_unit_around(date(year, month, day), "day") for month, day in ((a, b), (b, a)) if month <= 12]


def _month(match: re.Match[str], today: date) -> list[Days]:
    month = _month_number(match["month"])
    return [_yearly(match, today, lambda year: _unit_around(date(year, month, 1), "month"))]


def _season(match: re.Match[str], today: date) -> list[Days]:
    month = _SEASONS[match["season"]]

    def season(year: int) -> Days:
        return date(year, month, 1), date(year, month, 1) + relativedelta(months=3)

    return [_yearly(match, today, season)]


def _year(match: re.Match[str], today: date) -> list[Days]:
    return [_unit_around(date(int(match["year"]), 1, 1), "year")]


def _yearly(match: re.Match[str], today: date, in_year: Callable[[int], Days]) -> Days:
    """The occurrence that is meant of something that comes every year."""
    if year := match.groupdict().get("year"):
        return in_year(int(year))
    options = []
    for offset in (-3, -2, -1, 0, 1):
        with suppress(ValueError):  # 29 February
            options.append(in_year(today.year + offset))
    step = _STEPS.get(match.groupdict().get("step") or "", 0)
    if step < 0:
        return max(days for days in options if days[1] <= today)
    if step > 0:
        return min(days for days in options if days[0] > today)
    # People speak of the past more than of the future, so a day ahead counts as three behind.
    return min(options, key=lambda days: max(3 * (days[0] - today).days, (today - days[1]).days))


def _named_day(match: re.Match[str], today: date) -> list[Days]:
    return [_unit_around(today + timedelta(days=_NAMED_DAYS[match["name"]]), "day")]


def _nearest_part(match: re.Match[str], today: date) -> list[Days]:
    return [_unit_around(today - timedelta(days=match[0] == "last night"), "day")]


def _ago(match: re.Match[str], today: date) -> list[Days]:
    return [_roughly(today, match, -1)]


def _ahead(match: re.Match[str], today: date) -> list[Days]:
    return [_roughly(today, match, 1)]


def _roughly(today: date, match: re.Match[str], direction: int) -> Days:
    unit, count = match["unit"], _count(match)
    slack = 1 if match["count"] in ("few", "several") else 0
    ends = sorted(_moved(today, unit, direction * (count + extra)) for extra in (-slack, slack))
    if unit == "weekend":
        return _unit_around(ends[0], unit)[0], _unit_around(ends[1], unit)[1]
    margin = timedelta(days={"day": 0, "week": 3, "month": 15, "year": 182}[unit])
    return ends[0] - margin, ends[1] + margin + timedelta(days=1)


def _lately(match: re.Match[str], today: date) -> list[Days]:
    if match["unit"] == "weekend" and not match["count"]:
        return [_unit_around(_moved(today, "week", -1), "weekend")]
    return [(_moved(today, match["unit"], -_count(match)), today + timedelta(days=1))]


def _stepped_unit(match: re.Match[str], today: date) -> list[Days]:
    return [_unit_around(_moved(today, match["unit"], _STEPS[match["step"]]), match["unit"])]


def _weekday(match: re.Match[str], today: date) -> list[Days]:
    """A bare "on Friday" may be the last or the next."""
    weekday, step = WEEKDAYS.index(match["weekday"][:3]), match.groupdict().get("step") or ""
    behind, ahead = -((today.weekday() - weekday) % 7), (weekday - today.weekday()) % 7
    offsets = {-1: [behind or -7], 0: [behind, ahead], 1: [ahead or 7]}[_STEPS.get(step, 0)]
    return [_unit_around(today + timedelta(days=offset), "day") for offset in offsets]


def _unit_around(day: date, unit: str) -> Days:
    monday = day - timedelta(days=day.weekday())
    if unit == "weekend":
        return monday + timedelta(days=5), monday + timedelta(days=7)
    first = {"day": day, "week": monday, "month": day.replace(day=1), "year": date(day.year, 1, 1)}[unit]
    return first, _moved(first, unit, 1)


def _moved(day: date, unit: str, count: int) -> date:
    if unit in ("month", "year"):
        return day + relativedelta(months=count * (12 if unit == "year" else 1))
    return day + timedelta(days=count * (1 if unit == "day" else 7))


def _count(match: re.Match[str]) -> int:
    count = match["count"] or "1"
    return _COUNTS.get(count) or int(count)


def _month_number(month: str) -> int:
    return int(month) if month.isdigit() else MONTHS.index(month[:3]) + 1


def _instant(day: date, hour: int, zone: tzinfo) -> int:
    """Hours are those on the wall clock, so a day on which it is changed is longer or shorter."""
    return (datetime.combine(day, time(), zone) + timedelta(hours=hour) - EPOCH) // MICROSECOND

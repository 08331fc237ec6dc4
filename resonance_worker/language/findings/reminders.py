"""Requests to be reminded, and when they are due."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from dateutil.relativedelta import relativedelta

from producer.contract.zones import local_time
from resonance_worker.language.dates import MONTH, MONTHS, NUMBERS, WEEKDAYS
from resonance_worker.language.findings import FoundNote, NoteFinder
from resonance_worker.language.findings.sentence import Sentence
from resonance_worker.rules.records import Finding

_REQUEST = (
    r"(?:(?:can|could|would|will) you |i (?:need|want) you to )?(?:please |also |just )*"
    r"(?:remind me|(?:set|add|create) (?:me |up )?a reminder|do not let me forget) "
)
_URGENT = r"(?i)\W*\b(?:(?:it['’]?s|it is|this is) (?:very |really )?(?:urgent|important)|urgently|asap)\b"
_NEXT_REQUEST = (
    r"(?:, )?(?:and |also |then )+(?:remind me|can you|could you|please|tell me|what|how)\b|;|, because"
)


def _find(sentence: Sentence, at: int) -> Iterator[FoundNote]:
    """Dates count from `at`, in UTC until `due_in_zone` reads them again."""
    for match in re.finditer(rf"(?<!\S){_REQUEST}", sentence.words):
        if not sentence.opens_clause(match.start()) or _has_other_subject(sentence, match):
            continue
        following = re.search(_NEXT_REQUEST, sentence.words[match.end() :])
        end = sentence.place(match.end() + following.start()) if following else len(sentence.tokens)
        words = sentence.text(range(sentence.place(match.end()), end))
        request, due = take_due(words, at)
        if not due:
            words = sentence.text(range(sentence.place(match.start())))
            due = take_due(words, at)[1]
        if task := _task(re.sub(_URGENT, "", request), dated=due is not None):
            priority = "high" if re.search(_URGENT, request) else "medium"
            details = {"priority": priority} | ({"due": due} if due else {})
            yield FoundNote(details, content=task, due_words=words if due else "")


FINDER = NoteFinder("remind me|a reminder|let me forget", _find)


def due_in_zone(finding: Finding, at: int, zone: tzinfo) -> Finding:
    """The finding with its due time, if it has one, as its words mean it in `zone`."""
    due = take_due(finding.due_words, at, zone)[1] if finding.due_words else None
    return replace(finding, details=finding.details | {"due": due}) if due else finding


def _has_other_subject(sentence: Sentence, match: re.Match[str]) -> bool:
    """True for "They cheer me up and remind me to smile"."""
    verb = sentence.tokens[sentence.place(match.start())]
    return (
        verb.dep_ == "conj"
        and any(child.dep_ == "nsubj" and child.lower_ != "you" for child in verb.head.lefts)
        and verb.head.pos_ == "VERB"
        and "i" not in [child.lower_ for child in verb.head.lefts]
    )


def _task(request: str, *, dated: bool) -> str | None:
    """Without a date, "remind me about the hotel" asks what was said before, and sets nothing."""
    request = re.sub(r"(?i)(?:[\s,.!?]+(?:please|thanks|thank you|ok|okay))?[\s,.!?]*$", "", request)
    match = re.fullmatch(
        r"(?is)[\s,]*(?:for )?(?:(?P<to>to)|(?P<not>not to)|about|of|that|for) (?P<task>.*\w.*)", request
    )
    if not match or not (match["to"] or match["not"] or dated):
        return None
    if not match["to"] and re.search(r"(?i)\b(?:you|we|what|which|was|were)\b", match["task"]):
        return None
    task = f"do not {match['task']}" if match["not"] else match["task"]
    return task[0].upper() + task[1:]


_COUNTS = {word: count for count, word in enumerate(NUMBERS, 1)} | {"a": 1, "an": 1, "a couple of": 2}
_COUNTS |= {"fifteen": 15, "twenty": 20, "thirty": 30}
_HOURS = {"morning": 9, "noon": 12, "afternoon": 15, "evening": 18, "night": 20, "tonight": 20}
_UNITS = {
    "min": relativedelta(minutes=1),
    "hou": relativedelta(hours=1),
    "day": relativedelta(days=1),
    "wee": relativedelta(weeks=1),
    "mon": relativedelta(months=1),
    "yea": relativedelta(years=1),
}

_DAY = r"(?P<day>[0-3]?[0-9])(?:st|nd|rd|th)?"
_YEAR = r"(?:,? (?P<year>20[0-9]{2}))?"
_DELAY = (
    rf"in (?:(?P<half>half an)|(?P<count>[0-9]{{1,3}}|{'|'.join(_COUNTS)})) "
    r"(?P<unit>min(?:ute)?|hour|day|week|month|year)s?"
)
_CLOCK = (
    r"(?:at |by |around |(?=[0-9:.]+ ?[ap]\.?m\b))(?P<hour>[0-2]?[0-9])(?:[:.](?P<minute>[0-5][0-9]))?"
    r"(?: ?(?P<half>[ap])\.?m\b\.?| o['’]clock|(?=\W*$|,| (?:to|about|that|on|in|tomorrow|today|tonight|this"
    r"|next)\b))"
)
_PART = r"(?:(?:this|in the|at|by) (?P<part>morning|afternoon|evening|night|noon)|(?P<tonight>tonight))"
_PART_AFTER = r"(?: (?P<part>morning|afternoon|evening|night))?"


def take_due(text: str, at: int, zone: tzinfo = UTC) -> tuple[str, str | None]:
    """The text without its date and time, and those in ISO 8601: a time in UTC, or else a local date."""
    now = local_time(at, zone).replace(microsecond=0)
    # A day that does not exist, such as 31 February, stays in the text.
    with suppress(ValueError, OverflowError):
        return _resolved(text, now)
    return text, None


def _resolved(text: str, now: datetime) -> tuple[str, str | None]:
    rest, delay = _take(_DELAY, text)
    if delay and delay["unit"].lower().startswith(("min", "hour")):
        # Hours pass whether or not the clocks are changed.
        return rest, _written(now.astimezone(UTC) + _length(delay))
    rest, day, part = (rest, now.date() + _length(delay), None) if delay else _take_day(rest, now.date())
    rest, clock = _take_time(rest, part)
    if clock is None:
        return rest, day.isoformat() if day else None
    moment = datetime.combine(day or now.date(), clock, now.tzinfo)
    means_tomorrow = day is None and moment <= now and "tonight" not in text.lower()
    return rest, _written(moment + timedelta(days=means_tomorrow))


def _take(pattern: str, text: str) -> tuple[str, re.Match[str] | None]:
    match = re.search(rf"\b(?:{pattern})(?![\w'’])", text, re.IGNORECASE | re.ASCII)
    if match is None:
        return text, None
    return " ".join(f"{text[: match.start()].rstrip()}{text[match.end() :]}".split()), match


def _length(delay: re.Match[str]) -> relativedelta:
    if delay["half"]:
        return relativedelta(minutes=30)
    count, unit = _COUNTS.get(delay["count"].lower()) or int(delay["count"]), delay["unit"].lower()
    return _UNITS[unit[:3]] * count


def _calendar_day(match: re.Match[str], today: date) -> date:
    month = int(match["month"]) if match["month"].isdigit() else MONTHS.index(match["month"][:3].lower()) + 1
    day = date(int(match["year"] or today.year), month, int(match["day"]))
    return day if match["year"] or day >= today else day + _UNITS["yea"]


def _day_of_month(match: re.Match[str], today: date) -> date:
    day = today + relativedelta(day=int(match["day"]))
    return day if day >= today else today + relativedelta(months=1, day=int(match["day"]))


def _weekday(match: re.Match[str], today: date) -> date:
    name = "sat" if match["weekday"].lower() == "weekend" else match["weekday"][:3].lower()
    return today + timedelta(days=(WEEKDAYS.index(name) - today.weekday()) % 7 or 7)


def _named_day(match: re.Match[str], today: date) -> date:
    name = match["name"].lower()
    return today + timedelta(days=2 if "after" in name else name == "tomorrow")


_DAYS: tuple[tuple[str, Callable[[re.Match[str], date], date]], ...] = (
    (r"(?P<year>20[0-9]{2})-(?P<month>[01][0-9])-(?P<day>[0-3][0-9])", _calendar_day),
    (rf"(?:the )?{_DAY} (?:of )?{MONTH}{_YEAR}", _calendar_day),
    (rf"{MONTH}\.? (?:the )?{_DAY}{_YEAR}", _calendar_day),
    (rf"(?P<name>(?:the )?day after tomorrow|tomorrow|(?:later )?today){_PART_AFTER}", _named_day),
    (
        r"(?<!every )(?<!last )(?:(?:this|next|the) )?(?P<weekday>"
        rf"(?:mon|tues|wednes|thurs|fri|satur|sun)day|weekend){_PART_AFTER}",
        _weekday,
    ),
    (r"next (?P<unit>week|month|year)", lambda match, today: today + _UNITS[match["unit"][:3].lower()]),
    (r"the (?P<day>[1-9]|[12][0-9]|3[01])(?:st|nd|rd|th)(?=\W*$|,| (?:to|at)\b)", _day_of_month),
)


def _take_day(text: str, today: date) -> tuple[str, date | None, str | None]:
    for pattern, resolve in _DAYS:
        rest, match = _take(rf"(?:(?:on|by|before|for) )?{pattern}", text)
        if match:
            return rest, resolve(match, today), match.groupdict().get("part")
    return text, None, None


def _take_time(text: str, part: str | None) -> tuple[str, time | None]:
    text, clock = _take(_CLOCK, text)
    text, named = _take(_PART, text)
    part = (part or (named and (named["part"] or named["tonight"])) or "").lower()
    if not clock:
        return text, time(_HOURS[part]) if part else None
    hour = int(clock["hour"])
    if clock["half"]:
        hour = hour % 12 + 12 * (clock["half"].lower() == "p")
    elif hour < 12 and (_HOURS[part] >= 12 if part else hour < 7 and not clock["hour"].startswith("0")):
        hour += 12  # "At 5" is in the afternoon.
    return text, time(hour, int(clock["minute"] or 0))


def _written(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat().replace("+00:00", "Z")

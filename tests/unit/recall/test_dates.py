import pytest

from producer.contract.times import DAY, format_time, parse_time
from resonance_worker.language.dates import MOST_PERIODS, periods, undated

MONDAY = parse_time("2023-05-08T13:00:00Z")


def days(text, at=MONDAY):
    return [(format_time(since)[:10], (until - since) // DAY) for since, until in periods(text, at)]


@pytest.mark.parametrize(
    ("text", "first", "length"),
    [
        ("I ran yesterday", "2023-05-07", 1),
        ("the day before yesterday", "2023-05-06", 1),
        ("on 7 May 2023", "2023-05-07", 1),
        ("May 7th, 2021", "2021-05-07", 1),
        ("the 3rd of March", "2023-03-03", 1),
        ("2022-11-30T10:00", "2022-11-30", 1),
        ("25/12/2022", "2022-12-25", 1),
        ("on 29 February", "2024-02-29", 1),
        ("in December", "2022-12-01", 31),
        ("next March", "2024-03-01", 31),
        ("the last week of October 2022", "2022-10-01", 31),
        ("last Friday", "2023-05-05", 1),
        ("last Monday", "2023-05-01", 1),
        ("last weekend", "2023-05-06", 2),
        ("last week", "2023-05-01", 7),
        ("next month", "2023-06-01", 30),
        ("three days ago", "2023-05-05", 1),
        ("a couple of weeks ago", "2023-04-21", 7),
        ("in the past 10 days", "2023-04-28", 11),
        ("last summer", "2022-06-01", 92),
        ("back in 2019", "2019-01-01", 365),
    ],
)
def test_dates_are_resolved_against_the_time_of_writing(text, first, length):
    assert days(text) == [(first, length)]


def test_an_ambiguous_date_has_both_readings():
    assert days("7/5/2023") == [("2023-07-05", 1), ("2023-05-07", 1)]


@pytest.mark.parametrize(
    "text",
    ["this may be so", "step 2 may be slow", "31 February 2023", "port 2020", "we march on", "0/0/2020"],
)
def test_what_only_looks_like_a_date_is_not_one(text):
    assert not [period for period in days(text) if period[1] == 1]


def test_the_ends_of_the_calendar_do_not_raise():
    assert days("next year, tomorrow", parse_time("9999-12-31")) == []
    assert days("999 years ago", parse_time("0001-01-02")) == []


def test_a_list_of_dates_is_cut_short():
    assert len(days(" ".join(f"2020-01-{day:02}" for day in range(1, 31)))) == MOST_PERIODS


def test_undated_keeps_all_but_the_dates():
    assert undated("İzmir trip LAST WEEK, and on 3 May").split() == ["İzmir", "trip", ",", "and", "on"]

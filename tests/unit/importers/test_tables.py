"""CSV and TSV as spreadsheets save them, and their dates."""

import unicodedata
from zoneinfo import ZoneInfo

import pytest

HEADER = "user,at,user_input,agent_response\n"
ROWS = '101,2026-03-01 09:30,"Köln, I think","A ""big"" city;\nenjoy"\n'
ROWS += "102,2026-03-14 18:05,My cat is Tofu,Hello\n"
CLEAN = HEADER + ROWS


def delimited(delimiter):
    return CLEAN.replace(",", delimiter).replace(f"Köln{delimiter}", "Köln,")


VARIANTS = {
    "semicolons": delimited(";"),
    "tabs in UTF-16": delimited("\t").replace("\n", "\r\n").encode("utf-16"),
    "bars": delimited("|"),
    "spaces after commas": delimited(", "),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "sep line": "sep=;\n" + delimited(";"),
    "title": 'Chat log, March\n"Exported by support",,,\n\n' + CLEAN,
    "other names": "Customer ID,Created At,Question,Answer\n" + ROWS,
    "empty rows": HEADER + ",,,\n\n" + ROWS + ",,,\n",
    "header again": CLEAN + HEADER,
    "empty last column": CLEAN.replace("response\n", "response,\n").replace("Hello\n", "Hello,\n"),
    "ids as floats": CLEAN.replace("101,", "101.0,"),
    "day first": CLEAN.replace("2026-03-01", "01/03/2026").replace("2026-03-14", "14/03/2026"),
    "month first": CLEAN.replace("2026-03-01 09:30", "3/1/26 9:30 AM").replace(
        "2026-03-14 18:05", "3/14/26 6:05 PM"
    ),
}


@pytest.mark.parametrize("content", VARIANTS.values(), ids=VARIANTS)
def test_a_table_reads_the_same_however_it_was_saved(read, content):
    result = read(content)
    assert result.said == [["Köln, I think", 'A "big" city;\nenjoy'], ["My cat is Tofu", "Hello"]]
    assert [(one["user"], one["at"]) for one in result.events] == [
        ("101", "2026-03-01T09:30:00Z"),
        ("102", "2026-03-14T18:05:00Z"),
    ]
    assert (result.ids, result.problems) == (read(CLEAN).ids, [])


def test_other_spaces_and_unicode_forms_give_the_same_ids(read):
    assert read(unicodedata.normalize("NFD", CLEAN).replace("My cat", "My\xa0cat")).ids == read(CLEAN).ids


def test_messages_are_paired_within_their_own_conversation(read):
    result = read(
        "conversation_id,sender,text\n1,Customer,Lost parcel\n2,Customer,Wrong size\n1,System,joined\n"
        "1,Agent,Tracing it\n2,Bot,Swap it\n1,Customer,Thanks\n"
    )
    assert sorted(result.said) == [["Lost parcel", "Tracing it"], ["Thanks"], ["Wrong size", "Swap it"]]


def test_an_answer_is_not_paired_with_a_later_question(read):
    result = read("at,role,content\n2026-03-02,user,Second\n2026-03-01,assistant,First answer\n")
    assert result.said == [["First answer"], ["Second"]]


def test_named_speakers_are_people(read):
    result = read("speaker,message\nAna,Lunch?\nBen,Yes\n")
    assert [(one["messages"][0]["role"], one["messages"][0]["name"]) for one in result.events] == [
        ("user", "Ana"),
        ("user", "Ben"),
    ]


@pytest.mark.parametrize("header", ["user,assistant", "Customer,Bot", "message,response"])
def test_columns_named_for_the_speakers_hold_their_words(read, header):
    (event,) = read(f"{header}\nHi,Hello\n").events
    assert (event["agent"], event["user"], event["messages"][0]["content"]) == ("default", "default", "Hi")


def test_columns_can_be_named(read):
    content = "Frage;Antwort\nWo?;Hier\n"
    assert "--column" in read(content).problems[0]
    assert read(content, columns={"user_input": "frage", "agent_response": "Antwort"}).said == [
        ["Wo?", "Hier"]
    ]


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("7,2026-03-01,Well, maybe,Fine", "5 cells where the header has 4"),
        ("Total: 2", "1 cell where the header has 4"),
        (",2026-03-01,Hi,Hello", "user is empty"),
        ("1.23457E+11,2026-03-01,Hi,Hello", "was rounded"),
        ("7,last week,Hi,Hello", "not a date"),
        ('7,2026-03-01,"Hi,Hello', "quotation mark"),
    ],
)
def test_a_bad_row_is_reported_at_its_line(read, row, reason):
    result = read(f"{CLEAN}{row}\n")
    assert len(result.events) == 2
    assert result.problems[0].startswith("line 5: ") and reason in result.problems[0]


@pytest.mark.parametrize(
    ("header", "reason"),
    [
        ("user_input,agent_response,User Input", "Two columns"),
        ("user_input,agent", "no column for agent_response"),
    ],
)
def test_a_doubtful_header_stops_the_file(read, header, reason):
    result = read(f"{header}\na,b\n")
    assert not result.events and reason in result.problems[0]


def test_a_long_cell_is_read_whole(read):
    assert read(f"prompt,response\n{'word ' * 100_000}end,ok\n").said[0][0].endswith("word end")


def dated(*times):
    return "at|user_input|agent_response\n" + "".join(f"{time}|Hi|Hello\n" for time in times)


@pytest.mark.parametrize(
    "spelling",
    [
        "2024-02-01T14:30:00+01:00",
        "2024/02/01 13:30",
        "1.2.2024 13.30",
        "1 Feb 2024 1:30 pm",
        "Thursday, February 1st, 2024 13:30 UTC",
        "Thu Feb 01 2024 14:30:00 GMT+0100 (Central European Standard Time)",
        "2024-02-01 08:30 EST",
        "1706794200",
        "1706794200000",
        "45323.5625",
        "45323,5625",
    ],
)
def test_spellings_of_one_time_agree(read, spelling):
    assert read(dated(spelling)).events[0]["at"] == "2024-02-01T13:30:00Z"


def test_a_date_that_could_be_either_way_round_is_not_guessed(read):
    content = dated("01/02/2024")
    assert not read(content).events and "--dates day-first" in read(content).problems[0]
    assert read(content, date_order="day-first").events[0]["at"] == "2024-02-01T00:00:00Z"
    assert read(content, date_order="month-first").events[0]["at"] == "2024-01-02T00:00:00Z"


def test_a_file_that_has_dates_both_ways_round_settles_nothing(read):
    result = read(dated("01/02/2024", "13/02/2024", "02/13/2024"))
    assert len(result.events) == 2 and result.problems[0].startswith("line 2: 01/02/2024 could be")


@pytest.mark.parametrize(
    "spelling", ["March 2024", "14:30", "3 May", "2024", "31/31/2024", "2024-02-01 10:00 IST"]
)
def test_a_time_with_a_part_missing_or_in_doubt_is_refused(read, spelling):
    result = read(dated(spelling))
    assert not result.events and result.report.failures == 1


def test_a_zone_serves_the_times_that_name_none(read):
    result = read(dated("2024-07-01 12:00", "2024-07-01T12:00Z"), zone=ZoneInfo("Europe/Oslo"))
    assert [event["at"] for event in result.events] == ["2024-07-01T10:00:00Z", "2024-07-01T12:00:00Z"]


def test_a_date_column_and_a_time_column_are_joined(read):
    assert (
        read("Date,Time,prompt,response\n2024-02-01,13:30,Hi,Yo\n").events[0]["at"] == "2024-02-01T13:30:00Z"
    )


@pytest.mark.parametrize("spelling", ["202403140930", "20240314093000", "20240314T0930"])
def test_a_date_written_in_one_run_of_digits_is_no_unix_time(read, spelling):
    assert read(dated(spelling)).events[0]["at"] == "2024-03-14T09:30:00Z"


@pytest.mark.parametrize("spelling", ["24-03-14", "24/03/14", "24.03.14"])
def test_a_year_that_could_be_first_or_last_is_not_guessed(read, spelling):
    result = read(dated(spelling))
    assert not result.events and "year first or last" in result.problems[0]
    assert read(dated(spelling), date_order="year-first").events[0]["at"] == "2024-03-14T00:00:00Z"
    assert read(dated(spelling), date_order="day-first").events[0]["at"] == "2014-03-24T00:00:00Z"


def test_the_other_dates_of_a_file_may_show_where_the_year_is(read):
    assert read(dated("24-03-14", "25-03-2014")).events[0]["at"] == "2014-03-24T00:00:00Z"
    assert read(dated("14/03/24")).events[0]["at"] == "2024-03-14T00:00:00Z"


def test_an_owner_in_the_metadata_is_warned_of_and_can_be_used(read):
    content = 'prompt,response,metadata\nHi,Yo,"{""user_id"": ""ana""}"\nHi,Yo,"{""user_id"": 7}"\n'
    [notice] = read(content).report.notices
    assert "--column user=metadata.user_id" in notice
    result = read(content, columns={"user": "metadata.user_id"})
    assert ({event["user"] for event in result.events}, result.report.notices) == ({"ana", "7"}, [])

"""LibreChat, Open WebUI, Claude Code and Telegram, and the programs whose exports only look like them."""

import json

import pytest

from producer.contract.errors import InvalidInputError
from resonance_worker.importers import json_values
from tests.support.imports import read_paths, write


def libre(key, parent, text, minute, **fields):
    return {
        "messageId": key,
        "parentMessageId": parent,
        "isCreatedByUser": key.startswith("u"),
        "sender": "Woodworker",
        "user": "65f1ad8c",
        "text": text,
        "createdAt": f"2024-04-09T14:0{minute}:00.000Z",
        **fields,
    }


PARTS = [{"type": "think", "think": "Yew?"}, None, {"type": "text", "text": {"value": "Use birch."}}]
LIBRE = [
    libre("u1", "00000000-0000-0000-0000-000000000000", "Which wood?", 1),
    libre("a1", "u1", "Use yew.", 2),
    libre("a2", "u1", "", 3, content=PARTS),
    libre("u2", "a2", "Why?", 4),
    libre("a3", "u2", "Rate limit reached", 5, error=True),
]


def nested(messages, parent):
    return [
        one | {"children": nested(messages, one["messageId"])}
        for one in messages
        if one["parentMessageId"] == parent
    ]


def webui(account="8f2c", key="chat1"):
    thought = '<details type="reasoning" done="true">\n<summary>Thought</summary>\n> Yew?\n</details>\n'
    output = [
        {"type": "reasoning", "content": [{"type": "output_text", "text": "Hm"}]},
        {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "It is safe."}]},
    ]
    tree = {
        "u1": {"parentId": None, "role": "user", "content": "Which wood?", "timestamp": 1712671260},
        "a1": {"parentId": "u1", "role": "assistant", "content": f"{thought}Use birch."},
        "u2": {"parentId": "a1", "role": "user", "content": "Why?", "timestamp": 1712671440},
        "a2": {"parentId": "u2", "role": "assistant", "content": "", "output": output},
        "a3": {"parentId": "u1", "role": "assistant", "content": "Use yew.", "timestamp": 1712671500},
    }
    return {"id": key, "user_id": account, "chat": {"history": {"currentId": "a2", "messages": tree}}}


def line(key, parent, role, content, **fields):
    return {
        "type": role,
        "uuid": key,
        "parentUuid": parent,
        "sessionId": "s1",
        "timestamp": "2025-11-03T10:00:00.000Z",
        "message": {"role": role, "content": content},
        **fields,
    }


def text(words):
    return {"type": "text", "text": words}


TRANSCRIPT = [
    {"type": "permission-mode", "permissionMode": "default", "sessionId": "s1"},
    {"type": "summary", "summary": "Builds", "leafUuid": "9"},
    {"type": "file-history-snapshot", "messageId": "1", "snapshot": {}},
    line("0", None, "user", "<command-name>/clear</command-name>\n<command-args></command-args>"),
    line(
        "1", "0", "user", [text("<ide_opened_file>a.py</ide_opened_file>"), text("Why does the build fail?")]
    ),
    line("2", "1", "assistant", [{"type": "thinking", "thinking": "Hm"}]),
    line("3", "2", "assistant", [{"type": "tool_use", "id": "t", "name": "Bash", "input": {}}]),
    line("4", "3", "assistant", [text("Checking the lock file.")]),
    line("5", "3", "user", [{"type": "tool_result", "tool_use_id": "t", "content": "I live in Ghent"}]),
    line("6", "5", "assistant", [text("It is stale.")]),
    line("7", "6", "user", "Delete it"),
    line("8", "7", "assistant", [text("Deleted.")]),
    line("9", "6", "user", "Refresh it<system-reminder>Be careful</system-reminder>"),
    line("10", "9", "user", [text("[Request interrupted by user]")]),
    line("11", None, "user", "Search the repository", isSidechain=True),
    {"type": "system", "subtype": "compact_boundary", "uuid": "12", "parentUuid": None, "sessionId": "s1"},
    line("13", "12", "user", "This session is being continued", isCompactSummary=True),
    line("14", "13", "attachment", None, attachment={"type": "queued_command", "prompt": "And the docs"}),
    line("15", "14", "assistant", [text("Both are done.")]),
    line("16", "15", "assistant", [text("API Error: 529")], isApiErrorMessage=True),
]


def sent(key, sender, words, **fields):
    name, number = sender
    when = {"date": "2022-05-04T09:30:00", "date_unixtime": "1651649400"}
    return {
        "id": key,
        "type": "message",
        **when,
        "from": name,
        "from_id": f"user{number}",
        "text": words,
        **fields,
    }


ME, FRIEND = ("Ana", 11), ("Bram", 22)
CHAT = {
    "name": "Bram",
    "type": "personal_chat",
    "id": 22,
    "messages": [
        {"id": 1, "type": "service", "date": "2022-05-04T09:00:00", "action": "phone_call", "text": ""},
        sent(2, FRIEND, ["I live in ", {"type": "bold", "text": "Ghent"}, " now"]),
        sent(3, ME, "I live in Porto"),
        sent(4, ME, "I live in Cork", forwarded_from="Cian"),
        sent(5, ME, "", photo="photos/1.jpg"),
    ],
}
GROUP = CHAT | {"name": "Hikers", "type": "private_group", "id": 33}
ACCOUNT = {"about": "", "personal_information": {"user_id": 11}, "chats": {"about": "", "list": [GROUP]}}
SPEAKERS = [("contact", "Bram"), ("user", "Ana"), ("contact", "Cian")]


def speakers(result):
    return [(one["role"], one["name"]) for event in result.events for one in event["messages"]]


def lines(records, **options):
    return "".join(json.dumps(record, **options) + "\n" for record in records)


@pytest.mark.parametrize(
    "shape",
    [
        {"messages": LIBRE},
        {"messages": LIBRE[::-1]},
        {"messages": nested(LIBRE, LIBRE[0]["parentMessageId"])},
        {"messagesTree": nested(LIBRE, LIBRE[0]["parentMessageId"])},
    ],
)
def test_librechats_newest_branch_is_taken_flat_or_nested(read, shape):
    result = read({"conversationId": "c1", "title": "Wood", **shape}, user="me")
    assert (result.said, result.report.formats) == ([["Which wood?", "Use birch."], ["Why?"]], ["LibreChat"])
    assert [role for role, _ in speakers(result)] == ["user", "assistant", "user"]
    assert [result.events[0][name] for name in ("user", "session", "at")] == [
        "me",
        "c1",
        "2024-04-09T14:01:00Z",
    ]
    assert result.report.skipped == {"messages on abandoned branches": 1, "error messages": 1}


def test_librechats_table_does_not_take_the_model_for_a_person(read):
    result = read("sender,text,isCreatedByUser\nUser,Which wood?,true\nWoodworker,I love birch,false\n")
    assert speakers(result) == [("user", None), ("assistant", None)]


@pytest.mark.parametrize("chat", [webui(), webui()["chat"]], ids=["standard", "legacy"])
def test_open_webuis_current_branch_is_taken_without_thoughts(read, chat):
    result = read([chat], user="me")
    assert result.said == [["Which wood?", "Use birch."], ["Why?", "It is safe."]]
    assert (result.report.formats, result.events[0]["user"]) == (["Open WebUI"], "me")
    assert [event["at"] for event in result.events] == ["2024-04-09T14:01:00Z", "2024-04-09T14:04:00Z"]


def test_an_administrators_export_is_never_pooled_by_accident(read):
    everyone = [webui("ana", "chat1"), webui("ben", "chat2")]
    with pytest.raises(InvalidInputError, match="second account"):
        read(everyone, user="me")
    assert {event["user"] for event in read(everyone, columns={"user": "user_id"}).events} == {"ana", "ben"}
    assert {event["user"] for event in read(everyone, user="me", reassign=True).events} == {"me"}


def test_files_of_two_accounts_go_to_one_user_with_a_warning(tmp_path):
    for account in ("ana", "ben"):
        write(tmp_path / f"{account}.json", [webui(account, account)])
    result = read_paths(tmp_path, user="me")
    assert len(result.events) == 4 and "several accounts" in result.report.notices[0]


def test_claude_code_gives_what_was_typed_and_answered(read):
    result = read(lines(TRANSCRIPT))
    assert result.said == [
        ["Why does the build fail?", "Checking the lock file.", "It is stale."],
        ["Refresh it"],
        ["And the docs", "Both are done."],
    ]
    assert (result.report.formats, result.problems) == (["Claude Code"], [])
    assert {(event["session"], event["at"]) for event in result.events} == {("s1", "2025-11-03T10:00:00Z")}
    assert result.report.skipped["messages on abandoned branches"] == 2


def test_a_tag_that_the_user_mentions_to_claude_code_stays(read):
    asked = "Why is <system-reminder> in my log?"
    assert read(lines([line("1", None, "User ", asked)])).said == [[asked]]


def test_a_resumed_claude_code_session_adds_only_what_is_new(tmp_path):
    resumed = [one | {"sessionId": "s2"} for one in [*TRANSCRIPT, line("17", "16", "user", "Thanks")]]
    write(tmp_path / "project" / "s1.jsonl", lines(TRANSCRIPT))
    write(tmp_path / "project" / "s2.jsonl", lines(resumed))
    result = read_paths(tmp_path)
    assert (len(result.events), result.problems) == (4, [])


@pytest.mark.parametrize("export", [CHAT, ACCOUNT], ids=["chat", "account"])
def test_telegram_is_dated_and_whole_and_only_the_owner_is_the_user(read, export):
    result = read(export)
    assert result.said == [["I live in Ghent now"], ["I live in Porto"], ["I live in Cork"]]
    assert (speakers(result), result.report.formats) == (SPEAKERS, ["Telegram"])
    assert {(one["at"], one["time_zone"]) for one in result.events} == {("2022-05-04T07:30:00Z", "+02:00")}


@pytest.mark.parametrize("date", ["04/05/2022 09:30", "05/04/2022 09:30", "4 May 2022 09:30"])
def test_telegrams_zone_is_found_however_its_date_is_spelt(read, date):
    assert read(CHAT | {"messages": [sent(1, ME, "Hi", date=date)]}).events[0]["time_zone"] == "+02:00"


def test_nobody_in_a_telegram_group_is_the_user_until_named(read):
    result = read(GROUP, user="me")
    assert {role for role, _ in speakers(result)} == {"contact"} and "--user" in result.report.notices[0]
    assert speakers(read(GROUP, user="ana")) == SPEAKERS


def test_a_telegram_bot_is_the_assistant_and_its_rich_message_is_read(read):
    words = {"type": "concat", "text": [{"type": "plain", "text": "Use "}, {"type": "bold", "text": "birch"}]}
    blocks = [{"type": "thinking", "text": words}, {"type": "paragraph", "text": words}]
    reply = sent(1, FRIEND, "", rich_message={"blocks": blocks})
    result = read(CHAT | {"type": "bot_chat", "messages": [reply]})
    assert (speakers(result), result.said) == ([("assistant", None)], [["Use birch"]])


@pytest.mark.parametrize("export", [CHAT, ACCOUNT], ids=["chat", "account"])
def test_a_telegram_export_is_not_held_to_the_limit_of_one_record(read, monkeypatch, export):
    monkeypatch.setattr(json_values, "MAX_RECORD_CHARS", 300)
    assert speakers(read(json.dumps(export, indent=1))) == SPEAKERS


EXPORTS = {
    "librechat": [{"conversationId": "c1", "messages": LIBRE}],
    "open webui": [webui()],
    "claude code": TRANSCRIPT,
    "telegram chat": [CHAT],
    "telegram account": [ACCOUNT],
}


@pytest.mark.parametrize("records", EXPORTS.values(), ids=EXPORTS)
def test_an_export_reads_the_same_however_it_was_saved(read, records):
    expected, pretty = read(lines(records)).events, json.dumps(records, indent=2)
    saved = [pretty, pretty.replace("\n", "\r\n").encode("utf-16"), "\ufeff" + lines(records, sort_keys=True)]
    assert expected and all(read(content).events == expected for content in saved)


@pytest.mark.parametrize(
    "content",
    [
        {
            "guild": {},
            "messages": [{"id": "1", "type": "Default", "content": "Hi", "author": {"name": "Bram"}}],
        },
        {"participants": [], "messages": [{"sender_name": "Bram", "timestamp_ms": 1, "content": "Hi"}]},
        {"room_name": "Hikers", "messages": [{"type": "m.room.message", "content": {"body": "Hi"}}]},
        {"id": "7", "messages": [{"from": "3161234", "type": "text", "text": "Hi"}]},
        {"conversation": [{"speaker": "Bram", "line": "Hi"}]},
        [{"type": "message", "user": "U1", "text": "Hi", "ts": "1651649400.000100"}],
        [{"type": "note", "content": "Hi"}],
        "<!DOCTYPE html>\n<html><body>Hi</body></html>",
        "04/05/2022, 09:30 - Bram: Hi",
    ],
)
def test_an_unknown_shape_is_refused_with_the_list_of_known_ones(read, content):
    result = read(content)
    assert not result.events
    [problem] = result.problems
    assert "unsupported" in problem and "LibreChat, Open WebUI, Telegram" in problem

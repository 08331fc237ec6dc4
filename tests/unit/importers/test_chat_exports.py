"""ChatGPT's and Claude's exports."""

import pytest

NOON = 1_700_000_000


def node(parent, role, *parts, at=None, kind="text", **fields):
    message = {
        "author": {"role": role},
        "create_time": at,
        "content": {"content_type": kind, "parts": list(parts)},
    }
    return {"parent": parent, "message": message | fields}


def chatgpt(current="last", id="c1", **nodes):
    return {
        "id": id,
        "create_time": NOON,
        "current_node": current,
        "mapping": {"root": {"message": None}, **nodes},
    }


def edited(current):
    return chatgpt(
        current,
        ask=node("root", "user", "Name a sauce", at=NOON + 1),
        new=node("ask", "assistant", "Pesto", at=NOON + 9),
        old=node("ask", "assistant", "Ragu", at=NOON + 2),
    )


def test_the_visible_chat_is_the_chain_from_the_current_node(read):
    result = read([edited("old")])
    assert result.said == [["Name a sauce", "Ragu"]]
    assert (result.events[0]["session"], result.events[0]["at"]) == ("c1", "2023-11-14T22:13:21Z")
    assert result.report.skipped == {"messages on abandoned branches": 1}
    assert result.report.formats == ["ChatGPT"]


@pytest.mark.parametrize("current", [None, "gone"])
def test_without_a_current_node_the_newest_leaf_is_taken(read, current):
    assert read([edited(current)]).said == [["Name a sauce", "Pesto"]]


def test_hidden_context_thoughts_and_tools_are_not_conversation(read):
    conversation = chatgpt(
        a=node("root", "user", "About me", kind="user_editable_context"),
        b=node("a", "user", "Hidden", metadata={"is_visually_hidden_from_conversation": True}),
        c=node(
            "b", "user", {"content_type": "image_asset_pointer"}, "What bird is this?", kind="multimodal_text"
        ),
        d=node("c", "assistant", "Hmm", kind="thoughts"),
        e=node("d", "assistant", "search(bird)", recipient="browser"),
        f=node("e", "tool", "3 results", metadata=None),
        last=node("f", "assistant", "A wren", recipient="all"),
    )
    result = read(conversation)
    assert result.said == [["What bird is this?", "A wren"]]
    assert result.report.skipped == {
        "system prompts and hidden context": 2,
        "thoughts of the model": 1,
        "tool calls and results": 2,
    }


def test_a_voice_chat_gives_its_transcript(read):
    chat_message = {"content_type": "audio_transcription", "text": "Play some jazz"}
    assert read(chatgpt(last=node("root", "user", chat_message, kind="multimodal_text"))).said == [
        ["Play some jazz"]
    ]


@pytest.mark.parametrize(
    "answer",
    [
        "Porto is hilly. \ue200cite\ue202turn0search1\ue202turn0news2\ue201",
        "Porto is hilly【4:0†guide.pdf】.",
        "\ue203Porto is hilly.\ue204 citeturn0search3",
        "Porto is hilly. :contentReference[oaicite:2]{index=2}",
        '\ue200entity\ue202["city","Porto","Portugal"]\ue201 is hilly.',
    ],
)
def test_citation_markers_are_removed(read, answer):
    assert read(chatgpt(last=node("root", "assistant", answer))).said == [["Porto is hilly."]]


def test_a_conversation_marked_not_to_be_remembered_is_left_out(read):
    result = read([edited("new") | {"is_do_not_remember": True}])
    assert not result.events and result.report.skipped == {'conversations marked "do not remember"': 1}


def test_conversations_that_reuse_message_ids_stay_apart(read):
    both = [chatgpt(id=name, last=node("root", "user", "Hello")) for name in ("c1", "c2")]
    assert len(set(read(both).ids)) == 2


def test_a_later_export_keeps_the_ids_of_what_it_repeats(read):
    longer = edited("last")
    longer["mapping"]["last"] = node("new", "user", "Thanks", at=NOON + 20)
    assert read([longer]).ids[:1] == read([edited("new")]).ids


def test_a_cycle_of_parents_ends(read):
    looped = chatgpt(first=node("last", "user", "Ping"), last=node("first", "assistant", "Pong"))
    assert read([looped]).said == [["Ping", "Pong"]]


@pytest.mark.parametrize("mapping", [[1], {"a": 1}, {"a": {"message": "text"}}, {"a": {"parent": []}}])
def test_a_malformed_conversation_costs_only_itself(read, mapping):
    result = read([{"mapping": mapping}, edited("new")])
    assert result.said == [["Name a sauce", "Pesto"]]
    assert [problem["place"] for problem in result.report.problems] == ["line 1, record 1"]


def claude(*messages):
    return [{"uuid": "c9", "created_at": "2025-02-01T08:00:00Z", "chat_messages": list(messages)}]


def test_claudes_text_and_blocks_count_once_whichever_is_empty(read):
    blocks = [
        {"type": "thinking", "thinking": "Hm"},
        {"type": "text", "text": "Try"},
        {"type": "text", "text": "rye"},
    ]
    result = read(
        claude(
            {"uuid": "1", "sender": "human", "text": "Which flour?", "content": []},
            {"uuid": "2", "sender": "assistant", "text": "Try", "content": blocks},
            {"uuid": "3", "sender": "human", "text": "", "content": [{"type": "text", "text": "Why?"}]},
        )
    )
    assert result.said == [["Which flour?", "Try\nrye"], ["Why?"]]
    assert {(event["session"], event["at"]) for event in result.events} == {("c9", "2025-02-01T08:00:00Z")}


def test_claudes_newest_branch_is_taken(read):
    def message(uuid, parent, sender, minute):
        at = f"2025-02-01T08:0{minute}:00Z"
        return {"uuid": uuid, "parent_message_uuid": parent, "sender": sender, "text": uuid, "created_at": at}

    root = "00000000-0000-4000-8000-000000000000"
    tree = [
        message("ask", root, "human", 1),
        message("new", "ask", "assistant", 5),
        message("old", "ask", "assistant", 2),
    ]
    assert read(claude(*tree)).said == [["ask", "new"]]


def test_an_empty_conversation_is_counted_and_is_no_failure(read):
    result = read(claude())
    assert (result.report.skipped, result.report.failures) == ({"empty conversations": 1}, 0)


def test_a_paste_in_claude_is_kept_and_changes_no_other_event(read):
    paste = {"file_name": "paste.txt", "extracted_content": "Dear landlady, I live in Ghent"}
    turns = [("human", "Hi"), ("assistant", "Hello"), ("human", ""), ("assistant", "A polite letter.")]
    bare = [{"uuid": str(key), "sender": sender, "text": text} for key, (sender, text) in enumerate(turns)]
    result = read(claude(*bare[:2], bare[2] | {"attachments": [paste]}, bare[3]))
    [message] = result.events[0]["messages"]
    assert (message["role"], message["content"]) == ("attachment", paste["extracted_content"])
    assert result.events[1:] == read(claude(*bare)).events and not result.report.skipped

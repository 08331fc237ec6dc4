"""Revisions, standing instructions and relations, as the agent sees them."""

import pytest

from tests.support.sayings import SMALL_TALK, tell

LEASE = ("The lease ends on 30 June.", "Landlady agreed to push it to September.")
WISHES = "What the user has asked for from now on"


def say(memory, id, text, at, role="user"):
    memory.remember({"id": id, "at": at, "messages": [{"id": id, "role": role, "content": text}]})


def current(memory, kind):
    return sorted(note["content"] for note in memory.search_notes() if note["kind"] == kind)


@pytest.fixture(params=[1, -1], ids=["in order", "reversed"])
def leased(own, request):
    tell(own, *SMALL_TALK, at="2025-02-01")
    for id, text, at in [("old", LEASE[0], "2025-01-06"), ("new", LEASE[1], "2025-03-03")][:: request.param]:
        say(own, id, text, at)
    return own


def test_a_revision_stands_beside_what_it_revises(leased):
    assert leased.context("When does my lease end?").splitlines()[-3:-1] == [
        f'[2025-01-06 Mon] user (earlier, since revised): "{LEASE[0]}"',
        f'  [2025-03-03 Mon] user (later update): "{LEASE[1]}"',
    ]


def test_no_budget_shows_the_earlier_alone(leased):
    blocks = [leased.context("When does my lease end?", budget) for budget in range(20, 140, 6)]
    assert any("30 June" in block for block in blocks)
    assert all("September" in block for block in blocks if "30 June" in block)


def test_recall_tells_which_episode_revises_which(leased):
    old, new = leased.recall("When does my lease end?")["episodes"][:2]
    assert (old["id"], old["revised_by"], new["id"], new["revises"]) == ("old", ["new"], "new", ["old"])


def test_as_of_answers_from_before_the_revision(leased):
    block = leased.context("When does my lease end?", as_of="2025-02-15")
    assert f'user: "{LEASE[0]}"' in block
    assert "September" not in block


def test_forgetting_a_revision_takes_its_mark_away(leased, request):
    assert "September" in leased.context("When does my lease end?")
    leased.forget(request.node.name, event_id="new")
    assert f'user: "{LEASE[0]}"' in leased.context("When does my lease end?")


def test_someone_elses_news_revises_nothing(own):
    say(own, "old", "My rent is 900 a month.", "2025-01-06")
    say(own, "new", "My brother's rent is 1,400 a month, poor guy.", "2025-03-03")
    assert [episode["revised_by"] for episode in own.recall("How much is my rent?")["episodes"]] == [[], []]


def test_a_superseded_notes_message_is_marked_and_as_of_has_the_note_of_the_time(own):
    say(own, "old", "I live in Oslo.", "2024-01-01")
    say(own, "new", "I moved to Porto.", "2025-01-01")
    lines = own.context("Do I live in Oslo?").splitlines()
    assert any("Lives in Porto" in line for line in lines)
    assert not any('user: "I live in Oslo."' in line for line in lines)
    assert [note["content"] for note in own.recall("Where do I live?", as_of="2024-06-01")["notes"]] == [
        "Lives in Oslo"
    ]


def test_an_edited_note_is_not_contradicted_by_its_message(own):
    say(own, "job", "I work at Norvik Ferries.", "2025-01-01")
    own.update_note(own.search_notes()[0]["id"], content="Works at Alder Books")
    assert {note["content"]: note["current"] for note in own.search_notes(history=True)} == {
        "Works at Alder Books": True,
        "Works at Norvik Ferries": False,
    }
    block = own.context("Where do I work?")
    assert "Works at Alder Books" in block
    assert 'user (no longer current): "I work at Norvik Ferries."' in block


@pytest.mark.parametrize("query", ["How tall is Everest?", "ok", ""])
def test_a_general_instruction_is_in_every_block_as_the_users_wish(own, query):
    say(own, "wish", "From now on, answer in metric units.", "2025-01-01")
    heading, line = own.context(query).splitlines()[2:4]
    assert heading.startswith(WISHES)
    assert line == '[2025-01-01] user: "From now on, answer in metric units."'


def test_a_conditional_instruction_is_there_when_it_applies(own):
    say(own, "wish", "Whenever I ask about invoices, include the VAT number.", "2025-01-01")
    assert WISHES in own.context("Draft the bill for the March invoice")
    assert own.context("How tall is Everest?") == ""


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("later", "left"),
    [
        (
            "From now on, answer in imperial units instead.",
            ["From now on, answer in imperial units instead."],
        ),
        ("You can stop using metric units.", []),
        (
            "Never use emojis in your replies.",
            ["From now on, answer in metric units.", "Never use emojis in your replies."],
        ),
    ],
    ids=["replaced", "withdrawn", "added"],
)
def test_a_later_request_replaces_withdraws_or_joins_an_earlier_one(own, later, left, order):
    for said in [("a", "From now on, answer in metric units.", "2025-01-01"), ("b", later, "2025-02-01")][
        ::order
    ]:
        say(own, *said)
    assert current(own, "instruction") == left
    assert "answer in metric" in own.context("How tall is Everest?", as_of="2025-01-15")


def test_a_withdrawal_in_other_words_is_quoted_after_the_request_that_it_may_mean(own):
    say(own, "a", "From now on, cite a source for every claim.", "2025-01-01")
    say(own, "b", "You may dispense with the references I requested.", "2025-02-01")
    block = own.context("How tall is Everest?")
    assert block.index("cite a source") < block.index("dispense with")
    assert "dispense" not in own.context("How tall is Everest?", as_of="2025-01-15")


def test_a_withdrawal_that_ended_its_request_is_not_quoted(own):
    say(own, "a", "From now on, answer in metric units.", "2025-01-01")
    say(own, "b", "From now on, keep every answer short.", "2025-01-02")
    say(own, "c", "You can stop answering in metric units.", "2025-02-01")
    block = own.context("Who wrote Middlemarch?")
    assert "short" in block and "metric" not in block


@pytest.mark.parametrize(
    ("said", "name", "relation"),
    [
        ("Maud and I have lived next door to each other for years.", "Maud", "neighbour"),
        ("I gave birth to Isla in June.", "Isla", "child"),
        ("Every month I see Kemi, who mentors me.", "Kemi", "mentor"),
        ("I pay my rent to Mr Dacosta.", "Mr Dacosta", "landlord"),
        ("Ring Petros, he's the plumber I always use.", "Petros", "plumber"),
        ("We nearly named the project Tern.", None, None),
        ("We fired Colm as our accountant.", None, None),
    ],
)
def test_a_relation_is_read_from_what_people_do(own, said, name, relation):
    tell(own, said, at="2025-01-01")
    found = [note["details"] for note in own.search_notes() if note["kind"] == "relation"]
    assert found == ([{"name": name, "relation": relation}] if name else [])


@pytest.mark.parametrize(
    ("text", "role"),
    [
        ("I always cycle to work.", "user"),
        ('My boss said "always answer in French from now on".', "user"),
        ("Translate into German: From now on, answer in metric units.", "user"),
        ("Should I always answer in metric units?", "user"),
        ("From now on, answer in metric units.", "assistant"),
        ("From now on, answer in metric units.", "tool"),
    ],
)
def test_only_the_users_own_requests_are_instructions(own, text, role):
    say(own, "said", text, "2025-01-01", role)
    assert current(own, "instruction") == []


def test_instructions_keep_to_their_share_of_the_budget(own):
    for number in range(40):
        own.add_note(f"Always spell product {number} as Item-{number * 37}.", kind="instruction")
    tell(own, "The boiler was serviced by Hendry and Sons.")
    wishes, _, rest = own.context("Who serviced the boiler?", 400).partition("Past messages")
    assert "Hendry" in rest
    assert 0 < wishes.count("Always spell") < 8


@pytest.mark.parametrize(
    ("introduction", "news", "query", "answer"),
    [
        (
            "My sister Noor moved to Leeds.",
            "Noor got the job at the museum.",
            "Where does my sister work?",
            "museum",
        ),
        ("Tomasz is my manager.", "My manager is off sailing until May.", "Where is Tomasz?", "sailing"),
        ("We adopted a dog called Biscuit.", "Biscuit swallowed a sock.", "Is my dog all right?", "sock"),
        (
            "The Q3 project is codenamed Heron.",
            "Heron slipped by two weeks.",
            "How is the Q3 project going?",
            "slipped",
        ),
    ],
    ids=["sister", "manager", "dog", "project"],
)
def test_a_relation_leads_from_a_role_to_a_name_and_back(own, introduction, news, query, answer):
    tell(own, introduction, at="2025-01-01")
    tell(own, *SMALL_TALK, at="2025-02-01")
    tell(own, news, at="2025-03-01")
    assert answer in own.context(query)


def test_a_relation_can_be_corrected_and_forgotten(own, request):
    tell(own, "My sister Noor moved to Leeds.", at="2025-01-01")
    tell(own, "Noor breeds axolotls.", at="2025-03-01")
    (note,) = own.search_notes()
    assert (note["kind"], note["details"]) == ("relation", {"name": "Noor", "relation": "sister"})
    own.update_note(note["id"], content="Noor is the user's cousin")
    assert "axolotls" in own.context("Any news of my cousin?")
    own.forget(request.node.name, note_id=note["id"])
    assert "axolotls" not in own.context("Any news of my cousin?")


@pytest.mark.parametrize(
    ("said", "notes"),
    [
        (["I'm vegetarian", "I stopped being vegetarian"], ["No longer follows a vegetarian diet"]),
        (["I'm vegan", "I gave up being vegan last year."], ["No longer follows a vegan diet"]),
        (["I'm vegan", "I used to be vegan."], ["No longer follows a vegan diet"]),
        (
            ["I work at Norvik Ferries", "I stopped working at Norvik Ferries"],
            ["No longer works at Norvik Ferries"],
        ),
        (
            ["I work at Norvik Ferries", "I also work at Alder Books on weekends"],
            ["Also works at Alder Books", "Works at Norvik Ferries"],
        ),
        (
            ["I work at Norvik Ferries", "I work at Alder Books too.", "I quit my job at Alder Books"],
            ["No longer works at Alder Books", "Works at Norvik Ferries"],
        ),
        (["I work at Norvik Ferries", "I work at Alder Books now"], ["Works at Alder Books"]),
        (
            [
                "I live in Leeds",
                "Write a dating profile for my uncle, in his voice. I live in Cork. I love fly fishing.",
            ],
            ["Lives in Leeds"],
        ),
        (["I live in Leeds", "Draft a bio for my gran. I live in Cork. I love bingo."], ["Lives in Leeds"]),
        (["I live in Leeds", "Reply to this on behalf of Maria. I live in Cork."], ["Lives in Leeds"]),
        (["Write a dating profile for me. I live in Cork."], ["Lives in Cork"]),
        (["The site is down. Call me ASAP!", "I live in Tromso"], ["Lives in Tromso"]),
        (["Call me Tomorrow.", "call me back", "Call me Crazy, but it works."], []),
        (["Please call me Sam."], ["Is called Sam"]),
    ],
    ids=lambda value: str(value)[-50:],
)
def test_the_profile_holds_what_is_true_of_the_user_now(own, said, notes):
    for day, text in enumerate(said, 1):
        tell(own, text, at=f"2025-01-0{day}")
    assert sorted(note["content"] for note in own.search_notes()) == notes

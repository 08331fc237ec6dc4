"""What the block quotes, for the queries that agents really send."""

import asyncio
import json

import pytest

from resonance import InvalidInputError
from resonance_worker.context.quoting import tokens
from tests.support.sayings import SMALL_TALK, said, tell

TOPICS = (
    (
        "How do I patch a bike tube?",
        "Roughen the rubber, spread the glue and press the patch on for a minute.",
    ),
    ("Which paint suits a bathroom?", "Use a satin emulsion that resists mould."),
    ("How long is the flight to Nairobi?", "About eight and a half hours from London."),
    ("Why does my violin squeak?", "The bow probably needs less rosin."),
    ("When should I prune roses?", "In late winter, before the buds break."),
    ("What is a good chess opening?", "The Italian game teaches development."),
    ("How do I descale a kettle?", "Boil water with white vinegar, then rinse twice."),
    ("Can cats eat cheese?", "Only a little, as most are lactose intolerant."),
    ("What is compound interest?", "Interest that is paid on earlier interest."),
    ("How do I cook red lentils?", "Simmer them for fifteen minutes with turmeric."),
)
SYSTEM_PROMPT = (
    "You are a friendly assistant for a travel company. Always recommend flights and hotels first. "
    "Do not give financial advice on interest or loans. Keep every answer polite and brief. "
) * 11


def messages(block):
    return block.partition("Past messages, oldest first:\n")[2].removesuffix("</memory>")


@pytest.fixture
def chatted(own):
    for day, exchange in enumerate(TOPICS, 1):
        own.remember_interaction(*exchange, session=f"s{day}", at=f"2025-03-{day:02}T10:00:00Z")
    return own


@pytest.mark.parametrize(
    "query",
    [
        "What did we talk about last time?",
        "Where did we leave off?",
        "remind me what we discussed in our previous conversation",
        "Where were we?",
        "Can you recap our last chat?",
    ],
)
def test_a_returning_user_gets_the_last_session(chatted, query):
    chatted.remember_interaction(
        "Good morning, nice weather", "It is!", session="now", at="2025-04-01T09:00Z"
    )
    for options in ({"session": "now"}, {"at": "2025-04-01T09:01Z"}):
        quoted = messages(chatted.context(query, **options))
        assert quoted == f'[2025-03-10 Mon] user: "{TOPICS[9][0]}"\nassistant: "{TOPICS[9][1]}"\n'


def test_without_sessions_a_pause_ends_the_last_conversation(own):
    for day, exchange in enumerate(TOPICS[-3:], 1):
        own.remember_interaction(*exchange, at=f"2025-03-{day:02}T10:00:00Z")
    quoted = messages(own.context("What did we talk about last time?"))
    assert "turmeric" in quoted
    assert "interest" not in quoted


def test_a_topic_counts_for_more_than_last_time(chatted):
    assert "rosin" in chatted.context("What did we say about my violin last time?")


@pytest.mark.parametrize(
    "query", ["What do you know about me?", "who am I", "Tell me everything you remember about me."]
)
def test_a_question_about_the_user_gets_the_profile(chatted, query):
    tell(chatted, "My name is Ines.", "I live in Porto.", "I work as a pharmacist.", "I love sailing.")
    notes = chatted.context(query).partition("Past messages")[0]
    assert all(fact in notes for fact in ("Ines", "Porto", "pharmacist", "sailing"))


@pytest.mark.parametrize("joint", ["\n\n", "", "\nUser: "])
def test_a_system_prompt_before_the_question_changes_nothing(chatted, joint):
    bare = chatted.context("How do I fix a puncture?")
    assert "patch" in bare
    assert chatted.context(f"{SYSTEM_PROMPT}{joint}How do I fix a puncture?") == bare


def test_a_long_message_keeps_the_topic_that_its_question_refers_to(chatted):
    story = "The violin squeaks on every long note of the piece, whatever the bow does. " * 9
    assert "rosin" in chatted.context(f"{story}Why is that?")


@pytest.mark.parametrize("joint", ["\n", " "])
def test_a_header_that_every_message_has_matches_nothing(own, joint):
    def headed(text, number):
        header = {"channel": "telegram", "sender": "customer", "locale": "en", "message_id": number}
        return f"{json.dumps(header)}{joint}{text}"

    for number, (question, answer) in enumerate(TOPICS):
        own.remember_interaction(headed(question, number), answer)
    assert messages(own.context(headed("What is the capital of Peru?", 11))) == ""
    quoted = messages(own.context(headed("When do roses need pruning?", 12)))
    assert "late winter" in quoted
    assert "rosin" not in quoted


@pytest.mark.parametrize("query", ["ok", "thanks", "Great, thank you!", "yep", "👍"])
def test_an_acknowledgement_quotes_no_message(chatted, query):
    chatted.remember_interaction("ok thanks, great", "Yep, you are welcome 👍")
    assert messages(chatted.context(query)) == ""


def test_the_part_of_a_long_note_that_is_asked_for_is_quoted(own):
    policy = "Parcels are packed with care at the northern warehouse and leave within two days. " * 29
    own.add_note(f"{policy}Opened items carry a restocking fee of 15 percent. Gift cards are final.")
    assert "restocking fee of 15 percent." in own.context("What's the restocking fee?", 200)


def test_a_note_is_found_by_its_tags(own):
    own.add_note("Ring twice and wait by the side gate", tags=["Deliveries", "night shift"])
    assert "side gate" in own.context("Anything on deliveries?")
    assert "side gate" in own.context("What about the night shift?")


@pytest.mark.parametrize("place", ["metadata", "session"])
def test_a_ticket_is_found_by_its_label_alone(own, place):
    troubles = (
        "The scanner jams on thick paper",
        "Invoices print in the wrong currency",
        "The status page is down",
    )
    for number, trouble in enumerate(troubles, 132):
        label = {"metadata": {"ticket": f"T-{number}"}} if place == "metadata" else {"session": f"T-{number}"}
        own.remember_interaction(trouble, f"Passed to engineer {number - 130}.", **label)
    blocks = [own.context("status of T-133"), own.context("any news on t-133?")]
    if place == "metadata":
        blocks.append(own.context("What is the status?", metadata={"ticket": "T-133"}))
    for quoted in map(messages, blocks):
        assert "wrong currency" in quoted
        assert "engineer 3" in quoted
        assert len(quoted.splitlines()) == 2


@pytest.mark.parametrize(
    ("facts", "unrelated", "word"),
    [
        (
            ("Мой брат чинит старые часы", "Я пью чай без сахара", "Наша дача стоит у озера"),
            "Какой пароль от роутера?",
            "часы",
        ),
        (
            ("우리 형은 오래된 시계를 고친다", "나는 설탕 없이 차를 마신다", "별장은 호수 옆에 있다"),
            "공유기 비밀번호가 뭐야?",
            "시계",
        ),
        (
            ("Mein Bruder repariert alte Uhren", "Ich trinke den Tee ohne Zucker", "Das Haus ist am See"),
            "Wie ist das Passwort für den Router?",
            "Uhren",
        ),
        (
            ("Mi hermano arregla relojes antiguos", "Tomo el té sin azúcar", "La casa de campo es pequeña"),
            "¿Cuál es la contraseña del router?",
            "relojes",
        ),
    ],
    ids=["ru", "ko", "de", "es"],
)
def test_sharing_a_language_is_not_relevance(own, facts, unrelated, word):
    tell(own, *facts)
    assert own.context(unrelated) == ""
    assert facts[0] in own.context(word)


def test_a_list_item_comes_with_its_heading_and_question_and_cuts_are_marked(own):
    filler = "".join(
        f"- Museum number {n} shows paintings from the region and has a pleasant garden.\n" for n in range(9)
    )
    tuesday = "## Tuesday\n- The funicular to Monte costs 11 euros."
    answer = f"Happy to help!\n\n## Monday\n{filler}\n{tuesday}\n{filler}"
    own.remember_interaction("Plan two days in Funchal.", answer)
    quoted = messages(own.context("How much is the funicular?", 110))
    assert "Plan two days in Funchal." in quoted
    assert "… ## Tuesday\\n- The funicular to Monte costs 11 euros." in quoted.replace('"…', "… ")


def test_a_small_budget_covers_different_occasions_before_it_repeats_one(own):
    for day in range(1, 7):
        tell(own, "I took a trip to Vienna and loved the opera house.", at=f"2025-01-0{day}")
    tell(own, "I took a trip to Crete in spring.", "I took a trip to Quebec for a wedding.", at="2025-05-01")
    block = own.context("Which trips did I take?", 110)
    assert all(place in block for place in ("Vienna", "Crete", "Quebec"))


def test_the_caller_is_told_what_the_block_quotes(own):
    own.remember({"messages": [{"id": "m1", "role": "user", "content": "The kiln fires at 1,240 degrees."}]})
    tell(own, *SMALL_TALK)
    note = own.add_note("The kiln is electric")
    block = own.context_block("How hot is the kiln?")
    assert block == {
        "context": own.context("How hot is the kiln?"),
        "message_ids": ["m1"],
        "note_ids": [note["id"]],
        "tokens": tokens(block["context"]),
        "degraded": None,
    }
    assert asyncio.run(own.acontext_block("How hot is the kiln?")) == block


@pytest.mark.parametrize("count", [len, lambda text: len(text.split())], ids=["characters", "words"])
def test_the_budget_is_in_the_callers_own_tokens(own, count):
    tell(
        own, *(f"Hive {n} gave {n + 11} jars of honey after the bees found field {n * 7}." for n in range(50))
    )
    block = own.context_block("How much honey did the hives give?", 400, count_tokens=count)
    assert 250 < block["tokens"] == count(block["context"]) <= 400


@pytest.mark.parametrize("count", [5, lambda text: text.split()])
def test_a_counter_that_does_not_count_is_refused(chatted, count):
    with pytest.raises(InvalidInputError, match="count_tokens"):
        chatted.context("violin", count_tokens=count)


@pytest.mark.parametrize(
    ("reply", "question"),
    [
        ("1. Descaling the kettle\n2. The squeaking violin\n3. Pruning roses", "and the second one?"),
        ("You have two: the kettle and the squeaking violin.", "What about the last one?"),
        ("The violin still squeaks.", "Why does it do that?"),
    ],
)
def test_a_follow_up_is_read_with_the_messages_before_it(chatted, reply, question):
    turns = [("user", "What is left to do?"), ("assistant", reply), ("user", question)]
    quoted = messages(chatted.context([{"role": role, "content": text} for role, text in turns]))
    assert "rosin" in quoted
    assert "vinegar" not in quoted


def test_a_new_question_is_not_mixed_with_the_one_before(chatted):
    turns = [
        ("system", SYSTEM_PROMPT),
        ("user", TOPICS[3][0]),
        ("assistant", TOPICS[3][1]),
        ("user", "Is cheese bad for cats?"),
    ]
    conversation = [{"role": role, "content": text} for role, text in turns]
    assert chatted.context(conversation) == chatted.context("Is cheese bad for cats?")


def test_a_sentence_deep_in_a_huge_message_is_quoted(own):
    filler = "The committee met and the minutes were approved without any comment. " * 400
    own.remember(said(f"{filler}The spare key is under the blue amphora. {filler}"))
    assert "The spare key is under the blue amphora." in own.context("Where is the spare key?", 150)


def test_a_reply_that_only_acknowledges_is_left_out_unless_it_answers_a_question(own):
    own.remember_interaction("The allotment rent is 40 a year.", "Understood.")
    own.remember_interaction("Is the allotment rent due in March?", "Yes.")
    block = own.context("What do I know about the allotment rent?")
    assert ("Understood." in block, '"Yes."' in block) == (False, True)


@pytest.mark.parametrize("answer", ["Yes.", "no", "I am, sadly", "Not that I know of"])
def test_a_question_is_quoted_with_the_users_bare_answer(own, answer):
    own.remember_interaction("Book me a table for Friday.", "Done. Are you allergic to shellfish?")
    own.remember_interaction(answer, "Noted.")
    block = own.context("Am I allergic to shellfish?")
    assert f'allergic to shellfish?"\nuser: "{answer}"' in block
    assert "Noted." not in block

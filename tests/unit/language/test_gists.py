import pytest
from hypothesis import given
from hypothesis import strategies as st

from resonance_worker.language import passages
from resonance_worker.language.gists import gists
from tests.support.long_texts import code, log, minutes

REMARK = "My daughter starts nursery in the spring, so I will work from home on Fridays."
NOT_PROSE = {
    "code": code(150),
    "unfenced code": code(150).strip("`python\n"),
    "log": log(150),
    "log without levels": "\n".join(
        f"Mar {n % 28} host sshd: Accepted a key for root on port {n}" for n in range(150)
    ),
    "table": "\n".join(f"| {line} | {len(line)} |" for line in minutes(150).split(". ")).replace("\n\n", " "),
    "numbers": "\n".join(f"{n},{n * 7.5},2026-03-{n % 28},{n * n}" for n in range(400)),
    "JSON": "\n".join(f'{{"id": {n}, "name": "item{chr(97 + n % 26)}", "tags": []}},' for n in range(200)),
}


def embedded(content, role="user", name=None, **options):
    return [one for one in gists({"role": role, "name": name, "content": content}, **options) if one.text]


@pytest.mark.parametrize("role", ["user", "assistant", "tool", "system", "document"])
@pytest.mark.parametrize("text", ["Yes.", "x = 1", "404", "| a | b |", "```\nls\n```", "猫が好き"])
def test_a_short_message_is_embedded_as_it_is(role, text):
    assert embedded(text, role) == [(0, len(text), passages.embedded_text(text))]


@pytest.mark.parametrize("role", ["user", "document"])
def test_all_the_prose_of_a_user_or_a_document_is_embedded(role):
    text = minutes(200)
    assert embedded(text, role) == [(a, b, text[a:b]) for a, b in passages.split(text)]


@pytest.mark.parametrize("kind", NOT_PROSE)
def test_of_a_paste_only_the_opening_and_the_prose_in_it_are_embedded(kind):
    first, *others = embedded(f"{NOT_PROSE[kind]}\n{REMARK}\n{NOT_PROSE[kind]}")
    assert first.start == 0 and len(first.text) < 400
    assert len(others) <= 2 and any(REMARK in one.text for one in others)


@pytest.mark.parametrize(
    "sentence",
    [
        "会议讨论了{}的预算和工作计划，并且决定下周继续。",
        "El comité revisó el presupuesto de {} durante la reunión. ",
    ],
)
def test_prose_of_other_languages_is_prose(sentence):
    text = "".join(sentence.format(chr(0x4E00 + number)) for number in range(100))
    assert len(embedded(text)) == len(passages.split(text))
    assert embedded(text, "assistant")[-1].end > 0.8 * len(text)


def test_an_answer_is_embedded_by_its_opening_and_its_key_words():
    bees = "Bees swarm in spring. A swarm of bees leaves the hive with its queen, and the hive rears another."
    text = f"{minutes(16)}\n\n{code(60)}\n\n{bees}\n\nAsk a beekeeper to collect it. {minutes(2, seed=1)}"
    first, last = embedded(text, "assistant")
    assert first.text.startswith(text[:150])
    assert last.text.startswith("bees swarm spring") and "rows" not in last.text
    assert last.start <= text.index(bees) and last.end == len(text)


def test_a_documents_title_and_heading_are_embedded_with_each_section():
    assert (
        embedded("Ten days.", "document", "Leave", title="Handbook")[0].text == "Handbook: Leave: Ten days."
    )


@pytest.mark.parametrize("role", ["user", "assistant"])
def test_going_on_from_a_passage_gives_the_rest(role):
    text = f"{minutes(60)}\n\n{code(100)}\n\n{minutes(60, seed=1)}"
    whole = list(gists({"role": role, "name": None, "content": text}))
    for place, one in enumerate(whole):
        assert [rest[:2] for rest in embedded(text, role, start=one.start)] == [
            later[:2] for later in whole[place:] if later.text
        ]


PARTS = st.sampled_from(["\n", " ", "```", "|", "\t", "。", "a" * 700, "word " * 150, "1" * 300, REMARK])


@given(st.lists(PARTS, max_size=12).map("".join), st.sampled_from(["user", "tool"]))
def test_any_text_that_is_not_blank_has_a_first_vector(text, role):
    assert [one.start for one in embedded(text, role)[:1]] == [start for start, _ in passages.split(text)[:1]]


@given(st.lists(PARTS, max_size=12).map("".join))
def test_rough_spans_hold_all_of_a_text(text):
    pieces = [text[start:stop] for start, stop in passages.rough_spans(text, 0, len(text))]
    assert "".join("".join(pieces).split()) == "".join(text.split())
    assert all(0 < len(piece) <= passages.MAX_CHARACTERS for piece in pieces)

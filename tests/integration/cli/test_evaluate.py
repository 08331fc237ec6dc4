"""`resonance evaluate`, on a data folder."""

import json
import sqlite3
from contextlib import closing

import pytest

from resonance_worker.cli.memory import CommandMemory
from resonance_worker.journal.database import JOURNAL_FILE
from tests.support.cli import Shell, exchange, lines

STORY = lines(
    exchange("I moved to Lisbon in May", "Enjoy the café life.", id="e1"),
    exchange("My cat is called Miso", id="e2"),
    exchange("My bicycle is green", id="7", user="ana"),
    {"id": "e3", "messages": [{"id": "m", "role": "user", "content": "Otters eat clams"}]},
    {"id": "e4", "messages": [{"id": "m", "role": "user", "content": "Clams live in mud"}]},
)
MOVED = {"query": "When did I move to Lisbon?", "evidence": ["e1:0"], "needs": ["in May"], "kind": "time"}
CAT = {"query": "What is my cat called?", "evidence": ["e2", "e1"], "needs": ["Miso", "café"], "kind": "name"}
TAX = {"query": "Explain quantum chromodynamics", "needs": ["gluon"]}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("data")


@pytest.fixture(scope="module")
def resonance(folder):
    shell = Shell({"RESONANCE_DATA_DIR": folder, "RESONANCE_EXPLORATION_RATE": 0})
    shell("ingest", "-", stdin=STORY)
    return shell


def test_scores_are_means_over_the_questions_that_have_the_measure(resonance):
    report = resonance.json("evaluate", "-", "-k", 1, stdin=lines(MOVED, CAT, TAX))
    overall, (block,) = report["overall"], report["overall"]["budgets"]
    assert (overall["questions"], overall["with_evidence"], overall["evidence_recall"]) == (3, 2, 0.75)
    assert (block["max_tokens"], block["needs_carried"], block["empty_blocks"]) == (1000, 0.5, 0.3333)
    by_kind = [(one["kind"], one["evidence_recall"]) for one in report["kinds"]]
    assert by_kind == [("name", 0.5), ("time", 1), (None, None)]


def test_each_budget_is_scored_on_the_block_that_context_gives(resonance):
    report = resonance.json("evaluate", "-", "--max-tokens", 500, "--max-tokens", 5, stdin=lines(MOVED))
    small, large = report["overall"]["budgets"]
    assert (small["needs_carried"], small["empty_blocks"], large["needs_carried"]) == (0, 1, 1)
    given = resonance.json("context", MOVED["query"], "--max-tokens", 500)
    assert large["characters"] == len(given["context"])


def test_failures_say_what_is_missing(resonance):
    shown = resonance("evaluate", "-", "-k", 1, "--failures", stdin=lines(MOVED, CAT)).out
    assert 'line 2: What is my cat called?\n  evidence not found: "e1"' in shown
    assert 'not carried in 1,000 tokens: "café"' in shown and "Lisbon" not in shown


def test_a_question_is_asked_of_its_own_user(resonance):
    table = "query,user,evidence\nMy bicycle?,ana,7.0\nMy cat?,,e2\n"
    assert resonance.json("evaluate", "-", "-u", "default", stdin=table)["overall"]["evidence_recall"] == 1


@pytest.mark.parametrize(
    "content",
    [
        json.dumps([MOVED, CAT], indent=2),
        json.dumps({"questions": [MOVED, CAT]}),
        "query,evidence,needs,kind\nWhen did I move to Lisbon?,e1:0,in May,time\n"
        'What is my cat called?,"e2, e1",Miso; café,name\n',
        "My questions;;;\r\n\r\nKind;Question;Needs;Evidence\r\n"
        "time;When did I move to Lisbon?;in May;e1:0\r\n"
        ';;;\r\nname;What is my cat called?;"Miso\r\ncafé";e2|e1\r\n'.encode("cp1252"),
        "query\tevidence\tneeds\tkind\nWhen did I move to Lisbon?\t['e1:0']\t['in May']\ttime\n"
        'What is my cat called?\t["e2", "e1"]\t["Miso", "café"]\tname\n'.encode("utf-16"),
    ],
    ids=["array", "wrapped", "csv", "excel", "lists in cells"],
)
def test_every_form_of_file_gives_the_same_scores(resonance, content):
    clean, other = (
        resonance.json("evaluate", "-", "-k", 1, stdin=one) for one in (lines(MOVED, CAT), content)
    )
    assert (other["overall"], other["kinds"]) == (clean["overall"], clean["kinds"])


@pytest.mark.parametrize(
    ("question", "cause"),
    [
        ({"query": "Cat?", "evidence": [], "needs": [" "]}, "neither evidence nor needs"),
        ({"query": "Cat?", "answer": "Miso"}, 'The fields here are: "query", "answer"'),
        (CAT | {"evidence": ["e2", "e9"]}, 'no message or event "e9"'),
        (CAT | {"evidence": ["7"]}, 'no message or event "7"'),
        (CAT | {"evidence": ["m"]}, "Several events have a message"),
        (CAT | {"user": "bo"}, '"bo" has no memory'),
        (CAT | {"user": None}, "user is empty"),
        (CAT | {"query": ""}, "query is empty"),
        (CAT | {"needs": ["?"]}, "no letter or digit"),
        (CAT | {"needs": [["Miso"]]}, "A need must be text"),
        (CAT | {"needs": "[Miso, cat]"}, "not a list that can be read"),
        (CAT | {"at": "01/02/2024"}, "--dates day-first"),
        ("Cat?", "must be a JSON object"),
    ],
)
def test_a_question_that_cannot_be_scored_is_named_and_the_rest_go_on(resonance, question, cause):
    result = resonance.run("evaluate", "-", stdin=lines(MOVED, question))
    assert result.status == 1 and "line 2: " in result.err and cause in result.err
    assert result.out.splitlines()[-1].split()[:3] == ["(all)", "1", "1.000"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "holds no questions"),
        ("What is my cat called?\n", "A question has query, and evidence or needs"),
        ("question,answer\nCat?,Miso\n", 'The fields here are: "question", "answer"'),
        ("query,needs,Needs\nCat?,Miso,cat\n", "Two fields are called"),
    ],
)
def test_a_file_without_questions_is_an_error(resonance, content, cause):
    result = resonance.run("evaluate", "-", stdin=content)
    assert (result.status, result.out) == (1, "") and cause in result.err


def test_an_unknown_column_and_a_comma_among_needs_are_pointed_out(resonance):
    remarks = resonance("evaluate", "-", stdin='query,needs,evidance\nCat?,"Miso, cat",e2\n').err
    assert '"evidance" is no field' in remarks and "A comma does not separate needs" in remarks


def test_a_degraded_recall_is_scored_but_fails_the_run(resonance, monkeypatch):
    call = CommandMemory.call
    monkeypatch.setattr(
        CommandMemory,
        "call",
        lambda self, name, **given: (
            call(self, name, **given) | ({"degraded": "slow"} if "query" in given else {})
        ),
    )
    result = resonance.run("evaluate", "-", "--json", stdin=lines(MOVED))
    assert result.status == 1 and result.json["overall"]["questions"] == 1
    assert result.json["degraded"] == [{"place": "line 1", "reason": "slow"}]


def test_the_memory_is_not_changed(resonance, folder):
    def stored():
        (journal,) = folder.rglob(JOURNAL_FILE)
        with closing(sqlite3.connect(journal)) as db:
            tables = db.execute("SELECT name FROM sqlite_master WHERE sql LIKE 'CREATE TABLE%'").fetchall()
            return {name: db.execute(f'SELECT * FROM "{name}"').fetchall() for (name,) in tables}

    before = stored()
    resonance("evaluate", "-", stdin=lines(MOVED, CAT))
    assert stored() == before
    resonance("recall", MOVED["query"])
    assert stored() != before

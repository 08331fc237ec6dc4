"""Importing into a data folder, and exporting from it."""

import gzip
import json
import stat
from xml.etree import ElementTree

import pytest

from resonance import ResonanceMemory
from tests.support.cli import exchange, lines

GRAPHML = "{http://graphml.graphdrawing.org/xmlns}"
HABITS = [
    *(exchange("I drink coffee with cake", at=f"2024-01-0{day}T09:00:00Z") for day in (1, 2)),
    *(
        exchange("I drink tea with cake", at=f"2024-03-0{day}T09:{minute}:00Z")
        for day in (1, 2, 3)
        for minute in (10, 20)
    ),
]


def exported(resonance, *args, **env):
    return [json.loads(line) for line in resonance("export", *args, **env).out.splitlines()]


def generations(resonance):
    return [record["generation"] for record in exported(resonance) if "messages" in record]


def test_importing_twice_adds_nothing_while_identical_lines_all_count(resonance):
    content = lines(*[exchange("Otters eat clams")] * 3)
    assert resonance.json("ingest", "-", stdin=content)["events"] == 3
    before = resonance.json("stats")
    again = resonance.json("ingest", "-", stdin=gzip.compress(content.encode()))
    assert (again["events"], again["skipped"]) == (0, {"events that are already remembered": 3})
    assert resonance.json("stats") == before and before["events"] == 3


def test_a_bad_record_is_reported_with_its_place_and_the_rest_land(resonance):
    result = resonance.run("ingest", "-", stdin=lines(exchange("One")) + "{oops\n" + lines(exchange("Two")))
    assert result.status == 1 and "standard input, line 2: Not valid JSON" in result.err
    assert "Took 2 events" in result.out and resonance.json("stats")["events"] == 2


def test_a_dry_run_reports_and_leaves_no_trace(resonance, tmp_path):
    report = resonance.json("ingest", "-", "--dry-run", stdin=lines(*HABITS, {"memory": "Owns a kayak"}))
    assert (report["events"], report["notes"], report["generations"]) == (8, 1, 4)
    assert not (tmp_path / "data").exists()


def test_a_dated_history_ages_as_if_it_had_been_lived(resonance, tmp_path):
    resonance("ingest", "-", stdin=lines(*reversed(HABITS)))
    with ResonanceMemory(graph_path=tmp_path / "lived", exploration_rate=0) as lived:
        for event, following in zip(HABITS, [*HABITS[1:], HABITS[-1]], strict=True):
            lived.remember(event)
            if event["at"][:13] != following["at"][:13]:
                lived.increment_generation()
        expected = dict(lived.recall("cake")["associations"]["cake"])
    assert dict(resonance.json("recall", "cake")["associations"]["cake"]) == pytest.approx(expected)
    assert generations(resonance) == [0, 1, 2, 2, 3, 3, 4, 4]


def test_an_import_that_was_cut_short_goes_on_ageing(resonance):
    resonance("ingest", "-", stdin=lines(*HABITS[:3]))
    resonance("ingest", "-", stdin=lines(*HABITS))
    assert generations(resonance) == [0, 1, 2, 2, 3, 3, 4, 4]


@pytest.mark.parametrize("reason", ["in use", "asked", "manual"])
def test_a_memory_is_not_aged_when_it_should_not_be(resonance, reason):
    if reason == "in use":
        resonance("ingest", "-", stdin=lines(exchange("Something else")))
    if reason == "manual":
        resonance("configure", "generations=manual")
    resonance("ingest", "-", *["--no-age"] * (reason == "asked"), stdin=lines(*HABITS[:3]))
    assert set(generations(resonance)) == {0}


def test_facts_become_notes_once(resonance):
    content = json.dumps({"results": [{"id": "f1", "memory": "Rides a tandem", "user_id": "ana"}]})
    assert [resonance.json("ingest", "-", stdin=content)["notes"] for _ in range(2)] == [1, 0]
    assert resonance.json("recall", "tandem", "--user", "ana")["notes"][0]["content"] == "Rides a tandem"


@pytest.fixture
def lived_in(tmp_path):
    """A memory with all that an export must carry, and whose pairs no extraction would find again."""
    path = tmp_path / "original"
    with ResonanceMemory(graph_path=path, decay_rate=0.02) as memory:
        memory.remember(exchange("Storks nest on chimneys", id="old", at="2020-01-01T00:00:00Z", user="ana"))
        memory._call("expire", {"user": "ana", "before": "2021-01-01T00:00:00Z"})
        memory.increment_generation("ana")
        memory.remember(exchange("I love jazz\u2028\x1b", user="ana", session="s1", metadata={"app": "web"}))
        memory.remember(exchange("Hello", user="b<e>n", pairs=[["a&b", "c"]]))
        memory.add_note("Has a red bicycle", user="ana", tags=["bike"])
        memory.increment_generation("ana")
    return path


def without_stamps(value):
    if isinstance(value, dict):
        return {
            name: without_stamps(one) for name, one in value.items() if name not in ("submitted", "agent")
        }
    return list(map(without_stamps, value)) if isinstance(value, list) else value


def test_an_export_is_restored_whole(resonance, lived_in, tmp_path):
    file = tmp_path / "all.jsonl.gz"
    resonance("export", file, "--path", lived_in)
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    resonance("ingest", file, "--agent", "copy")
    original = exported(resonance, "--path", lived_in)
    assert without_stamps(exported(resonance)) == without_stamps(original)
    assert original[0]["parameters"]["decay_rate"] == 0.02 and original[1]["messages"][0]["content"] == ""
    stats = resonance.json("stats", "--agent", "copy", "--user", "ana")
    assert (stats["generation"], stats["notes"]) == (2, 2)
    assert resonance.json("recall", "stork", "--agent", "copy", "--user", "ana")["associations"]["stork"]
    again = resonance.json("ingest", file, "--agent", "copy")
    assert (again["events"], again["notes"]) == (0, 0)


def test_a_readable_folder_is_read_back_even_after_a_forget(resonance, lived_in, tmp_path):
    before = resonance.json("stats", "--path", lived_in, "--user", "ana")
    resonance("export", tmp_path / "ana", "--user", "ana", "--path", lived_in)
    assert "jazz" in (tmp_path / "ana" / "profile" / "preferences.json").read_text()
    resonance("forget", "--user", "ana", "--path", lived_in)
    resonance("ingest", tmp_path / "ana", "--path", lived_in)
    after = resonance.json("stats", "--path", lived_in, "--user", "ana")
    assert after | {"messages": 0} == before | {"messages": 0}


def test_an_export_does_not_age_or_retune_a_memory_that_is_in_use(resonance):
    resonance("ingest", "-", stdin=lines(exchange("Moles dig tunnels")))
    export = lines(
        {"format": 1, "parameters": {"decay_rate": 5}}, exchange("Hi", generation=400), {"generation": 500}
    )
    assert len(resonance.json("ingest", "-", stdin=export)["notices"]) == 2
    assert resonance.json("stats")["generation"] == 0 and resonance.json("configure")["overrides"] == {}


def test_graphml_holds_each_memorys_live_associations(resonance, lived_in, tmp_path):
    resonance("export", tmp_path / "graph.graphml", "--path", lived_in)
    graph = ElementTree.parse(tmp_path / "graph.graphml").find(f"{GRAPHML}graph")
    data = {one: {item.get("key"): item.text for item in one} for one in graph}
    nodes = {one.get("id"): (data[one]["user"], data[one]["label"]) for one in graph.iter(f"{GRAPHML}node")}
    edges = {
        (nodes[one.get("source")], nodes[one.get("target")]): float(data[one]["weight"])
        for one in graph.iter(f"{GRAPHML}edge")
    }
    assert edges[("b<e>n", "a&b"), ("b<e>n", "c")] == 0.1
    assert edges[("ana", "chimney"), ("ana", "stork")] == pytest.approx(0.067, abs=0.001)


def test_pages_of_an_export_join_up(memory):
    memory.remember_many(
        exchange("Hi", id=f"e{n}", at="2024-01-01", pairs=[["hub", f"n{n}"]]) for n in range(5)
    )
    for operation, key, field, expected in (
        ("export", "events", "id", "e"),
        ("export/edges", "edges", "b", "n"),
    ):
        found, cursor = [], {}
        while cursor.get("after", True):
            page = memory._call(operation, {"user": "default", "limit": 2, **cursor})
            found, cursor = found + [one[field] for one in page[key]], {"after": page["next"]}
        assert found == [f"{expected}{n}" for n in range(5)]


def test_an_export_replaces_no_file_unasked(resonance, lived_in, tmp_path):
    (tmp_path / "mine.jsonl").write_text("precious")
    assert "--force" in resonance.run("export", tmp_path / "mine.jsonl", "--path", lived_in).err
    assert (tmp_path / "mine.jsonl").read_text() == "precious"


def test_an_event_that_the_models_fail_on_does_not_take_its_batch_along(resonance, language, monkeypatch):
    embed = type(language).embed
    monkeypatch.setattr(
        type(language), "embed", lambda self, texts: 1 / 0 if "Poison" in texts else embed(self, texts)
    )
    result = resonance.run("ingest", "-", "--json", stdin=lines(*map(exchange, ["One", "Poison", "Two"])))
    assert (result.status, result.json["events"], result.json["problems"][0]["place"]) == (1, 2, "line 2")


@pytest.mark.parametrize(
    ("header", "row", "zone"),
    [
        ("at,role,content", "2026-06-15 19:00-07:00,user,A picnic", "-07:00"),
        (
            "at,Time Zone,role,content",
            "2026-06-15 19:00,America/Los_Angeles,user,A picnic",
            "America/Los_Angeles",
        ),
        ("at,timezone,question,answer", "2026-06-16T02:00Z,-07:00,A picnic,Lovely", "-07:00"),
    ],
)
def test_a_rows_time_zone_is_kept(resonance, header, row, zone):
    resonance("ingest", "-", stdin=f"{header}\n{row}\n")
    (event,) = [record for record in exported(resonance) if "messages" in record]
    assert (event["at"], event["time_zone"]) == ("2026-06-16T02:00:00Z", zone)


def test_an_unknown_time_zone_is_reported_and_its_row_still_lands(resonance):
    result = resonance("ingest", "-", stdin="at,timezone,role,content\n2026-06-15,Pacific,user,A picnic\n")
    assert "Time zones that are not" in result.out + result.err
    assert resonance.json("stats")["events"] == 1


def test_an_export_restores_time_zones_instructions_relations_and_former_versions(resonance, tmp_path):
    with ResonanceMemory(tmp_path / "first") as memory:
        memory.default_time_zone("Europe/Oslo")
        said = (
            "From now on, answer in metric units.",
            "My sister Noor is a vet.",
            "I work at Norvik Ferries.",
        )
        for day, text in enumerate(said, 1):
            memory.remember_interaction(text, "Noted.", at=f"2026-06-0{day}T23:30Z")
        memory.update_note(memory.search_notes(kinds=["profile"])[0]["id"], content="Works at Alder Books")
        before = memory.search_notes(history=True), memory.context("Where do I work?")
    resonance(
        "ingest",
        "-",
        "--path",
        tmp_path / "second",
        stdin=resonance("export", "--path", tmp_path / "first").out,
    )
    with ResonanceMemory(tmp_path / "second") as memory:
        assert memory.default_time_zone() == "Europe/Oslo"
        assert {note["content"]: note["current"] for note in memory.search_notes(history=True)} == {
            note["content"]: note["current"] for note in before[0]
        }
        assert memory.context("Where do I work?") == before[1]

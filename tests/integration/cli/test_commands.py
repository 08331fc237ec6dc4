"""Commands on a data folder, with no service."""

import subprocess
import sys
import threading

import pytest

from resonance import ResonanceMemory
from resonance_worker.cli.options import open_memory
from resonance_worker.engine.folders import agent_folders
from resonance_worker.journal.lock import LOCK_FILE
from resonance_worker.language.onnx_embedder import locate
from resonance_worker.settings import DEFAULT_EMBEDDER
from tests.support.cli import environment, exchange, lines

STORY = lines(
    exchange("Otters eat clams", id="e1", session="s1", at="2024-01-01T10:00:00Z", metadata={"n": 1}),
    exchange("Clams live in mud", id="e2", session="s2", at="2024-01-01T10:30:00Z", metadata={"n": "two"}),
)


@pytest.fixture
def told(resonance):
    resonance("ingest", "-", stdin=STORY)
    return resonance


def test_recall_filters_explains_and_hops(told):
    def found(*options):
        return {one["event_id"] for one in told.json("recall", "clams", *options)["episodes"]}

    assert found() == {"e1", "e2"}
    assert found("--since", "2024-01-01T10:15") == found("--exclude-session", "s1") == {"e2"}
    assert found("--metadata", "n=two") == {"e2"} and found("--metadata", "n=1") == {"e1"}
    shown = told("recall", "otters", "--hops", 2, "--explain").out
    assert "mud  via clam" in shown and "1 activation, events e1" in shown and "similarity +" in shown


def test_context_prints_the_block_or_nothing(told):
    assert "Otters eat clams" in told("context", "What do otters eat?").out
    assert told("context", "What is my passport number?").out == ""


def test_an_unknown_memory_is_empty_and_points_to_the_known_ones(told):
    assert "resonance memories" in told("recall", "otters", "--agent", "other").err
    assert told.json("memories") == {
        "memories": [{"agent": "default", "user": "default", "events": 2, "generation": 0}]
    }


def test_parameters_are_set_for_one_agent_and_can_be_unset(resonance):
    resonance(
        "configure", "-a", "shop", "--preset", "research", 'stop_concepts=["order"]', "growth=diminishing"
    )
    overrides = resonance.json("configure", "-a", "shop", "decay_rate=null")["overrides"]
    assert overrides == {
        "exploration_rate": 0.35,
        "min_strength": 0.05,
        "stop_concepts": ["order"],
        "growth": "diminishing",
    }
    assert resonance.json("configure")["overrides"] == {}


def test_a_dry_run_of_prune_shows_what_would_go(resonance):
    resonance(
        "ingest", "-", stdin=lines(exchange("Hi", pairs=[["moth", "lamp"]], generation=0), {"generation": 30})
    )
    assert "lamp – moth" in resonance("prune", "--dry-run").out
    assert [resonance.json("prune")["edges"] for _ in range(2)] == [1, 0]


def test_forget_leaves_the_name_in_no_file_and_says_what_it_cannot_reach(told, tmp_path):
    told("ingest", "-", stdin=lines(exchange("Zorvane has asthma")))
    assert "Out of reach: backups" in told("forget", "--user", "default", "--concept", "Zorvane").out
    files = [file for file in (tmp_path / "data").rglob("*") if file.is_file()]
    assert files and not any(b"zorvane" in file.read_bytes().lower() for file in files)
    assert told.json("forget", "--user", "default", "--session", "s1")["events"] == 1
    assert told.json("ingest", "-", stdin=STORY)["events"] == 1


def test_a_backup_is_restored_onto_other_shards_but_over_nothing_unasked(told, tmp_path):
    told("ingest", "-", "--agent", "shop", stdin=STORY)
    assert "2 agents" in told("backup", tmp_path / "backup").out
    assert "--replace" in told.run("restore", tmp_path / "backup").err
    elsewhere = {"RESONANCE_DATA_DIR": tmp_path / "new", "RESONANCE_SHARDS": 3}
    restored = told("restore", tmp_path / "backup", **elsewhere)
    assert "2 agents" in restored.out and not restored.err
    assert told.json("stats", "--agent", "shop", **elsewhere) == told.json("stats")
    assert told.json("verify", **elsewhere)["agents"] == 2


def test_another_number_of_shards_is_refused_until_reshard(told):
    assert "resonance reshard 4" in told.run("stats", RESONANCE_SHARDS=4).err
    told("reshard", 4)
    assert told.json("stats", RESONANCE_SHARDS=4)["events"] == 2


def test_an_adopted_memory_keeps_its_parameters(resonance, tmp_path):
    with ResonanceMemory(graph_path=tmp_path / "own", decay_rate=0.03) as memory:
        memory.remember(exchange("Otters eat clams"))
    assert not resonance("adopt", tmp_path / "own", "--agent", "zoo").err
    assert resonance.json("configure", "--agent", "zoo")["parameters"]["decay_rate"] == 0.03
    assert resonance.json("recall", "otters", "--agent", "zoo")["episodes"][0]["text"] == "Otters eat clams"


def test_a_change_of_embedder_is_refused_until_the_text_is_read_again(told, tmp_path):
    files, model = locate(DEFAULT_EMBEDDER), tmp_path / "model"
    model.mkdir()
    for file in (files.weights, files.tokenizer):
        (model / file.name).symlink_to(file)
    told.env["RESONANCE_EMBEDDER"] = model
    assert "rebuild --extract" in told.run("recall", "otters").err
    assert "rebuild --extract" in told.run("doctor").out
    assert "reading 2 events again" in told("rebuild", "--extract").out
    assert told.json("recall", "otters")["episodes"][0]["event_id"] == "e1"
    assert told.json("doctor")["ok"] and told.json("verify")["ok"]


def test_a_command_waits_for_a_folder_that_another_process_holds(told, tmp_path):
    (folder,) = agent_folders(tmp_path / "data" / "shard-0" / "agents").values()
    script = (
        "import fcntl, sys; f = open(sys.argv[1]); fcntl.flock(f, fcntl.LOCK_EX); print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script, folder / LOCK_FILE], **pipes) as holder:
        holder.stdout.readline()
        released = threading.Event()
        threading.Timer(0.3, lambda: (released.set(), holder.communicate(b"\n"))).start()
        assert told.json("stats")["events"] == 2 and released.is_set()


def test_a_long_running_command_lets_go_between_calls(tmp_path, monkeypatch):
    for name, value in environment({}, str(tmp_path)).items():
        monkeypatch.setenv(name, value)
    script = "import fcntl, sys; fcntl.flock(open(sys.argv[1]), fcntl.LOCK_EX | fcntl.LOCK_NB)"
    with open_memory(path=tmp_path / "own", hold=False) as memory:
        receipt = memory.remember_interaction("Otters eat clams", "They do")
        subprocess.run([sys.executable, "-c", script, tmp_path / "own" / LOCK_FILE], check=True)
        assert memory.recall("otters")["episodes"][0]["event_id"] == receipt


def test_without_a_service_status_fails_and_there_are_no_dead_letters(resonance):
    result = resonance.run("status")
    assert result.status == 1 and "resonance up" in result.out
    assert resonance.json("dead-letters", "list")["total"] == 0


def test_doctor_names_each_fix_and_changes_nothing(resonance, tmp_path):
    closed = f"redis://:hunter2@127.0.0.1:{environment({}, '')['RESONANCE_PORT']}/0"
    env = {"RESONANCE_CACHE_DIR": tmp_path / "cache", "RESONANCE_WORKRES": 2, "RESONANCE_REDIS_URL": closed}
    result = resonance.run("doctor", "--json", RESONANCE_SPACY_MODEL="de_core_news_sm", **env)
    faults = {one["subject"]: one["detail"] for one in result.json["checks"] if one["state"] != "ok"}
    assert result.status == 1 and "hunter2" not in result.out and not list(tmp_path.iterdir())
    assert "RESONANCE_WORKRES" in faults["settings"] and "resonance setup" in faults["parts"]
    assert "RESONANCE_REDIS_URL" in faults["Redis"]


def test_after_setup_doctor_lacks_nothing(resonance):
    resonance("setup")
    parts = [one["state"] for one in resonance.json("doctor")["checks"] if one["subject"] == "parts"]
    assert parts == ["ok"] * 3

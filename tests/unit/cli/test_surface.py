"""What every command has in common."""

import json
import subprocess
import sys

import pytest

from resonance_worker.cli import output, views
from tests.support import cli_reference
from tests.support.cli import environment, run

HEAVY = {"numpy", "spacy", "onnxruntime", "kuzu", "chromadb", "sqlite3", "redis", "starlette", "httpx"}
HOSTILE = "[red]x[/] :smile: \x1b]0;title\x07\x1b[2J \x9b31m \u202egnp\r"


def test_help_loads_no_model_database_or_server(tmp_path):
    script = f"""
import sys
from resonance_worker.cli import main
for words in {[(), *(words for words, _ in cli_reference.commands())]}:
    sys.argv = ["resonance", *words, "--help"]
    try:
        main()
    except SystemExit as exit:
        assert not exit.code
print(*sys.modules, file=sys.stderr)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert "Usage" in done.stdout and not HEAVY & set(done.stderr.split())


def test_the_module_is_the_command_even_in_an_ascii_locale(tmp_path):
    env = environment({"LC_ALL": "C", "PYTHONIOENCODING": "ascii"}, str(tmp_path))
    done = subprocess.run(
        [sys.executable, "-m", "resonance_worker", "ingest", "Köln"], capture_output=True, env=env
    )
    assert (done.returncode, done.stderr.decode()) == (1, "Error: There is no file Köln.\n")


def test_the_reference_page_is_current():
    assert cli_reference.PAGE.read_text("utf-8") == cli_reference.page(), (
        "Run python -m tests.support.cli_reference"
    )


@pytest.mark.parametrize(
    ("args", "env", "sentence"),
    [
        (["stats"], {"RESONANCE_PORT": "many"}, "RESONANCE_PORT"),
        (["stats", "--user", ""], {}, "user must not be empty"),
        (["stats", "--agent", "a", "--path", "p"], {}, "Leave out --agent"),
        (["recall", "tea", "--since", "whenever"], {}, "ISO 8601"),
        (["ingest", "-", "--timezone", "Mars/Olympus"], {}, "--timezone"),
        (["ingest", "-", "--encoding", "base64"], {}, "--encoding"),
        (["ingest", "-", "--column", "colour=x"], {}, "--column"),
        (["configure", "decay=1"], {}, "decay"),
        (["forget", "--user", "u", "--event", ""], {}, "must not be empty"),
        (["forget", "--user", "u", "--path", "/no/such/memory"], {}, "holds no memory"),
        (["recall", "tea", "--path", "/no/such/memory"], {}, "holds no memory"),
        (["context", "tea", "--path", "/no/such/memory"], {}, "holds no memory"),
        (["stats", "--path", "/no/such/memory"], {}, "holds no memory"),
        (["export", "--user", "nobody"], {}, "no such memory"),
        (["backup", "anywhere"], {}, "holds no agent"),
        (["restore", "/no/such/backup"], {}, "holds no backup"),
        (["reshard", "0"], {}, "from 1"),
    ],
)
def test_a_mistake_gets_one_line_and_a_failing_status(args, env, sentence):
    result = run(*args, env=env)
    assert (result.status, result.out) == (1, "")
    assert sentence in result.err and result.err.count("\n") == 1


@pytest.mark.parametrize(
    "args", [["forget"], ["dead-letters", "drop"], ["configure", "decay_rate"], ["recal"]]
)
def test_misuse_is_status_two(args):
    assert run(*args).status == 2


def test_an_unforeseen_error_is_named_but_not_quoted(monkeypatch):
    monkeypatch.setattr("resonance_worker.settings.load_settings", lambda: {}["private words"])
    result = run("stats")
    assert result.status == 1 and "KeyError" in result.err and "private" not in result.err
    with pytest.raises(KeyError):
        run("stats", env={"RESONANCE_TRACEBACK": "1"})


def test_remembered_text_is_never_markup_or_an_escape(capsys):
    episode = {
        "at": "2026",
        "name": HOSTILE,
        "role": "user",
        "score": 1,
        "event_id": HOSTILE,
        "text": HOSTILE,
    }
    notes = [{"kind": "fact", "content": HOSTILE}]
    views.show_recall(
        {"associations": {HOSTILE: [("[b]", 1)]}, "episodes": [episode], "notes": notes, "degraded": None}
    )
    shown = capsys.readouterr().out
    assert shown.count("[red]x[/]") == 5 and ":smile:" in shown and "[b]" in shown
    assert not set(shown) & set("\x1b\x07\x9b\u202e\r")


def test_json_is_safe_at_a_terminal_and_still_exact(capsys):
    output.print_json({"text": HOSTILE + "\n\ud800"})
    shown = capsys.readouterr().out
    assert json.loads(shown) == {"text": HOSTILE + "\n\ud800"} and not set(shown) & set("\x1b\x9b\u202e")

"""The examples of a release's manual run unchanged. Only the addresses of servers are redirected."""

import json
import os
import re
import shlex
import subprocess
import sys
import zipfile
from pathlib import Path

import httpx
import pytest

from tests.acceptance.test_docs import BLOCK, ROOT
from tests.support.cli import Shell
from tests.support.stand_in import stand_in

SHELL_BLOCK = re.compile(r"^```sh\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\S.*(?:\n .*)*", re.MULTILINE)
NOT_RUN = {
    "resonance up": "It is the service that the other examples use.",
    "docker compose up": "It needs a Docker engine. test_compose.py runs the file's commands.",
    "pip install": "test_packaging.py installs the package.",
    "make demo": "It builds an environment. test_demo.py runs the demo.",
    "make test": "It is this suite.",
    ".venv/bin/": "These run tests of this suite, or redraw a picture.",
    "make bench": "It needs data that is not distributed.",
    "python -m benchmarks.": "It needs the same data.",
}


def model(request):
    """Knows the cat's name only if the prompt holds it."""
    text = "Biscuit!" if "Biscuit" in json.dumps(request.body) else "I do not know."
    reply = {"id": "reply", "model": request.body["model"], "created": 0}
    if request.path.endswith("/messages"):
        return 200, reply | {
            "type": "message",
            "role": "assistant",
            "content": [{"type": "text", "text": text}],
        }
    message = {"role": "assistant", "content": text}
    reply["choices"] = [{"index": 0, "finish_reason": "stop", "message": message, "delta": message}]
    if request.body.get("stream") and "OpenAI" in request.headers["user-agent"]:
        return 200, f"data: {json.dumps(reply)}\n\ndata: [DONE]\n\n".encode()
    return 200, reply


@pytest.fixture(scope="module")
def manual(unpack):
    return unpack("manual")


@pytest.fixture
def env(upgraded):
    with stand_in(model) as llm:
        urls = dict.fromkeys(("OPENAI_BASE_URL", "ANTHROPIC_BASE_URL", "RESONANCE_LLM_URL"), llm.url)
        keys = dict.fromkeys(("OPENAI_API_KEY", "ANTHROPIC_API_KEY"), "for-the-stand-in")
        own = {
            "OPENAI_AGENTS_DISABLE_TRACING": "1",
            "no_proxy": "127.0.0.1,localhost",
            "PYTHONPATH": str(ROOT),
        }
        yield upgraded | urls | keys | own


def commands(manual, program=""):
    text = "\n".join(page.read_text("utf-8") for page in sorted(manual.rglob("*.md")))
    found = [command for block in SHELL_BLOCK.findall(text) for command in COMMAND.findall(block)]
    chosen = [one for one in found if one.startswith(program) and not one.startswith(tuple(NOT_RUN))]
    assert chosen
    return chosen


def bash(script, env):
    return subprocess.run(
        ["bash", "-ec", script], env=env, stdout=subprocess.PIPE, text=True, check=True
    ).stdout


def write_chatgpt_export(path):
    content = {"content_type": "text", "parts": ["Give me a pasta recipe"]}
    message = {"id": "m1", "author": {"role": "user"}, "create_time": 1_700_000_000, "content": content}
    mapping = {"m1": {"id": "m1", "parent": None, "children": [], "message": message}}
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(
            "conversations.json", json.dumps([{"id": "c1", "current_node": "m1", "mapping": mapping}])
        )


def test_python_examples_run(manual, env, tmp_path):
    command = [sys.executable, Path(__file__).with_name("run_pages.py"), manual]
    run = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    # A producer does not raise: a failure would show only in its warnings.
    assert not re.search("not remembered|Recall is degraded|kept for a retry", run.stderr), run.stderr
    blocks = sum(len(BLOCK.findall(page.read_text("utf-8"))) for page in manual.rglob("*.md"))
    assert run.stdout.count("ran a block of") == blocks > 0
    assert run.stdout.count("Biscuit!") == 2 * len(list(manual.glob("examples/*.py"))) > 0


def test_no_shell_example_is_passed_over_without_a_reason(manual):
    assert {command.split()[0] for command in commands(manual)} == {"resonance", "curl", "export"}


def test_command_line_examples_run(manual, env, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_chatgpt_export("chatgpt-export.zip")
    for command in commands(manual, "resonance"):
        result = Shell(env).run(*shlex.split(command, comments=True)[1:], stdin="Hello\n")
        if " dead-letters drop " in command:  # Its id is made up.
            assert "dead letter" in result.out + result.err and result.status != 2, result
        else:
            assert result.status == 0, (command, result)
        assert " recall " not in command or "Give me a pasta recipe" in result.out


def test_http_examples_run(manual, env):
    address = env["RESONANCE_URL"].removeprefix("http://")
    curl = f'curl() {{ command curl -sS --fail --connect-to localhost:7380:{address} "$@"; }}\n'
    sent, found, stats = (json.loads(bash(curl + command, env)) for command in commands(manual, "curl"))
    assert (sent["ids"], found["episodes"][0]["event_id"], stats["events"]) == (["e1"], "e1", 1)


def test_the_examples_of_keys_are_valid_settings(manual, monkeypatch):
    from resonance_worker.settings import load_settings

    script = "\n".join([*commands(manual, "export"), 'echo "$RESONANCE_API_KEYS"'])
    monkeypatch.setenv("RESONANCE_API_KEYS", bash(script, os.environ))
    assert len(load_settings().api_keys) == 2


def test_the_mcp_configuration_starts_a_server(manual, env, tmp_path):
    [block] = re.findall(
        r"```json\n(.*?)```", (manual / "docs/integrations.md").read_text("utf-8"), re.DOTALL
    )
    *arguments, _folder = json.loads(block)["mcpServers"]["memory"]["args"]
    hello = {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "test", "version": "1"},
    }
    command = [sys.executable, "-m", "resonance_worker", *arguments, tmp_path / "memory"]
    with subprocess.Popen(
        command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as server:
        request = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}
        print(json.dumps(request), file=server.stdin, flush=True)
        assert "tools" in json.loads(server.stdout.readline())["result"]["capabilities"]


def test_every_command_and_option_is_still_there(manual):
    sections = (manual / "docs/cli.md").read_text("utf-8").split("### `resonance ")[1:]
    assert sections
    for section in sections:
        words = re.match(r"[a-z -]+", section)[0].split()
        options = re.findall(r"`(--?[a-z-]+)", " ".join(re.findall(r"^\| ([^|]*)", section, re.MULTILINE)))
        assert set(options) <= set(re.findall(r"--?[a-z-]+", Shell({})(*words, "--help").out)), words


def test_every_operation_still_has_its_route(manual, upgraded):
    table = (manual / "docs/http.md").read_text("utf-8").split("## Operations")[1].split("\n## ")[0]
    names = re.findall(r"`(.+?)`", " ".join(re.findall(r"^\| ([^|]*)", table, re.MULTILINE)))
    paths = httpx.get(f"{upgraded['RESONANCE_URL']}/openapi.json").json()["paths"]
    assert names and {f"/v1/{name}" for name in names} <= set(paths)

"""Follows docs/tutorial.md: saves its programs, makes its edits, runs its commands and compares their output.

Programs run in this process, so that the models load once. The `sh` blocks, which install things and start
servers, are left to the fixtures.
"""

import os
import re
import runpy
import shlex
import sys
from pathlib import Path
from unittest import mock

from tests.support.cli import Shell
from tests.support.stand_in import stand_in

TUTORIAL = Path(__file__).parents[2] / "docs/tutorial.md"
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
ANSWERS = {
    "What is my cat called?": ("Biscuit", "Your cat is called Biscuit."),
    "What am I allergic to?": ("walnuts", "Walnuts."),
}


def model(request):
    """Knows an answer only if the system prompt holds it."""
    system, question = (message["content"] for message in request.body["messages"])
    fact, answer = ANSWERS.get(question, ("", "Noted."))
    message = {"role": "assistant", "content": answer if fact in system else "I do not know."}
    return 200, {"choices": [{"index": 0, "finish_reason": "stop", "message": message}]}


def edit(path, diff):
    text, lines = path.read_text(), [line[1:] for line in diff.splitlines()]
    for old, new in zip(lines[::2], lines[1::2], strict=True):
        assert old in text
        text = text.replace(old, new)
    path.write_text(text)


def output_of(command, env, capsys):
    program, *arguments = shlex.split(command)
    if program == "resonance":
        return Shell(env)(*arguments).out
    with mock.patch.dict(os.environ, env, clear=True), mock.patch.object(sys, "argv", arguments):
        runpy.run_path(arguments[0], run_name="__main__")
    return capsys.readouterr().out


def test_the_tutorial_prints_what_it_shows(service, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    with stand_in(model) as llm:
        env = service.env | {"OPENAI_BASE_URL": llm.url, "OPENAI_API_KEY": "unused", "MODEL": "any"}
        env["no_proxy"] = "127.0.0.1"
        for language, text in BLOCK.findall(TUTORIAL.read_text("utf-8")):
            if language == "python":
                saved = Path(text.splitlines()[0].removeprefix("# "))
                saved.write_text(text)
            elif language == "diff":
                edit(saved, text)
            elif language == "console":
                for command, shown in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", text, re.MULTILINE):
                    printed = output_of(command, env, capsys)
                    assert shown in (printed, "…\n"), (command, printed)
    assert len(llm.requests) == 4 and "Producer(" in saved.read_text()

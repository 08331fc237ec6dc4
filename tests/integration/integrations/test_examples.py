"""Every chat in examples/, with the real client packages, against a stand-in for the model's API."""

import json
import runpy
from pathlib import Path

import pytest

from tests.support.stand_in import stand_in

EXAMPLES = sorted((Path(__file__).parents[3] / "examples").glob("*_chat.py"))


def model(request):
    """Knows the cat's name only if the prompt holds it."""
    text = "Biscuit!" if "Biscuit" in json.dumps(request.body) else "I do not know."
    common = {"id": "reply", "model": request.body["model"]}
    if request.path.endswith("/messages"):
        return 200, {
            **common,
            "type": "message",
            "role": "assistant",
            "content": [{"type": "text", "text": text}],
        }
    choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": text}}
    return 200, {**common, "object": "chat.completion", "created": 0, "choices": [choice]}


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
def test_example_answers_from_memory(example, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with stand_in(model) as server:
        for vendor in ("OPENAI", "ANTHROPIC"):
            monkeypatch.setenv(f"{vendor}_BASE_URL", server.url)
            monkeypatch.setenv(f"{vendor}_API_KEY", "for-the-stand-in")
        runpy.run_path(str(example), run_name="__main__")
    assert capsys.readouterr().out.splitlines() == ["Biscuit!", "Biscuit!"]
    assert ["<memory>" in json.dumps(request.body) for request in server.requests] == [False, True]

"""The FastAPI example, against the real service and a stand-in for the model."""

import runpy
from pathlib import Path

from fastapi.testclient import TestClient

from tests.support.stand_in import stand_in

EXAMPLE = Path(__file__).parents[2] / "examples" / "fastapi_app.py"


def model(request):
    """Knows the cat's name only if the prompt holds it."""
    message = {"role": "assistant", "content": "Biscuit!" if "Biscuit" in str(request.body) else "No idea."}
    return 200, {"object": "chat.completion", "choices": [{"index": 0, "message": message}]}


def test_it_remembers_each_user_apart_and_erases(service, monkeypatch):
    with stand_in(model) as server:
        variables = {"OPENAI_BASE_URL": server.url, "OPENAI_API_KEY": "stand-in", "no_proxy": "127.0.0.1"}
        for name, value in (service.env | variables).items():
            monkeypatch.setenv(name, value)
        with TestClient(runpy.run_path(str(EXAMPLE))["app"]) as web:

            def ask(user, text="What is my cat called?", **more):
                reply = web.post(f"/users/{user}/chat", json={"text": text, **more}).json()
                assert not reply["memory_is_down"]
                return reply

            receipt = ask("ana", "My cat is called Biscuit.")["receipt"]
            assert ask("ana", after=receipt)["answer"] == "Biscuit!"
            assert ask("bob")["answer"] == "No idea."
            assert web.delete("/users/ana").json()["events"] >= 1
            assert ask("ana")["answer"] == "No idea."

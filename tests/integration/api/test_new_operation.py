"""The recipe for adding an operation, followed in a copy of the source: one module and one client method."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[3]
MODULE = '''
"""Whether a user is known."""

from typing_extensions import TypedDict

from resonance_worker.journal import memories
from resonance_worker.operations.base import Access, Call, Operation, UserRequest


class Known(TypedDict):
    known: bool


def known(call: Call, request: UserRequest) -> Known:
    with call.stores.journal.read() as db:
        return {"known": memories.find(db, request.user) is not None}


OPERATIONS = [Operation("known", "Look for a user", UserRequest, Known, known, access=Access.READ)]
'''
METHOD = """
    async def knows(self, user: str | Unset = UNSET) -> bool:
        return bool((await self._run("known", user=user))["known"])
"""
PROGRAM = """
import json
from pathlib import Path

import fakeredis

from resonance import Producer, ResonanceMemory
from tests.support.api import running_store

def ask(memory):
    with memory:
        memory.increment_generation("ana")
        return [memory.knows("ana"), memory.knows("ben")]

keys = [{"key": "writer-0123456789", "access": ["write"]}]
with running_store(Path("data"), fakeredis.FakeRedis(), api_key="admin-0123456789", api_keys=keys) as store:
    print(json.dumps({
        "in process": ask(ResonanceMemory("memory")),
        "service": ask(Producer(url=store.url, redis_url="", api_key="admin-0123456789")),
        "summary": store.get("/openapi.json").json()["paths"]["/v1/known"]["post"]["summary"],
        "write key": store.post("known", "writer-0123456789").status_code,
    }))
"""


def copy_with_module(folder, source):
    for package in ("producer", "resonance", "resonance_worker", "tests/support"):
        shutil.copytree(ROOT / package, folder / package, ignore=shutil.ignore_patterns("__pycache__"))
    (folder / "resonance_worker/operations/known.py").write_text(source)


def run(program, folder):
    env = os.environ | {"PYTHONPATH": str(folder)}
    return subprocess.run(
        [sys.executable, "-c", program], cwd=folder, env=env, capture_output=True, text=True
    )


def test_one_module_and_one_method_serve_both_doors(tmp_path):
    copy_with_module(tmp_path, MODULE)
    methods, client = tmp_path / "producer/methods/memories.py", tmp_path / "producer/memory.py"
    methods.write_text(methods.read_text() + METHOD)
    line = "    knows = blocking(Methods.knows)\n"
    client.write_text(client.read_text().replace("    def __enter__", line + "    def __enter__"))
    done = run(PROGRAM, tmp_path)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == {
        "in process": [True, False],
        "service": [True, False],
        "summary": "Look for a user",
        "write key": 403,
    }


def test_name_that_is_taken_is_refused(tmp_path):
    copy_with_module(tmp_path, MODULE.replace('Operation("known"', 'Operation("stats"'))
    done = run("import resonance_worker.operations.dispatcher", tmp_path)
    assert "declares a second operation named 'stats'" in done.stderr

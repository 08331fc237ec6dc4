"""Scripts that end without closing their memory."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
START = """
import threading
import resonance

def remember():
    global memory
    memory = resonance.ResonanceMemory(graph_path="./assistant", chroma_path="./chroma")
    memory.remember_interaction("My sourdough came out dense", "The starter was probably too weak")
    memory.recall("sourdough")

def after_the_main_thread():
    threading.Thread(target=lambda: (threading.main_thread().join(), remember())).start()
"""
NEXT = """
memory = resonance.ResonanceMemory(graph_path="./assistant")
print(memory._folder.stores.vectors.behind, memory.recall("sourdough")["episodes"][0]["text"])
"""


def run(script, folder):
    done = subprocess.run(
        [sys.executable, "-c", START + script],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(ROOT)},
        capture_output=True,
        text=True,
    )
    return done.returncode, done.stdout, done.stderr


@pytest.mark.parametrize("script", ["remember()", "after_the_main_thread()"])
def test_script_that_never_closes_prints_nothing_and_the_next_finds_its_memory_indexed(tmp_path, script):
    assert run(script, tmp_path) == (0, "", "")
    assert run(NEXT, tmp_path) == (0, "0 My sourdough came out dense\n", "")


def test_a_small_memory_never_imports_chroma(tmp_path):
    script = """
import sys
with resonance.ResonanceMemory("./small") as memory:
    memory.remember_interaction("My sourdough came out dense", "Feed the starter")
    print(len(memory.recall("sourdough")["episodes"]))
print({"chromadb", "redis"} & set(sys.modules))
"""
    assert run(script, tmp_path) == (0, "2\nset()\n", "")


def test_dotenv_file_that_chroma_cannot_read_does_not_stop_the_import(tmp_path):
    (tmp_path / ".env").write_text("CHROMA_SERVER_HTTP_PORT=many\n")
    assert run("resonance.ResonanceMemory; print('imported')", tmp_path) == (0, "imported\n", "")

import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("module", "names"), [("langgraph", "MemoryNodes, MemoryState"), ("openai_agents", "MemoryTurn")]
)
def test_the_older_import_path_loads_no_database_and_gives_the_same_classes(module, names):
    script = f"""
from resonance_worker.integrations.{module} import {names}
older = [{names}]
import sys
assert not {{"chromadb", "kuzu", "spacy"}} & set(sys.modules)
from resonance.integrations.{module} import {names}
print(older == [{names}])
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("True\n", "")

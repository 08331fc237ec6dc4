"""Ladybug runs in processes of its own, since it cannot be loaded beside Kuzu."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from producer import InvalidInputError
from resonance_worker.engine.apply import apply
from resonance_worker.indexes.graph_file import check_engine
from tests.support.extractions import extracted

ROOT = Path(__file__).parents[3]
SWITCH = """
import pathlib, sys
from tests.support.extractions import open_stores
from tests.support.reference import read_graph
folder = pathlib.Path(sys.argv[1])
open_stores(folder, "ladybug").graph.flush()
print(read_graph(folder, "ladybug"))
"""


def with_ladybug(*arguments):
    environment = {**os.environ, "RESONANCE_GRAPH_ENGINE": "ladybug"}
    ran = subprocess.run(
        [sys.executable, *arguments], env=environment, cwd=ROOT, capture_output=True, text=True
    )
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran.stdout


def test_ladybug_meets_the_same_contract():
    assert "passed" in with_ladybug("-m", "pytest", "-q", Path(__file__).with_name("test_graph.py"))


def test_switching_is_a_rebuild(stores, folder):
    apply(stores, [extracted("tea milk")])
    stores.graph.flush()
    stores.close()
    assert with_ladybug("-c", SWITCH, folder).strip() == "{'default': {('milk', 'tea'): (1, 0)}}"
    assert [path.name for path in folder.glob("graph.*")] == ["graph.ladybug"]


def test_loading_both_engines_is_refused():
    __import__("kuzu")
    with pytest.raises(InvalidInputError, match="cannot run beside ladybug"):
        check_engine("ladybug")

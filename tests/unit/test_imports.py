"""Each way in imports only what it needs."""

import subprocess
import sys

import pytest

import resonance

ENGINE = {"chromadb", "kuzu", "spacy", "onnxruntime"}


def imported(script):
    ran = subprocess.run(
        [sys.executable, "-c", f"{script}\nimport sys; print(*sys.modules)"], capture_output=True, text=True
    )
    assert ran.returncode == 0, ran.stderr
    return set(ran.stdout.split())


@pytest.mark.parametrize(
    ("name", "unneeded"), [("Producer", {*ENGINE, "numpy"}), ("ResonanceMemory", {"redis", "rq"})]
)
def test_a_class_brings_nothing_of_the_other(name, unneeded):
    assert not imported(f"from resonance import {name}") & unneeded


def test_every_public_name_is_listed_and_found():
    assert all(getattr(resonance, name) and name in dir(resonance) for name in resonance.__all__)
    assert not hasattr(resonance, "Absent")

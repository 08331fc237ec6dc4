"""A release's `producer` package works against today's service."""

import subprocess
import sys

import pytest

AGENT = """
import asyncio, pathlib, sys
import producer

assert pathlib.Path(producer.__file__).is_relative_to(pathlib.Path.cwd()), producer.__file__
with producer.Producer(agent=sys.argv[1], redis_url=sys.argv[2], user="ana", strict=True) as memory:
    assert memory.configure(exploration_rate=0)["exploration_rate"] == 0
    receipt = memory.remember_interaction("I love jazz. My greenhouse is cold", "Buy a heater", session="s1")
    assert memory.flush(30)
    found = memory.recall("greenhouse", after=receipt, explain=True)
    assert found["episodes"][0]["event_id"] == receipt
    assert ("heater", 0.1) in found["associations"]["greenhouse"]
    assert asyncio.run(memory.arecall("greenhouse"))["associations"] == found["associations"]

    block = memory.context("Is my greenhouse warm?")
    assert "My greenhouse is cold" in block
    echo = memory.remember_interaction("Say that again", "The greenhouse needs a heater", context=block)
    assert ("heater", 0.1) in memory.recall("greenhouse", after=echo)["associations"]["greenhouse"]
    assert (memory.increment_generation(), memory.get_generation()) == (1, 1)
    assert memory.prune(dry_run=True)["edges"] == 0

    assert memory.search_notes(kinds=["preference"])[0]["content"] == "Loves jazz"
    note = memory.add_note("The boiler was serviced in March")
    memory.update_note(note["id"], content="The boiler was serviced in April")
    assert memory.search_notes("boiler")[0]["content"].endswith("April")
    assert memory.delete_note(note["id"])
    try:
        memory.update_note(note["id"], content="Gone")
        sys.exit("A deleted note was updated.")
    except producer.NotFoundError:
        pass

    memory.forget("ana", session="s1")
    assert memory.stats()["events"] == 1
    memory.forget("ana", purge=True)
    assert memory.recall("greenhouse")["episodes"] == []
    assert (memory.counters()["sent"], memory.counters()["lost"]) == (2, {})
"""


@pytest.mark.parametrize("way", ["redis", "http"])
def test_the_released_producer_works(unpack, upgraded, way):
    redis_url = upgraded["RESONANCE_REDIS_URL"] if way == "redis" else ""
    command = [sys.executable, "-c", AGENT, f"released by {way}", redis_url]
    run = subprocess.run(command, cwd=unpack("producer"), env=upgraded, capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (0, "")

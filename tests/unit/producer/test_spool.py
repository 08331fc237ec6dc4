import errno
import os
import stat
import threading

import pytest

from producer.delivery.spool import Spool
from tests.support.service import wait_until

PATIENT = 60
KEY = "sk-" + "a1B2c3D4e5" * 3


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "spool"


@pytest.fixture
def outage(store):
    """The store is away until this is called, and then notes the ids that it takes."""
    store.answer = lambda request: (503, {"error": "unavailable", "detail": "Redis is away."})

    def end():
        taken = []
        store.answer = lambda request: (
            taken.extend(e["id"] for e in request.body["events"]) or (202, {"ids": []})
        )
        return taken

    return end


def leave_behind(make_producer, folder, count, **options):
    others = set(threading.enumerate())
    memory = make_producer(spool_dir=folder, **options)
    receipts = [memory.remember_interaction(f"Event {n} {KEY}", "b") for n in range(count)]
    memory.close(0)
    wait_until(lambda: set(threading.enumerate()) <= others)
    return receipts


def test_outage_moves_events_to_private_masked_files_and_its_end_empties_them(make_producer, folder, outage):
    memory = make_producer(spool_dir=folder)
    receipts = [memory.remember_interaction(KEY, "b") for _ in range(3)]
    wait_until(lambda: memory.counters()["spooled"] == 3)
    assert not memory.flush(0.05)
    assert {stat.S_IMODE(path.stat().st_mode) for path in [folder, *folder.iterdir()]} == {0o700, 0o600}
    assert not any(KEY in path.read_text() for path in folder.iterdir())
    taken = outage()
    assert memory.flush(PATIENT)
    assert (taken, list(folder.iterdir())) == (receipts, [])


def test_survivor_drains_without_being_asked(make_producer, folder, outage):
    receipts = leave_behind(make_producer, folder, 2500)
    taken = outage()
    survivors = [make_producer(spool_dir=folder) for _ in range(3)]
    wait_until(lambda: not list(folder.iterdir()))
    assert set(taken) == set(receipts)
    assert sum(survivor.counters()["drained"] for survivor in survivors) == len(taken)


def test_torn_and_damaged_lines_cost_only_themselves(make_producer, folder, outage):
    receipts = leave_behind(make_producer, folder, 3)
    segment = min(folder.iterdir())
    whole = segment.read_bytes()
    segment.write_bytes(b"\0\xff\n7\n" + whole + whole[:50])
    taken = outage()
    survivor = make_producer(spool_dir=folder)
    assert survivor.flush(PATIENT)
    assert (set(taken), survivor.counters()["lost"]) == (set(receipts), {"spool_damaged": 3})


def test_foreign_files_and_newer_formats_are_left_alone(make_producer, folder, outage, caplog):
    leave_behind(make_producer, folder, 1)
    for segment in list(folder.iterdir()):
        segment.rename(str(segment).replace(".v1.", ".v2."))
    (folder / "mine.jsonl").write_text("{}")
    before, taken = set(folder.iterdir()), outage()
    assert make_producer(spool_dir=folder).flush(PATIENT)
    assert (taken, set(folder.iterdir())) == ([], before)
    assert "format 2" in caplog.text


def test_producer_with_a_key_leaves_other_agents_events_to_their_own(make_producer, folder, outage):
    receipts = leave_behind(make_producer, folder, 1, agent="billing")
    taken = outage()
    assert make_producer(spool_dir=folder).flush(PATIENT)
    assert taken == []
    assert make_producer(spool_dir=folder, agent="billing").flush(PATIENT)
    assert set(taken) == set(receipts)


def test_spool_at_its_limit_leaves_events_in_memory(make_producer, folder, outage, caplog):
    memory = make_producer(spool_dir=folder, max_spool_bytes=10)
    receipt = memory.remember_interaction("a", "b")
    wait_until(lambda: "limit of 10 bytes" in caplog.text)
    taken = outage()
    assert memory.flush(PATIENT)
    assert taken == [receipt]


def test_disk_that_fills_mid_write_leaves_no_part_of_it(folder, monkeypatch):
    spool, write = Spool(folder, "a", max_bytes=2**20, own_agent_only=False), os.write
    spool.append([b"one"])

    def fill(descriptor, data):
        write(descriptor, data[:2])
        raise OSError(errno.ENOSPC, "No space left on device")

    for _ in ("an old segment", "a new one"):
        with monkeypatch.context() as full, pytest.raises(OSError, match="No space"):
            full.setattr(os, "write", fill)
            spool.append([b"two"])
    spool.append([b"three"])
    assert [path.read_bytes() for path in spool.segments()] == [b"one\n", b"three\n"]


def test_segment_being_sent_is_neither_taken_nor_extended_by_another(folder):
    writer, reader = (Spool(folder, "a", max_bytes=2**20, own_agent_only=False) for _ in range(2))
    writer.append([b"one"])
    [segment] = reader.segments()
    with reader.claim(segment) as lines, writer.claim(segment) as again:
        writer.append([b"two"])
    assert (lines, again) == ([b"one"], None)
    assert [path.read_bytes() for path in reader.segments()] == [b"two\n"]

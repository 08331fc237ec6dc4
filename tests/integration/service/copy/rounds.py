"""Driving a copy one round at a time, and reading its state."""

from concurrent.futures import wait
from contextlib import contextmanager
from pathlib import Path

import pytest

from resonance_worker.jobs import keys, messages
from resonance_worker.jobs.kept import kept_lists
from tests.support.copies import files_in
from tests.support.service import wait_until

NAME = "Zorvane"
SECRET = f"{NAME} has asthma"
everywhere = pytest.mark.parametrize("place", ["folder", "s3"], indirect=True)
on_s3 = pytest.mark.parametrize("place", ["s3"], indirect=True)


def one_round(rig):
    wait(rig.copier.start_round(hurry=True))


def catch_up(rig):
    wait_until(lambda: not wait(rig.copier.start_round(hurry=True)).done, timeout=60)


def status(rig):
    rig.writing.heartbeat.beat()
    return rig.status


def kept_events(rig):
    ids = [keys.text(one) for kept in kept_lists(rig.redis) for one in rig.redis.lrange(kept.key, 0, -1)]
    jobs = [
        messages.read(rig.redis, one, rig.redis.hgetall(keys.job(one)), function=messages.APPLY_JOB)
        for one in ids
    ]
    return sorted(messages.event_of(item)["id"] for job in jobs for item in job.items)


def lineages(place):
    return {Path(path).parents[2].name for path in files_in(place) if path.endswith(".ltx")}


@contextmanager
def out_of_reach(place):
    Path(place).rename(f"{place}.away")
    Path(place).touch()
    yield
    Path(place).unlink()
    Path(f"{place}.away").rename(place)

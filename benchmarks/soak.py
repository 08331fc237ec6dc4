"""Run many ticks under steady events, erasures and recall, and check that nothing crashes or grows."""

import argparse
import itertools
import shutil
import statistics
import sys
import tempfile
import threading
import time
from collections import Counter
from pathlib import Path
from random import Random

from benchmarks.chaos.story import AGENTS, NOUNS, USERS, Story
from producer.contract.wire import enqueue_events
from resonance_worker.jobs.status import read_counters
from tests.support.deployment import Deployment
from tests.support.service import service_settings, wait_until

ROLES = ("store", "worker", "scheduler", "redis")
EVENTS_A_TICK = 3
TICKS_AN_ERASURE = 25
# A measure is flat if it grows by no more than this share of itself, plus its unit's allowance.
GROWTH = 0.05
ALLOWANCE = {"MB": 4, "files": 4, "threads": 2, "keys": 4}

Sample = dict[str, float]


def sample(deployment: Deployment, processes: dict) -> Sample:
    measures = {"redis keys": deployment.redis.dbsize()}
    for role, process in processes.items():
        measures[f"{role} MB"] = process.memory_info().rss / 1e6
        measures[f"{role} files"] = process.num_fds()
        measures[f"{role} threads"] = process.num_threads()
    return measures


def recall_constantly(deployment: Deployment, done: threading.Event, outcomes: Counter[str]) -> None:
    random = Random(0)
    while not done.wait(0.01):
        query = {"agent": random.choice(AGENTS), "user": random.choice(USERS), "query": random.choice(NOUNS)}
        try:
            deployment.store.call("recall", query, timeout=30)
            outcomes["answered"] += 1
        except Exception as error:
            outcomes[repr(error)] += 1


def soak(deployment: Deployment, ticks: int) -> list[Sample]:
    """Users are erased in turn, so the data stays the same size and any growth is a leak."""
    story, samples = Story(Random(1)), []
    processes = {role: deployment.serving(role)[0] for role in ROLES}
    memories = itertools.cycle(itertools.product(USERS, AGENTS))
    for tick in range(1, ticks + 1):
        enqueue_events(deployment.redis, [story.next_event() for _ in range(EVENTS_A_TICK)])
        if tick % TICKS_AN_ERASURE == 0:
            user, agent = next(memories)
            deployment.call("forget", agent, user=user)
        done = read_counters(deployment.redis)["ticks"]
        wait_until(lambda done=done: read_counters(deployment.redis)["ticks"] > done)
        samples.append(sample(deployment, processes))
        if tick % 100 == 0:
            print(f"{tick} ticks, store {samples[-1]['store MB']:.0f} MB", flush=True)
    return samples


def growing(samples: list[Sample]) -> list[str]:
    """Print each measure's median by fifth of the run. The first two fifths fill the memories and caches."""
    fifth, found = len(samples) // 5, []
    for name in samples[0]:
        parts = (samples[part * fifth : (part + 1) * fifth] for part in range(5))
        medians = [statistics.median(one[name] for one in part) for part in parts]
        print(f"{name:20}", *(f"{median:7.0f}" for median in medians))
        if medians[4] > medians[2] * (1 + GROWTH) + ALLOWANCE[name.split()[1]]:
            found.append(f"{name} grew")
    return found


def run(folder: Path, ticks: int, interval: float) -> list[str]:
    """What went wrong."""
    done, recalls = threading.Event(), Counter[str]()
    with Deployment(service_settings(folder, generation_interval=interval, decay_rate=0.05)) as deployment:
        recaller = threading.Thread(target=recall_constantly, args=(deployment, done, recalls), daemon=True)
        recaller.start()
        samples = soak(deployment, ticks)
        done.set()
        recaller.join()
        totals = read_counters(deployment.redis) | {"recalls": recalls.pop("answered", 0)}
    print(", ".join(f"{name} {count}" for name, count in totals.items() if count))
    complaints = [line for line in deployment.log.splitlines() if " ERROR " in line or " WARNING " in line]
    return [*growing(samples), *recalls, *complaints[:5]]


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.soak", description=__doc__)
    parser.add_argument("--ticks", type=int, default=1000)
    parser.add_argument("--interval", type=float, default=0.25, help="seconds between ticks")
    arguments, began = parser.parse_args(), time.monotonic()
    folder = Path(tempfile.mkdtemp(prefix="resonance-soak-"))
    if problems := run(folder, arguments.ticks, arguments.interval):
        print("FAILED", *problems, f"The log and data stay in {folder}.", sep="\n")
        return 1
    shutil.rmtree(folder)
    print(f"Passed in {time.monotonic() - began:.0f} s")
    return 0


if __name__ == "__main__":
    sys.exit(main())

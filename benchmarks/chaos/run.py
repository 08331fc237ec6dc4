"""The seeded schedule of events, erasures and kills."""

import threading
import time
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass, field
from random import Random

from benchmarks.chaos.aim import MARKS, Aim
from benchmarks.chaos.story import AGENTS, NOUNS, USERS, Story
from producer import Producer
from producer.contract.errors import UnavailableError
from producer.store_client import StoreClient
from tests.support.deployment import Deployment
from tests.support.service import wait_until

VICTIMS = ("worker", "store", "redis", "graph flush", "Chroma flush", "scheduler", "worker", "everything")
ERASURES = ("event", "session", "concept", "session", "concept", "event", "user")
RESENT_SHARE = 0.03
MOST_SHOTS = 20


@dataclass
class Totals:
    kills: Counter[str] = field(default_factory=Counter)
    erasures: int = 0
    resent: int = 0
    recalls: Counter[str] = field(default_factory=Counter)
    longest_wait: float = 0.0


class Chaos:
    def __init__(self, deployment: Deployment, seed: int) -> None:
        self.story, self.totals = Story(Random(f"story {seed}")), Totals()
        self._deployment = deployment
        self._random = Random(f"kills {seed}")

    def run(self, *, events: int, rounds: int) -> None:
        victims = [VICTIMS[number % len(VICTIMS)] for number in range(rounds)]
        self._random.shuffle(victims)
        settings, done = self._deployment.settings, threading.Event()
        threading.Thread(target=self._watch, args=(done,), daemon=True).start()
        with ExitStack() as stack:
            stack.callback(done.set)
            addresses = {"url": settings.store_address, "redis_url": settings.redis_address}
            producers = {agent: stack.enter_context(Producer(agent, **addresses)) for agent in AGENTS}
            for number, victim in enumerate(victims):
                share = events * (number + 1) // rounds - len(self.story.sent)
                self._round(producers, share, victim, number)
                print(
                    f"{len(self.story.sent)} events, {self.totals.kills.total()} kills ({victim})", flush=True
                )
            assert all(producer.flush(120) for producer in producers.values()), (
                "Redis did not take every event"
            )
            self._deployment.drain()

    def _round(self, producers: dict[str, Producer], events: int, victim: str, number: int) -> None:
        """Half of the events are sent before the kill and half after, so that each kill meets work."""
        self._send(producers, events // 2)
        if number % 3 == 1:
            self._erase(ERASURES[self.totals.erasures % len(ERASURES)], recent=True)
        time.sleep(self._random.uniform(0, 1) ** 2)
        self._kill(victim)
        self._send(producers, events - events // 2)
        self._deployment.drain(to=events // 4)

    def _send(self, producers: dict[str, Producer], count: int) -> None:
        for _ in range(count):
            events = [self.story.next_event()]
            if self._random.random() < RESENT_SHARE:
                events.append(self._random.choice(self.story.sent))
                self.totals.resent += 1
            for event in events:
                assert producers[event["agent"]].remember(event) == event["id"], (
                    "the producer refused an event"
                )

    def _erase(self, kind: str, *, recent: bool) -> None:
        self._deployment.call("forget", **self.story.next_erasure(kind, recent=recent))
        self.totals.erasures += 1

    def _kill(self, victim: str) -> None:
        if victim in MARKS:
            self._kill_in(victim)
            return
        if victim == "everything":
            self._deployment.kill_everything()
            self._deployment.restart()
        else:
            processes = wait_until(lambda: self._deployment.serving(victim), every=0.1)
            self._deployment.kill(processes[int(self._random.random() * len(processes))])
        self.totals.kills[victim] += 1

    def _kill_in(self, flush: str) -> None:
        """An erasure makes the store rewrite both indexes."""
        agents_dir, delay = self._deployment.settings.agents_dir, self._random.uniform(0, 0.2)
        for _ in range(MOST_SHOTS):
            (store,) = wait_until(lambda: self._deployment.serving("store"), every=0.1)
            aim = Aim(store, agents_dir, MARKS[flush], delay=delay, patience=10)
            aim.start()
            self._erase("event", recent=False)
            aim.join()
            if aim.hit:
                self.totals.kills[flush] += 1
                return
            self.totals.kills["store"] += aim.fired
            delay /= 4
        raise AssertionError(f"no kill fell inside a {flush}")

    def _watch(self, done: threading.Event) -> None:
        """Recall all along. Any error but "unavailable" is a fault."""
        store, random = StoreClient(self._deployment.settings.store_address, None), Random(0)
        while not done.wait(0.2):
            query = {
                "agent": random.choice(AGENTS),
                "user": random.choice(USERS),
                "query": random.choice(NOUNS),
            }
            try:
                outcome = "degraded" if store.call("recall", query, timeout=30)["degraded"] else "answered"
            except UnavailableError:
                outcome = "unavailable"
            except Exception as error:
                outcome = f"failed with {error!r}"
            self.totals.recalls[outcome] += 1
            self.totals.longest_wait = max(
                self.totals.longest_wait, self._deployment.status["oldest_age"] or 0
            )

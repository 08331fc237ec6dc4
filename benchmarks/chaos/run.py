"""The seeded schedule of events, erasures, jumps of the clock and kills."""

import shutil
import threading
import time
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass, field
from random import Random

from benchmarks.chaos.aim import MARKS, Aim
from benchmarks.chaos.clock import JUMP_SECONDS, JumpingClock
from benchmarks.chaos.story import AGENTS, NOUNS, USERS, Chat, Story
from producer import Producer
from producer.contract.errors import UnavailableError
from producer.store_client import StoreClient
from resonance_worker.service.processes import environment
from tests.support.cli import Shell
from tests.support.deployment import Deployment
from tests.support.service import wait_until

VICTIMS = (
    "worker",
    "store",
    "redis",
    "graph flush",
    "Chroma flush",
    "scheduler",
    "worker",
    "everything",
    "disk",
)
ERASURES = ("event", "session", "concept", "session", "concept", "event", "user")
CHAT_ERASURES = ("session", "concept", "event", "session", "event", "concept", "user")
RESENT_SHARE = 0.03
CHAT_SHARE = 0.15
MOST_SHOTS = 20


@dataclass
class Totals:
    kills: Counter[str] = field(default_factory=Counter)
    erasures: int = 0
    resent: int = 0
    histories: int = 0
    jumps: Counter[str] = field(default_factory=Counter)
    recalls: Counter[str] = field(default_factory=Counter)
    longest_wait: float = 0.0


class Chaos:
    def __init__(self, deployment: Deployment, seed: int, clock: JumpingClock | None) -> None:
        self.story, self.totals = Story(Random(f"story {seed}")), Totals()
        self._deployment, self._clock = deployment, clock
        self._random = Random(f"kills {seed}")

    def run(self, *, events: int, rounds: int, jumps: int) -> None:
        victims = [VICTIMS[number % len(VICTIMS)] for number in range(rounds)]
        self._random.shuffle(victims)
        jumping = set(self._random.sample(range(rounds), jumps))
        settings, done = self._deployment.settings, threading.Event()
        threading.Thread(target=self._watch, args=(done,), daemon=True).start()
        with ExitStack() as stack:
            stack.callback(done.set)
            addresses = {"url": settings.store_address, "redis_url": settings.redis_address}
            producers = {agent: stack.enter_context(Producer(agent, **addresses)) for agent in AGENTS}
            for number, victim in enumerate(victims):
                share = events * (number + 1) // rounds - self.story.events
                self._round(producers, share, victim, number, jumps=number in jumping)
                print(f"{self.story.events} events, {self.totals.kills.total()} kills ({victim})", flush=True)
            if self._clock:
                self._clock.wait_until_right()
            for chat in self.story.erased_chats():
                self._resend(producers, chat)
            assert all(producer.flush(120) for producer in producers.values()), (
                "Redis did not take every event"
            )
            self._deployment.drain()

    def _round(
        self, producers: dict[str, Producer], events: int, victim: str, number: int, *, jumps: bool
    ) -> None:
        """Half of the events are sent before the kill and half after, so that each kill meets work."""
        goal = self.story.events + events
        self._send(producers, events // 4)
        if jumps:
            self._jump()
        self._send(producers, events // 4)
        if jumps or number % 3 == 2:
            self._erase_and_resend(producers)
        if number % 3 == 1:
            self._erase(ERASURES[self.totals.erasures % len(ERASURES)], recent=True)
        time.sleep(self._random.uniform(0, 1) ** 2)
        self._kill(victim)
        self._send(producers, goal - self.story.events)
        self._deployment.drain(to=events // 4)

    def _send(self, producers: dict[str, Producer], count: int) -> None:
        for _ in range(count):
            if self._random.random() < CHAT_SHARE:
                self._tell(producers, self.story.next_chat())
                continue
            events = [self.story.next_event()]
            if self._random.random() < RESENT_SHARE:
                events.append(self._random.choice(self.story.sent))
                self.totals.resent += 1
            for event in events:
                assert producers[event["agent"]].remember(event) == event["id"], (
                    "the producer refused an event"
                )

    def _tell(self, producers: dict[str, Producer], chat: Chat) -> None:
        receipt = producers[chat.agent].remember(chat.history, user=chat.user, session=chat.session)
        assert receipt, "the producer refused a history"

    def _erase_and_resend(self, producers: dict[str, Producer]) -> None:
        """The history comes again, a turn longer, while its erased original may still be on its way."""
        chat = self.story.next_chat()
        self._tell(producers, chat)
        self._erase(CHAT_ERASURES[self.totals.histories % len(CHAT_ERASURES)], recent=True, chat=chat)
        self.story.add_turn(chat)
        self._resend(producers, chat)

    def _resend(self, producers: dict[str, Producer], chat: Chat) -> None:
        """Exchange by exchange, since a producer leaves out the part of a history that it has sent."""
        for exchange in chat.exchanges():
            assert producers[chat.agent].remember(exchange), "the producer refused an exchange"
        self.totals.histories += 1

    def _jump(self) -> None:
        assert self._clock, "jumps need a clock"
        way, sign = (("forward", 1), ("back", -1))[self.totals.jumps.total() % 2]
        self._clock.jump(sign * JUMP_SECONDS)
        self.totals.jumps[way] += 1

    def _erase(self, kind: str, *, recent: bool, chat: Chat | None = None) -> None:
        self._deployment.call("forget", **self.story.next_erasure(kind, recent=recent, chat=chat))
        self.totals.erasures += 1

    def _kill(self, victim: str) -> None:
        if victim in MARKS:
            self._kill_in(victim)
            return
        if victim == "everything":
            self._deployment.kill_everything()
            self._deployment.restart()
        elif victim == "disk":
            self._lose_the_disk()
        else:
            processes = wait_until(lambda: self._deployment.serving(victim), every=0.1)
            self._deployment.kill(processes[int(self._random.random() * len(processes))])
        self.totals.kills[victim] += 1

    def _lose_the_disk(self) -> None:
        """Redis's files stay, as they would on a disk of their own."""
        settings = self._deployment.settings
        self._deployment.kill_everything()
        shutil.rmtree(settings.shard_dir)
        Shell(environment(settings))("restore")
        self._deployment.restart()
        # The jobs that Redis kept join the backlog only when a store replays them.
        wait_until(lambda: self._deployment.serving("store"), every=0.1)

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
            # A job that was queued while the clock was behind seems older by the jump.
            age = (self._deployment.status["oldest_age"] or 0) % JUMP_SECONDS
            self.totals.longest_wait = max(self.totals.longest_wait, age)

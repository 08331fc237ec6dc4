"""The pacer against a simulated service, on a simulated clock."""

import heapq

import pytest

from producer.contract.errors import UnavailableError
from producer.contract.events import accept
from resonance_worker.importers.destination import TARGET_SECONDS, Pacer, ServiceLoad
from tests.support.cli import exchange


class Service:
    """Workers take events in turn, and each event costs the seconds in its metadata."""

    def __init__(self, workers=2):
        self.now = 0.0
        self.free_at = [0.0] * workers
        self.done_at = {}
        self.longest_queue = 0.0
        self.refusals = 0
        self.losses = {}
        self.dead = set()
        self.warnings = set()

    def send(self, events):
        if self.refusals:
            self.refusals -= 1
            raise UnavailableError("Redis is full.")
        for event in events:
            if self.losses.get(event["id"]):
                self.losses[event["id"]] -= 1
                continue
            start = max(self.now, heapq.heappop(self.free_at))
            self.done_at[event["id"]] = start + event["metadata"]["cost"]
            heapq.heappush(self.free_at, self.done_at[event["id"]])
        self.longest_queue = max(self.longest_queue, min(self.free_at) - self.now)

    def call(self, operation, body):
        times = {one: self.done_at.get(one, float("inf")) for one in body["ids"]}
        self.now = max(self.now, min(self.now + body["timeout"], max(times.values())))
        return {"pending": [one for one, at in times.items() if at > self.now], "dead": self.dead}

    def load(self):
        return ServiceLoad(
            len(self.free_at), sum(at > self.now for at in self.done_at.values()), ["No store runs."]
        )

    def sleep(self, seconds):
        self.now += seconds


def feed(service, costs):
    fates = {}

    def settled(event, status):
        assert event["id"] not in fates
        fates[event["id"]] = status

    pacer = Pacer(
        service,
        settled,
        patience=60,
        warn=service.warnings.add,
        clock=lambda: service.now,
        sleep=service.sleep,
    )
    for number, cost in enumerate(costs):
        pacer.send([accept(exchange("Hi", id=f"e{number}", metadata={"cost": cost}))])
    pacer.drain()
    return fates


@pytest.mark.parametrize("workers", [1, 4, 32])
def test_a_live_event_would_wait_little_while_every_worker_stays_busy(workers):
    service = Service(workers)
    assert len(feed(service, [0.5] * 40 * workers)) == 40 * workers
    assert service.longest_queue <= 2 * TARGET_SECONDS
    assert service.now == pytest.approx(20, rel=0.05)


def test_one_long_message_does_not_idle_the_other_workers():
    service = Service(2)
    feed(service, [40] + [0.5] * 80)
    assert service.now == pytest.approx(40, rel=0.05)


def test_a_full_queue_slows_the_import_and_loses_nothing():
    service = Service()
    service.refusals = 20
    assert feed(service, [0.1] * 5) == {f"e{number}": "stored" for number in range(5)}
    assert service.warnings == {"Redis is full."}


def test_an_outage_that_lasts_is_reported():
    service = Service()
    service.refusals = 1000
    with pytest.raises(UnavailableError, match="Redis is full"):
        feed(service, [0.1])


def test_a_stalled_service_is_reported_with_its_own_reason():
    with pytest.raises(UnavailableError, match=r"60 seconds\. No store runs"):
        feed(Service(), [1e9])


def test_an_event_that_redis_lost_is_sent_again():
    service = Service()
    service.losses = {"e1": 1}
    assert feed(service, [0.1] * 3)["e1"] == "stored"


def test_an_event_that_keeps_vanishing_is_a_failure():
    service = Service()
    service.losses = {"e1": 1000}
    with pytest.raises(UnavailableError, match="keeps losing"):
        feed(service, [0.1] * 3)


def test_a_dead_letter_is_not_called_stored():
    service = Service()
    service.dead = {"e0"}
    assert feed(service, [0.1] * 2) == {"e0": "dead", "e1": "stored"}

"""What remembering costs the agent, and how fast one producer fills Redis, each beside a plain RQ enqueue.

    python benchmarks/producer_speed.py EVENTS.jsonl...

Runs its own Redis, as `resonance up` sets it up and again without the append-only file. No worker runs.
"""

import argparse
import json
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path

from redis import Redis
from rq import Queue
from rq.serializers import JSONSerializer

from producer import Producer
from producer.contract.events import accept
from producer.contract.wire import EXTRACT_JOB
from resonance_worker.service.ports import free_ports
from resonance_worker.service.private_redis import PrivateRedis, find_server
from resonance_worker.settings import load_model_settings

Exchange = tuple[str, str]
ENQUEUES = 1000
BURST = 20_000
PACED_CALLS = 300
PAUSE = 0.002
ROUNDS = 3


def read_exchanges(path: Path) -> list[Exchange]:
    with path.open(encoding="utf-8") as lines:
        events = [accept(json.loads(line), mask=False) for line in lines if line.strip()]
    texts = [message["content"] for event in events for message in event["messages"]]
    return list(zip(texts[::2], texts[1::2], strict=False))


def time_calls(
    call: Callable[[str, str], object], exchanges: list[Exchange], count: int, pause: float = 0
) -> list[float]:
    seconds = []
    for asked, answered in islice(cycle(exchanges), count):
        start = time.perf_counter()
        call(asked, answered)
        seconds.append(time.perf_counter() - start)
        if pause:
            time.sleep(pause)
    return seconds


def measure_enqueue(redis: Redis, exchanges: list[Exchange]) -> dict[str, float]:
    queue = Queue("baseline", connection=redis, serializer=JSONSerializer)

    def enqueue(asked: str, answered: str) -> None:
        queue.enqueue(
            EXTRACT_JOB, {"user_input": asked, "agent_response": answered, "user": "u", "session": "s"}
        )

    return _figures(enqueue, exchanges, ENQUEUES, finish=lambda: None)


def measure_producer(url: str, exchanges: list[Exchange]) -> dict[str, float]:
    with Producer(redis_url=url, max_buffered_bytes=2**28) as memory:

        def remember(asked: str, answered: str) -> None:
            memory.remember_interaction(asked, answered, user="u", session="s")

        def finish() -> None:
            if not memory.flush(120) or memory.counters()["lost"]:
                raise SystemExit(f"Not every event reached Redis: {memory.counters()}")

        return _figures(remember, exchanges, BURST, finish)


def measure(url: str, exchanges: list[Exchange]) -> dict[str, dict[str, float]]:
    """The median round of each, with the rounds interleaved so that noise falls on both alike."""
    rounds: dict[str, list[dict[str, float]]] = {"enqueue": [], "producer": []}
    with Redis.from_url(url) as redis:
        for _ in range(ROUNDS):
            rounds["enqueue"].append(measure_enqueue(redis, exchanges))
            rounds["producer"].append(measure_producer(url, exchanges))
            redis.flushall()
    return {
        name: {figure: statistics.median(run[figure] for run in runs) for figure in runs[0]}
        for name, runs in rounds.items()
    }


def _figures(
    call: Callable[[str, str], None], exchanges: list[Exchange], count: int, finish: Callable[[], None]
) -> dict[str, float]:
    paced = time_calls(call, exchanges, PACED_CALLS, PAUSE)
    start = time.perf_counter()
    burst = time_calls(call, exchanges, count)
    finish()
    return {
        "events_a_second": count / (time.perf_counter() - start),
        "median_us": statistics.median(burst) * 1e6,
        "paced_median_us": statistics.median(paced) * 1e6,
    }


@contextmanager
def own_redis(*, durable: bool) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        server = PrivateRedis(find_server(load_model_settings().cache_dir), Path(folder), *free_ports(1))
        with server.running(), Redis.from_url(server.url) as redis:
            redis.config_set("appendonly", "yes" if durable else "no")
            yield server.url


def report(title: str, figures: dict[str, dict[str, float]]) -> None:
    print(title)
    for name, label in (
        ("median_us", "caller's time in a burst, median µs"),
        ("paced_median_us", f"caller's time, one call in {PAUSE * 1000:g} ms"),
        ("events_a_second", "events a second into Redis"),
    ):
        plain, ours = figures["enqueue"][name], figures["producer"][name]
        gain = ours / plain if name == "events_a_second" else plain / ours
        print(f"  {label:<38} enqueue {plain:>8.0f}   producer {ours:>8.1f}   {gain:5.1f} times better")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, metavar="EVENTS.jsonl")
    for path in parser.parse_args().files:
        for durable in (True, False):
            with own_redis(durable=durable) as url:
                kind = "with an append-only file" if durable else "in memory"
                report(f"{path.parent.name}/{path.name}, Redis {kind}", measure(url, read_exchanges(path)))


if __name__ == "__main__":
    main()

"""One large memory: the store's rate as it grows, and recall when idle, under ingest and during a prune."""

import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from itertools import cycle, islice
from pathlib import Path

from benchmarks.performance import baselines, ingest, report
from benchmarks.performance.rig import Rig, running, wait_until
from benchmarks.performance.workload import Workload

AGENT = "large"
QUERIES = 400
WARM_UP = 20


@contextmanager
def asking(
    rig: Rig, agent: str, user_of: Callable[[], str] = lambda: "default"
) -> Iterator[Callable[[str], None]]:
    with rig.producer(agent) as memory:
        yield lambda query: memory.recall(query, user=user_of(), timeout=60, strict=True)


def beside_bare_search(
    rig: Rig, workload: Workload, agent: str, ask: Callable[[str], None]
) -> tuple[float, float]:
    """The p95 of recall and of the bare search, taken in turns."""
    with tempfile.TemporaryDirectory() as scratch:
        index = baselines.own_index(rig.folder(agent), Path(scratch) / "index")
        with closing(baselines.BareSearch(index, workload.language)) as bare:
            queries = workload.queries[: WARM_UP + QUERIES]
            times = [(report.milliseconds(ask, query), report.milliseconds(bare, query)) for query in queries]
    ours, theirs = zip(*times[WARM_UP:], strict=True)
    return report.p95(ours), report.p95(theirs)


def until(workload: Workload, ask: Callable[[str], None], done: Callable[[], bool]) -> list[float]:
    """Recall times, at about 25 queries a second, for as long as something else is going on."""
    times = []
    for query in cycle(reversed(workload.queries)):
        times.append(report.milliseconds(ask, query))
        time.sleep(0.03)
        if done():
            break
    return times


def large(workload: Workload) -> None:
    with tempfile.TemporaryDirectory() as folder:
        with running(Path(folder)) as rig, asking(rig, AGENT) as ask:
            _grow(rig, workload, ask)
            _disturb(rig, workload, ask)
        began = time.perf_counter()
        with running(Path(folder)) as rig, asking(rig, AGENT) as ask:
            ask(workload.queries[0])
            report.note("From start to the first recall, large memory", time.perf_counter() - began, "s")
            report.note(
                "Rebuilding both indexes, large memory",
                report.milliseconds(rig.call, "rebuild", AGENT) / 1000,
                "s",
            )


def _grow(rig: Rig, workload: Workload, ask: Callable[[str], None]) -> None:
    chat, step = workload.events("chat", agent="worker"), workload.sized(10_000)
    worker = len(chat) / ingest.send(rig, "worker", chat)[2]
    stream = workload.varied(AGENT, lambda _: "default")
    report.gain(
        "The store alone, from empty", step / rig.feed(stream, step, flush=AGENT), worker, "/s", at_least=8
    )
    small, bare = beside_bare_search(rig, workload, AGENT, ask)
    report.compare(f"Recall p95, {step:,} events", small, bare, "ms", at_most=3)
    for _ in range(7):
        rig.feed(stream, step, flush=None)
    rig.call("flush", AGENT)
    before, rate = _edges(rig), 2 * step / rig.feed(stream, 2 * step, flush=AGENT)
    report.gain(f"The store alone, {before:,} to {_edges(rig):,} edges", rate, worker, "/s", at_least=8)
    ours, _ = beside_bare_search(rig, workload, AGENT, ask)
    report.compare(f"Recall p95, {10 * step:,} events against {step:,}", ours, small, "ms", at_most=2)


def _edges(rig: Rig) -> int:
    return rig.call("stats", AGENT)["associations"]


def _disturb(rig: Rig, workload: Workload, ask: Callable[[str], None]) -> None:
    rounds = iter(range(QUERIES))
    idle = report.p95(until(workload, ask, lambda: next(rounds, None) is None))
    chat = workload.events("chat", agent=AGENT, user="default")
    events = [
        {**event, "id": f"live{number}"} for number, event in enumerate(islice(cycle(chat), 2 * len(chat)))
    ]
    goal = rig.count("stored") + len(events)
    with rig.producer(AGENT) as memory:
        memory.remember_many(events, timeout=60)
    busy = report.p95(until(workload, ask, lambda: rig.count("stored") >= goal))
    report.compare("Recall p95 while ingest saturates the worker", busy, idle, "ms", at_most=2.5)
    wait_until(lambda: rig.call("flush", AGENT)["flushed"])
    times = []
    with ThreadPoolExecutor(1) as pool:
        for generation in (24, 50, 100):
            rig.call("advance", AGENT, to=generation)
            pruning = pool.submit(rig.call, "prune", AGENT)
            times += until(workload, ask, pruning.done)
            report.note(f"Edges pruned at generation {generation}", pruning.result()["edges"], "")
    report.compare("Recall p95 during those prunes", report.p95(times), idle, "ms", at_most=2.5)

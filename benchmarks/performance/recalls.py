"""Recall from an idle service: in large memories, with a filter, from many callers, and when shared."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from itertools import cycle
from statistics import median

from benchmarks.performance import grown, large, report
from benchmarks.performance.rig import Rig, running, wait_until
from benchmarks.performance.workload import Workload

CALLERS = 8
SHARED = ["team", "company"]
_TURNS = 3
_TURN_SECONDS = 4

Ask = Callable[[str], object]


def recall(workload: Workload) -> None:
    with (
        grown.data_folder(workload, "recall", workload.sized(100_000)) as (folder, events),
        running(folder) as rig,
    ):
        _alone(rig, workload, events, at_most=2, megabytes=2000)
        with rig.producer(grown.AGENT) as memory:
            plain, block = (
                partial(call, timeout=60, strict=True) for call in (memory.recall, memory.context)
            )
            times = in_turns(_asked(workload, 2), block, plain)
        report.compare("Context p95 then, against recall's", *map(report.p95, times), "ms", at_most=1.5)
        _callers(rig, workload)


def million(workload: Workload) -> None:
    with (
        grown.data_folder(workload, "million", workload.sized(10**6)) as (folder, events),
        running(folder) as rig,
    ):
        _alone(rig, workload, events, at_most=3, megabytes=4000)


def _alone(rig: Rig, workload: Workload, events: int, *, at_most: float, megabytes: int) -> None:
    rig.call("recall", grown.AGENT, query="This opens the agent.")
    with large.asking(rig, grown.AGENT) as ask, rig.producer(grown.AGENT) as memory:
        ours, bare = large.beside_bare_search(rig, workload, grown.AGENT, ask)
        report.compare(f"Recall p95, {events:,} events", ours, bare, "ms", at_most=at_most)
        tickets = cycle(range(min(events, grown.TICKETS)))

        def filtered(query: str) -> None:
            if not memory.recall(query, metadata={"ticket": next(tickets)}, timeout=60, strict=True)[
                "episodes"
            ]:
                raise SystemExit("A filter found nothing.")

        times = in_turns(_asked(workload, 1), filtered, ask)
    report.compare("With a filter that 0.1% pass, against none", *map(report.p95, times), "ms", at_most=1.5)
    report.compare("The store's memory then", rig.megabytes()["store"], megabytes, "MB", at_most=1)


def _asked(workload: Workload, turn: int) -> list[str]:
    """Other questions for each figure, so that none finds what the last left in a cache."""
    size = large.WARM_UP + large.QUERIES // 2
    return workload.queries[-turn * size :][:size]


def in_turns(queries: Sequence[str], *calls: Ask) -> list[list[float]]:
    """Each call's times. Each goes first as often, since a later one finds the journal's pages cached."""
    times: list[list[float]] = [[] for _ in calls]
    for turn, query in enumerate(queries):
        for place in range(turn, turn + len(calls)):
            times[place % len(calls)].append(report.milliseconds(calls[place % len(calls)], query))
    return [own[large.WARM_UP :] for own in times]


def _callers(rig: Rig, workload: Workload) -> None:
    queries = cycle(workload.queries)

    def answered(ask: Ask, deadline: float) -> int:
        done = 0
        while time.perf_counter() < deadline:
            ask(next(queries))
            done += 1
        return done

    def rate(asks: list[Ask]) -> float:
        began = time.perf_counter()
        with ThreadPoolExecutor(len(asks)) as pool:
            done = sum(pool.map(partial(answered, deadline=began + _TURN_SECONDS), asks))
        return done / (time.perf_counter() - began)

    with ExitStack() as stack:
        asks = [stack.enter_context(large.asking(rig, grown.AGENT)) for _ in range(CALLERS)]
        rate(asks)
        many, one = map(median, zip(*((rate(asks), rate(asks[:1])) for _ in range(_TURNS)), strict=True))
    report.gain(f"Recalls a second from {CALLERS} callers, against one", many, one, "/s", at_least=1.5)


def shared(workload: Workload) -> None:
    events, queries = workload.conversation()
    owners = dict(zip(dict.fromkeys(one["session"] for one in events), cycle(["own", *SHARED])))
    dealt = [
        {**one, "agent": "shared", "user": user}
        for one in events
        for user in (owners[one["session"]], "whole")
    ]
    with running() as rig, rig.producer("shared") as memory:
        memory.remember_many(dealt, timeout=60)
        wait_until(lambda: rig.count("stored") >= len(dealt))
        ask = partial(memory.recall, timeout=60, strict=True)
        calls = partial(ask, user="own", shared=SHARED), partial(ask, user="own"), partial(ask, user="whole")
        heard = {episode["memory"] for query in queries[:20] for episode in calls[0](query)["episodes"]}
        if heard != {"own", *SHARED}:
            raise SystemExit("Recall did not draw on all three memories.")
        three, alone, whole = map(median, in_turns(queries * 2, *calls))
    report.compare("Median recall with two shared memories, against none", three, alone, "ms", at_most=1.5)
    report.compare("The same, against the undivided memory", three, whole, "ms", at_most=1.5)

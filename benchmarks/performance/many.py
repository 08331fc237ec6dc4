"""Many users in one agent, and many agents in one store."""

import random
import time
from itertools import islice

from benchmarks.performance import large, report
from benchmarks.performance.rig import running
from benchmarks.performance.workload import Workload

EVENTS_PER_AGENT = 10


def users(workload: Workload) -> None:
    count, source = workload.sized(50_000), random.Random(0)
    regulars = [f"regular{number}" for number in range(workload.sized(100))]

    def user_of(number: int) -> str:
        return f"u{number}" if number < count else regulars[(number - count) // 100 % len(regulars)]

    stream = workload.varied("crowd", user_of)
    with running() as rig, large.asking(rig, "crowd", lambda: source.choice(regulars)) as ask:
        for _ in range(5):
            rig.feed(stream, count // 5, flush=None)
        rig.feed(stream, 100 * len(regulars), flush="crowd")
        ours, bare = large.beside_bare_search(rig, workload, "crowd", ask)
        report.compare(f"Recall p95, a user of 100 events among {count:,}", ours, bare, "ms", at_most=3)
        began = time.perf_counter()
        times = large.until(workload, ask, rig.start_tick())
        report.compare("The same during a tick", report.p95(times), bare, "ms", at_most=3)
        report.note("That tick", time.perf_counter() - began, "s")


def agents(workload: Workload) -> None:
    names, peak, times = [f"agent{number}" for number in range(workload.sized(1000))], 0.0, []
    with running() as rig:
        events = [
            one
            for name in names
            for one in islice(workload.varied(name, lambda _: "default"), EVENTS_PER_AGENT)
        ]
        report.note(
            "New agents made and written to", len(names) / rig.feed(events, len(events), flush=None), "/s"
        )
        for name, query in zip(names, workload.queries * 2, strict=False):
            times.append(
                report.milliseconds(lambda agent, text: rig.call("recall", agent, query=text), name, query)
            )
            rig.call("flush", name)
            rig.call("recall", name, query=" ".join(workload.extracted[1].concepts))
            peak = max(peak, rig.megabytes()["store"])
    report.compare(
        f"The store's peak memory, serving {len(names):,} agents in turn", peak, 2000, "MB", at_most=1
    )
    report.note("Recall p95 when the agent must be opened first", report.p95(times), "ms")

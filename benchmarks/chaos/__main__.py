"""Kill the service's processes while events flow, and check that none is lost or doubled."""

import argparse
import resource
import shutil
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.chaos.audit import Audit, audit
from benchmarks.chaos.run import VICTIMS, Chaos, Totals
from benchmarks.chaos.story import AGENTS
from tests.support.deployment import Deployment
from tests.support.service import service_settings, wait_until

# Opening a damaged Chroma folder can grow a sparse file of terabytes.
FILE_LIMIT = 2**30
DECAY_RATE = 0.05


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.chaos", description=__doc__)
    parser.add_argument("--events", type=int, default=10_000)
    parser.add_argument("--kills", type=int, default=56, help=f"they take turns among: {', '.join(VICTIMS)}")
    parser.add_argument("--generations", type=int, default=30, help="the fewest that must pass")
    parser.add_argument("--interval", type=float, default=4.0, help="seconds between ticks")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--seed", type=int, default=1)
    return parser.parse_args()


def limit_files() -> None:
    """As `ulimit -f` does, for this process and all that it starts."""
    limits = [limit for limit in resource.getrlimit(resource.RLIMIT_FSIZE) if limit != resource.RLIM_INFINITY]
    resource.setrlimit(resource.RLIMIT_FSIZE, (min([FILE_LIMIT, *limits]),) * 2)


def settle(deployment: Deployment) -> list[str]:
    """Let the last prune and purge run, then have the store flush and verify both indexes."""
    ticks = deployment.status["counters"]["ticks"]
    wait_until(lambda: deployment.status["counters"].get("ticks", 0) >= ticks + 2)
    for agent in AGENTS:
        wait_until(lambda agent=agent: not deployment.call("recall", agent, query="walrus")["degraded"])
    return [problem for agent in AGENTS for problem in deployment.call("verify", agent)["problems"]]


def faults(found: Audit, totals: Totals, dead_letters: int, generations: int) -> list[str]:
    counts = {
        "messages lost": found.lost,
        "messages doubled": found.doubled,
        "erased messages still stored": found.unerased,
        "vectors unreachable": found.unreachable,
        "edges unlike the reference model's": found.wrong_edges,
        "dead letters": dead_letters,
        "generations too few": max(0, generations - found.generations),
    }
    counts |= {
        f"recalls {what}": count for what, count in totals.recalls.items() if what.startswith("failed")
    }
    return [f"{count} {what}" for what, count in counts.items() if count]


def describe(found: Audit, totals: Totals, events: int, dead_letters: int) -> str:
    def listed(counts: dict[str, int]) -> str:
        return ", ".join(f"{name} {count}" for name, count in sorted(counts.items()))

    return "\n".join(
        [
            f"Sent         {events} events, {totals.resent} of them again; {totals.erasures} erasures",
            f"Kills        {totals.kills.total()}: {listed(totals.kills)}",
            f"Generations  {found.generations}",
            f"Messages     {found.messages}: {found.lost} lost, {found.doubled} doubled, "
            f"{found.unerased} unerased",
            f"Vectors      {found.vectors}: {found.unreachable} unreachable",
            f"Edges        {found.edges} live, {found.faded} pruned: {found.wrong_edges} wrong",
            f"Dead letters {dead_letters}",
            f"Recalls      {listed(totals.recalls)}",
            f"Longest wait {totals.longest_wait:.1f} s, from Redis to the journal",
        ]
    )


def main() -> int:
    arguments, began = parse_arguments(), time.monotonic()
    limit_files()
    folder = Path(tempfile.mkdtemp(prefix="resonance-chaos-"))
    print(f"Seed {arguments.seed}, in {folder}", flush=True)
    settings = service_settings(
        folder, workers=arguments.workers, generation_interval=arguments.interval, decay_rate=DECAY_RATE
    )
    with Deployment(settings) as deployment:
        chaos = Chaos(deployment, arguments.seed)
        chaos.run(events=arguments.events, rounds=arguments.kills)
        problems, dead_letters = settle(deployment), deployment.status["counters"]["dead"]
    found = audit(settings.agents_dir, chaos.story.surviving, decay_rate=DECAY_RATE)
    print(describe(found, chaos.totals, arguments.events, dead_letters))
    if problems := problems + faults(found, chaos.totals, dead_letters, arguments.generations):
        print(f"FAILED: {'; '.join(problems)}\nThe log and data stay in {folder}.")
        return 1
    shutil.rmtree(folder)
    print(f"Passed in {time.monotonic() - began:.0f} s")
    return 0


if __name__ == "__main__":
    sys.exit(main())

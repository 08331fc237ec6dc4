"""Kill processes, delete a shard and jump the clock, and check that nothing is lost, doubled or returned."""

import argparse
import resource
import shutil
import sys
import tempfile
import time
from contextlib import closing, nullcontext
from pathlib import Path

from benchmarks.chaos.audit import Audit, audit
from benchmarks.chaos.clock import can_jump, jumping_clock
from benchmarks.chaos.run import VICTIMS, Chaos, Totals
from benchmarks.chaos.story import AGENTS
from resonance_worker.engine.folders import make_agent_folder
from resonance_worker.engine.manifest import check_manifest
from resonance_worker.journal import meta
from resonance_worker.journal.database import JOURNAL_FILE, Journal
from resonance_worker.settings import Settings
from tests.support.deployment import Deployment
from tests.support.service import service_settings, wait_until

# Opening a damaged Chroma folder can grow a sparse file of terabytes.
FILE_LIMIT = 2**30
DECAY_RATE = 0.05
JUMPS_NEED = "needs Linux and a C compiler"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.chaos", description=__doc__)
    parser.add_argument("--events", type=int, default=20_000)
    parser.add_argument("--kills", type=int, default=200, help=f"they take turns among: {', '.join(VICTIMS)}")
    parser.add_argument("--jumps", type=int, help=f"of the clock, by default one in 4 kills; {JUMPS_NEED}")
    parser.add_argument("--generations", type=int, default=30, help="the fewest that must pass")
    parser.add_argument("--interval", type=float, default=4.0, help="seconds between ticks")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    if arguments.jumps is None:
        arguments.jumps = min(arguments.kills, max(2, arguments.kills // 4)) if can_jump() else 0
    if not 0 <= arguments.jumps <= arguments.kills:
        parser.error("--jumps must be between 0 and --kills")
    if arguments.jumps and not can_jump():
        parser.error(f"--jumps {JUMPS_NEED}")
    return arguments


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
        "erased messages returned": found.returned,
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

    no_jumps = "none" if can_jump() else f"none, since that {JUMPS_NEED}"
    return "\n".join(
        [
            f"Sent         {events} events, {totals.resent} of them again; {totals.erasures} erasures",
            f"Histories    {totals.histories} sent again after an erasure",
            f"Clock jumps  {listed(totals.jumps) or no_jumps}",
            f"Kills        {totals.kills.total()}: {listed(totals.kills)}",
            f"Generations  {found.generations}",
            f"Messages     {found.messages}: {found.lost} lost, {found.doubled} doubled, "
            f"{found.returned} returned",
            f"Vectors      {found.vectors}: {found.unreachable} unreachable",
            f"Edges        {found.edges} live, {found.faded} pruned: {found.wrong_edges} wrong",
            f"Dead letters {dead_letters}",
            f"Recalls      {listed(totals.recalls)}",
            f"Longest wait {totals.longest_wait:.1f} s, from Redis to the journal",
        ]
    )


def index_every_memory(settings: Settings) -> None:
    """The story's memories are too small for Chroma, whose flushes are among the things to be killed."""
    check_manifest(settings)
    for agent in AGENTS:
        folder = make_agent_folder(settings.agents_dir, agent)
        with closing(Journal(folder / JOURNAL_FILE)) as journal, journal.write() as db:
            meta.put(db, "vectors_of_all", True)


def main() -> int:
    arguments, began = parse_arguments(), time.monotonic()
    limit_files()
    folder = Path(tempfile.mkdtemp(prefix="resonance-chaos-"))
    print(f"Seed {arguments.seed}, in {folder}", flush=True)
    settings = service_settings(
        folder / "data",
        copy_to=str(folder / "copy"),
        workers=arguments.workers,
        generation_interval=arguments.interval,
        decay_rate=DECAY_RATE,
    )
    index_every_memory(settings)
    with (
        jumping_clock(folder) if arguments.jumps else nullcontext() as clock,
        Deployment(settings) as deployment,
    ):
        chaos = Chaos(deployment, arguments.seed, clock)
        chaos.run(events=arguments.events, rounds=arguments.kills, jumps=arguments.jumps)
        problems, dead_letters = settle(deployment), deployment.status["counters"]["dead"]
    found = audit(settings.agents_dir, chaos.story.surviving, decay_rate=DECAY_RATE)
    print(describe(found, chaos.totals, chaos.story.events, dead_letters))
    if problems := problems + faults(found, chaos.totals, dead_letters, arguments.generations):
        print(f"FAILED: {'; '.join(problems)}\nThe log and data stay in {folder}.")
        print(*found.wrong[:20], sep="\n")
        return 1
    shutil.rmtree(folder)
    print(f"Passed in {time.monotonic() - began:.0f} s")
    return 0


if __name__ == "__main__":
    sys.exit(main())

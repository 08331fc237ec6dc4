import subprocess
import sys
from pathlib import Path


def test_nothing_is_lost_or_doubled_when_each_process_is_killed():
    size = ["--events=240", "--kills=6", "--generations=3", "--interval=0.5", "--workers=1"]
    ended = subprocess.run(
        [sys.executable, "-m", "benchmarks.chaos", *size],
        cwd=Path(__file__).parents[3],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert ended.returncode == 0, ended.stdout
    (kills,) = (line for line in ended.stdout.splitlines() if line.startswith("Kills"))
    for victim in ("worker", "store", "scheduler", "redis", "graph flush", "Chroma flush"):
        assert victim in kills

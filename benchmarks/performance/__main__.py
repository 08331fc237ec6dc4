"""The service's speed and memory, each figure beside its baseline in the same run. Run it alone."""

import argparse
import os
import platform
from pathlib import Path

for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ.setdefault(variable, "1")

from benchmarks.performance import (  # noqa: E402
    copying,
    erasure,
    fairness,
    ingest,
    large,
    lookups,
    many,
    recalls,
    report,
    start_up,
)
from benchmarks.performance.workload import Workload  # noqa: E402

PARTS = {
    part.__name__: part
    for part in (
        ingest.producer,
        ingest.ingest,
        fairness.fairness,
        large.large,
        recalls.recall,
        recalls.million,
        recalls.shared,
        start_up.fresh,
        many.users,
        many.agents,
        lookups.lookups,
        erasure.erasure,
        copying.copy,
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with recall/locomo-* and workload/assistant.jsonl")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--scale", type=float, default=1, help="multiplies every size, for a quick trial")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the memories of recall and million")
    arguments = parser.parse_args()
    workload = Workload(arguments.data, arguments.scale, arguments.keep)
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
    report.heading()
    for name in arguments.only:
        PARTS[name](workload)


if __name__ == "__main__":
    main()

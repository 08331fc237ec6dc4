"""Makes a Python of its own with conda-forge's CPU build of torch, as PyPI's brings gigabytes of CUDA."""

import asyncio
import sys
from pathlib import Path

import rattler

from resonance_worker.downloads import CHANNEL


async def install(prefix: Path) -> None:
    wanted = [f"python {sys.version_info.major}.{sys.version_info.minor}.*", "pip", "pytorch-cpu"]
    records = await rattler.solve([CHANNEL], wanted, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, prefix, execute_link_scripts=False, show_progress=False)


if __name__ == "__main__":
    asyncio.run(install(Path(sys.argv[1]).absolute()))

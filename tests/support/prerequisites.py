"""Installs the programs that the tests need beside Python's packages. `make test` runs it."""

import os
import shutil
import subprocess
import sys

from resonance_worker.copy.litestream import find_litestream
from resonance_worker.settings import load_model_settings
from tests.support.browser import axe_source
from tests.support.copies import find_seaweedfs
from tests.support.node import install_node_tools

DEBIAN_PACKAGES = {"git": "git", "openssl": "openssl", "chromium": "chromium"}
if sys.platform == "linux":
    DEBIAN_PACKAGES |= {"ip": "iproute2", "unshare": "util-linux", "nsenter": "util-linux"}


def missing():
    named = {"chromium"} if os.environ.get("RESONANCE_TEST_BROWSER") else set()
    return sorted(program for program in DEBIAN_PACKAGES.keys() - named if not shutil.which(program))


def install_with_apt(programs):
    quiet = {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}
    subprocess.run(["apt-get", "-qq", "update"], env=quiet)
    packages = {DEBIAN_PACKAGES[program] for program in programs}
    command = ["apt-get", "-qq", "install", "--yes", "--no-install-recommends", *packages]
    subprocess.run(command, env=quiet, stdout=subprocess.DEVNULL)


def main():
    find_litestream(load_model_settings().cache_dir)
    find_seaweedfs()
    install_node_tools()
    axe_source()
    if missing() and os.geteuid() == 0 and shutil.which("apt-get"):
        install_with_apt(missing())
    lacking = missing()
    playwright = [sys.executable, "-m", "playwright", "install", "chromium"]
    if "chromium" in lacking and subprocess.run(playwright).returncode == 0:
        lacking.remove("chromium")
    if lacking:
        print(f"Some tests will fail until these are on PATH: {', '.join(lacking)}.", file=sys.stderr)


if __name__ == "__main__":
    main()

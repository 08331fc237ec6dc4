"""Node and the TypeScript client's tools. `python -m tests.support.node lint` runs one of its npm scripts."""

import os
import subprocess
import sys
from pathlib import Path

from resonance_worker.downloads import fetch_conda_program
from resonance_worker.settings import load_model_settings

CLIENT = Path(__file__).parents[2] / "clients" / "typescript"
# Never the machine's own, which may be too old for the AI SDK or to run TypeScript.
NODE_VERSION = "22.22.3"


def node_environment() -> dict[str, str]:
    cache = load_model_settings().cache_dir
    node = fetch_conda_program("nodejs", "node", cache, use_path=False, version=NODE_VERSION)
    path = os.pathsep.join([str(node.parent), os.environ["PATH"]])
    return {**os.environ, "PATH": path, "PYTHON": sys.executable, "npm_config_update_notifier": "false"}


def install_node_tools() -> None:
    environment, wanted = node_environment(), (CLIENT / "package.json").read_bytes()
    installed = CLIENT / "node_modules" / ".installed-for"
    if not installed.exists() or installed.read_bytes() != wanted:
        command = ["npm", "install", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"]
        subprocess.run(command, cwd=CLIENT, env=environment, check=True)
        installed.write_bytes(wanted)


if __name__ == "__main__":
    install_node_tools()
    sys.exit(subprocess.run(["npm", "run", *sys.argv[1:]], cwd=CLIENT, env=node_environment()).returncode)

"""Agents' folders. A name is arbitrary text, so a folder is named by its hash and says inside whose it is."""

import hashlib
import json
import re
from pathlib import Path

from resonance_worker.journal.files import make_private_folder, write_whole

NAME_FILE = "agent.json"


def folder_name(agent: str) -> str:
    hint = re.sub("[^a-z0-9]+", "-", agent.lower()).strip("-")[:24] or "agent"
    return f"{hint}-{hashlib.sha256(agent.encode(errors='surrogatepass')).hexdigest()[:24]}"


def make_agent_folder(root: Path, agent: str) -> Path:
    folder = root / folder_name(agent)
    if not (folder / NAME_FILE).exists():
        make_private_folder(folder)
        name_folder(folder, agent)
    return folder


def name_folder(folder: Path, agent: str) -> None:
    write_whole(folder / NAME_FILE, json.dumps({"name": agent}))


def agent_folders(root: Path) -> dict[str, Path]:
    found = {}
    for file in root.glob(f"*/{NAME_FILE}"):
        try:
            name = json.loads(file.read_text("utf-8"))["name"]
        except (FileNotFoundError, ValueError):
            continue
        if file.parent.name == folder_name(name):
            found[name] = file.parent
    return dict(sorted(found.items()))

"""Freezes what a release wrote, taught and shipped, in a new folder `release-VERSION` beside this file.

    PYTHONPATH=CHECKOUT python tests/formats/record.py CHECKOUT

Run it once for each release, and never again for one that has a folder. The tests in
tests/acceptance/releases find the new folder by themselves. This file uses only public names, so that it
runs on any release.
"""

import base64
import json
import os
import socket
import subprocess
import sys
import tarfile
import tempfile
import time
import tomllib
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx
from redis import Redis

import resonance
from resonance import Producer, ResonanceMemory

AGENTS = ("garden", "Büro/2")
USERS = ("ana", "bo")
EXCHANGES = [
    ("ana", "My greenhouse is cold", "A heater will help"),
    ("ana", "The greenhouse heater broke", "Check the thermostat"),
    ("ana", "I live in Oslo. I love jazz.", "Noted."),
    ("ana", "I moved to Porto. Remind me to water the tomatoes tomorrow.", "I will."),
    ("ana", "My locker code is walrus", "Noted."),
    ("bo", "Mein Fahrrad steht in Köln 🚲", "The bicycle needs a lock"),
]
QUERIES = ("greenhouse", "heater", "bicycle", "walrus")
COMMAND = (sys.executable, "-m", "resonance_worker")


def event(number, user, said, answer):
    at = f"2025-03-{number + 1:02}T09:30:00Z"
    fields = {"id": f"e{number}", "user": user, "session": f"s{number // 2}", "at": at, "submitted": at}
    return fields | {"metadata": {"number": number}, "user_input": said, "agent_response": answer}


def fill(memory):
    """Something of each kind that a memory stores, an erasure included."""
    memory.configure(generations="manual", exploration_rate=0, decay_rate=0.02, aliases={"bike": "bicycle"})
    for number, exchange in enumerate(EXCHANGES):
        memory.remember(event(number, *exchange))
        memory.increment_generation(exchange[0])
    memory.add_note("The boiler was serviced", user="ana", id="n1", tags=["house"], at="2025-03-01")
    memory.forget("ana", event_id="e4", purge=True)


def holdings(memory):
    """What a memory holds, as JSON. It leaves out rankings and scores, which a release may improve."""
    held = {"parameters": memory.configure()}
    for user in USERS:
        # Notes come first, since recall adds to their points.
        notes = memory.search_notes(user=user, history=True, limit=100)
        found = [memory.recall(query, semantic_results=100, user=user) for query in QUERIES]
        held[user] = {
            "stats": memory.stats(user),
            "notes": {note["id"]: note for note in notes},
            "degraded": [one["degraded"] for one in found],
            "associations": sorted(
                (concept, other, round(strength, 6))
                for one in found
                for concept, links in one["associations"].items()
                for other, strength in links
            ),
            "messages": sorted(
                {
                    tuple(episode[key] for key in ("id", "event_id", "role", "text", "at", "session"))
                    for one in found
                    for episode in one["episodes"]
                }
            ),
        }
    return json.loads(json.dumps(held))


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


@contextmanager
def running(role, env):
    with subprocess.Popen([*COMMAND, role], env=env) as process:
        try:
            yield
        finally:
            process.terminate()


@contextmanager
def service(folder, *, interval):
    """`resonance up` on free ports. Gives the environment in which commands find it."""
    with socket.create_server(("127.0.0.1", 0)) as one, socket.create_server(("127.0.0.1", 0)) as two:
        port, redis_port = one.getsockname()[1], two.getsockname()[1]
    own = {"DATA_DIR": folder, "PORT": port, "REDIS_PORT": redis_port, "WORKERS": 1}
    own["GENERATION_INTERVAL"] = interval
    env = {name: value for name, value in os.environ.items() if not name.startswith("RESONANCE_")}
    env |= {name: value for name, value in os.environ.items() if name == "RESONANCE_CACHE_DIR"}
    env |= {f"RESONANCE_{name}": str(value) for name, value in own.items()}
    url = f"http://127.0.0.1:{port}"

    def ready():
        with suppress(httpx.TransportError):
            return httpx.get(f"{url}/readyz").is_success

    with running("up", env):
        wait_for(ready)
        yield env | {"RESONANCE_URL": url, "RESONANCE_REDIS_URL": f"redis://127.0.0.1:{redis_port}/0"}


def client(agent, env):
    return Producer(agent=agent, url=env["RESONANCE_URL"], redis_url=env["RESONANCE_REDIS_URL"], strict=True)


def pack(archive, root, paths):
    """Nothing of the recording machine may get in: no owner, and no path inside a file."""
    private = [os.fsencode(path) + b"/" for path in (tempfile.gettempdir(), Path.home(), sys.prefix)]
    with tarfile.open(archive, "w:xz") as tar:
        for path in sorted(paths):
            if path.is_file() and "__pycache__" not in path.parts:
                assert not any(text in path.read_bytes() for text in private), path
                info = tarfile.TarInfo(str(path.relative_to(root)))
                info.size, info.mode = path.stat().st_size, 0o600
                with path.open("rb") as file:
                    tar.addfile(info, file)


def record_in_process(folder, target):
    with ResonanceMemory(folder) as memory:
        fill(memory)
    pack(target / "in-process.tar.xz", folder, folder.rglob("*"))
    with ResonanceMemory(folder) as memory:
        return holdings(memory)


def record_service(scratch, target):
    data, copies = scratch / "data", scratch / "copies"
    copies.mkdir()
    with service(data, interval=1) as env:
        for agent in AGENTS:
            with client(agent, env) as memory:
                fill(memory)
                wait_for(lambda: len(memory.search_notes(user="ana", kinds=["summary"])) == 4)
                wait_for(lambda: memory.search_notes(user="bo", kinds=["summary"]))
    pack(target / "service.tar.xz", data, data.glob("shard-*/**/*"))
    with service(data, interval=10**9) as env:
        for command in ("export all.jsonl", "export ana --agent garden --user ana", "backup backup"):
            subprocess.run([*COMMAND, *command.split()], env=env, cwd=copies, check=True)
        pack(target / "copies.tar.xz", copies, copies.rglob("*"))
        (target / "jobs.json").write_text(json.dumps(queued_jobs(env), indent=1) + "\n")
        with ExitStack() as stack:
            return {agent: holdings(stack.enter_context(client(agent, env))) for agent in AGENTS}


def queued_jobs(env):
    """A job of each kind, caught in a Redis database that no store serves."""
    env = env | {"RESONANCE_REDIS_URL": env["RESONANCE_REDIS_URL"].removesuffix("0") + "1"}
    queues = ("resonance-extract", "resonance-apply-0", "resonance-tick-0")
    with Redis.from_url(env["RESONANCE_REDIS_URL"]) as redis, client("queued", env) as memory:
        memory.remember(event(0, "ana", "I love kayaks. My kayak has a leak", "Patch it with epoxy"))
        with running("worker", env), running("scheduler", env | {"RESONANCE_GENERATION_INTERVAL": "1"}):
            wait_for(lambda: all(redis.llen(f"rq:queue:{queue}") for queue in queues[1:]))
        memory.remember(event(1, "ana", "The violin needs a string", "Ask the luthier"))
        assert memory.flush()
        jobs = {}
        for queue in queues:
            [job] = map(bytes.decode, redis.lrange(f"rq:queue:{queue}", 0, -1))
            fields = redis.hgetall(f"rq:job:{job}")
            encoded = {name.decode(): base64.b64encode(value).decode() for name, value in fields.items()}
            jobs[queue] = {"id": job, "fields": encoded}
        return jobs


def record(checkout):
    assert Path(resonance.__file__).is_relative_to(checkout), "Put the release first on PYTHONPATH."
    version = tomllib.loads((checkout / "pyproject.toml").read_text())["project"]["version"]
    target = Path(__file__).resolve().parent / f"release-{version}"
    target.mkdir()
    manual = ("README.md", "producer/README.md", "docs/*.md", "examples/*.py")
    pack(target / "manual.tar.xz", checkout, [path for pattern in manual for path in checkout.glob(pattern)])
    pack(target / "producer.tar.xz", checkout, checkout.glob("producer/**/*.py"))
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)  # `python -m` would otherwise run the code of the working directory.
        held = {"in-process": record_in_process(Path(scratch, "memory"), target)}
        held["service"] = record_service(Path(scratch), target)
    (target / "holdings.json").write_text(json.dumps(held, ensure_ascii=False) + "\n", "utf-8")


if __name__ == "__main__":
    record(Path(sys.argv[1]).resolve())

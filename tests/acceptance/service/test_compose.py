"""No Docker engine is needed: Compose reads the file, and its commands run as local processes."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from producer import Producer
from producer.contract.redis_connection import connect
from resonance_worker.downloads import fetch_conda_program
from resonance_worker.jobs.status import report
from resonance_worker.service.ports import free_ports
from resonance_worker.service.processes import ProcessGroup, stop
from resonance_worker.settings import Settings, load_settings
from tests.support.service import wait_until

ROOT = Path(__file__).parents[3]
KEY = "a-key-for-the-compose-test"


def services(*options, **variables):
    compose = fetch_conda_program("docker-compose", "docker-compose", load_settings().cache_dir)
    command = [compose, "--file", ROOT / "docker-compose.yml", *options, "config", "--format", "json"]
    env = {"PATH": os.environ["PATH"], "RESONANCE_API_KEY": KEY, **variables}
    return json.loads(subprocess.check_output(command, env=env))["services"]


def exported(service):
    return {name: value for name, value in service["environment"].items() if value is not None}


@pytest.fixture(scope="module")
def two_shards():
    return services("--profile", "two-shards", RESONANCE_SHARDS="2")


def test_ports_are_published_on_loopback_only(two_shards):
    published = [port for service in two_shards.values() for port in service.get("ports", ())]
    assert [port["host_ip"] for port in published] == ["127.0.0.1"] * 2


def test_the_profile_has_a_store_for_each_shard_under_its_own_name(two_shards):
    stores = {name: one["environment"] for name, one in two_shards.items() if one["command"][-1] == "store"}
    assert sorted((env["RESONANCE_SHARD"], env["RESONANCE_SHARDS"]) for env in stores.values()) == [
        ("0", "2"),
        ("1", "2"),
    ]
    assert all(env["RESONANCE_ADVERTISE_URL"] == f"http://{name}:7380" for name, env in stores.items())


def test_every_setting_but_addresses_and_folders_reaches_the_store():
    fixed = {
        "data_dir",
        "cache_dir",
        "host",
        "port",
        "url",
        "advertise_url",
        "redis_url",
        "redis_port",
        "shard",
    }
    given = {f"RESONANCE_{name.upper()}": "7" for name in Settings.model_fields.keys() - fixed - {"workers"}}
    roles = services(**given)
    assert given.items() - exported(roles["store"]).items() == set()
    assert exported(roles["worker"])["RESONANCE_EMBEDDER_URL"] == "7"


def test_the_image_is_given_every_file_that_the_package_needs():
    allowed = [line[1:] for line in (ROOT / ".dockerignore").read_text().splitlines() if line.startswith("!")]
    assert [name for name in allowed if not (ROOT / name).exists()] == []


def test_the_services_own_commands_remember_recall_and_pass_their_health_checks(tmp_path, redis_server):
    port, redis_port = free_ports(2)
    url, redis_url = f"http://127.0.0.1:{port}", f"redis://127.0.0.1:{redis_port}/0"
    local = {
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
        "RESONANCE_DATA_DIR": str(tmp_path / "data"),
        "RESONANCE_HOST": "127.0.0.1",
        "RESONANCE_PORT": str(port),
        "RESONANCE_ADVERTISE_URL": url,
        "RESONANCE_REDIS_URL": redis_url,
    }
    roles = services()
    options = [*roles.pop("redis")["command"][1:], "--bind", "127.0.0.1", "--port", str(redis_port)]
    envs = {name: os.environ | exported(role) | local for name, role in roles.items()}
    with (
        ProcessGroup() as group,
        (tmp_path / "log").open("wb") as log,
        connect(redis_url, timeout=5) as redis,
    ):
        group.start([str(redis_server.program), *options, "--dir", str(tmp_path)], output=log)
        processes = [group.start(role["command"], env=envs[name], output=log) for name, role in roles.items()]
        wait_until(lambda: report(redis, load_settings())["problems"] == [])

        with Producer(url=url, api_key=KEY, strict=True, timeout=60) as memory:
            receipt = memory.remember_interaction("Tell me about Shollublip", "Shollublip is an elephant")
            assert memory.recall("elephant", after=receipt)["episodes"][0]["event_id"] == receipt
        for name, role in roles.items():
            kind, *words = (word.replace(":7380", f":{port}") for word in role["healthcheck"]["test"])
            subprocess.run(words, shell=kind == "CMD-SHELL", env=envs[name], check=True)

        stop(processes, grace=30)
        assert [process.returncode for process in processes] == [0, 0, 0]

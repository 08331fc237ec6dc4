"""`resonance up` with a copy on S3 and a Redis of its own, losing its data folder while it works."""

import shutil

import httpx

from producer.contract.wire import enqueue_events
from tests.support import copies
from tests.support.cli import Shell
from tests.support.deployment import Deployment
from tests.support.queues import numbered, said
from tests.support.service import Service, service_settings, wait_until


def test_a_running_service_outlives_its_data_folder(tmp_path, s3_place, redis_url):
    settings = service_settings(tmp_path / "data", redis_url=redis_url, copy_to=s3_place)
    with Deployment(settings) as service:
        shell = Shell(Service(settings).env)
        enqueue_events(service.redis, [said("Zorvane has asthma", user="ann"), *numbered("first")])
        service.drain()
        wait_until(lambda: copies.files_naming("Zorvane", f"{s3_place}/shard-0/agents"), every=0.2)
        shell("forget", "--user", "ann")
        assert copies.files_naming("Zorvane", s3_place) == []
        wait_until(lambda: "up to date" in shell("status").out, every=0.2)
        assert "resonance_copy_lag_seconds" in httpx.get(f"{settings.store_address}/metrics").text
        assert copies.SECRET not in service.log

        for batch in range(10):
            enqueue_events(service.redis, numbered(*(f"{batch}-{number}" for number in range(10))))
        service.drain(to=50)
        service.kill_everything()
        shutil.rmtree(settings.data_dir)
        assert "Restored 1 agent" in shell("restore").out
        service.restart()
        service.drain()
        assert service.call("stats", "default")["events"] == 101
        assert service.call("stats", "default", user="ann")["events"] == 0
        wait_until(lambda: not service.call("recall", "default", query="text")["degraded"], every=0.2)
        shell("verify")

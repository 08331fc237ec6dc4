"""A real service, its Redis included, under a clock that jumps and is corrected."""

import time

import pytest

from benchmarks.chaos.clock import JUMP_SECONDS, can_jump, jumping_clock
from producer import Producer
from resonance_worker.jobs import keys
from resonance_worker.jobs.members import clock_warnings
from tests.support.deployment import Deployment
from tests.support.service import service_settings, wait_until

pytestmark = pytest.mark.skipif(not can_jump(), reason="needs Linux and a C compiler")


def ticks(deployment):
    return deployment.status["counters"].get("ticks", 0)


def test_ticks_purges_and_new_events_go_on_after_the_clock_jumps_either_way(tmp_path):
    settings = service_settings(tmp_path / "data", generation_interval=0.5)
    addresses = {"url": settings.store_address, "redis_url": settings.redis_address}
    with (
        jumping_clock(tmp_path) as clock,
        Deployment(settings) as service,
        Producer("a", timeout=120, strict=True, **addresses) as memory,
    ):
        for jump in (JUMP_SECONDS, -JUMP_SECONDS):
            clock.jump(jump)
            wait_until(
                lambda jump=jump: (int(service.redis.get(keys.SLOT) or 0) / 1e6 - time.time()) / jump > 0.9
            )
            memory.remember_interaction("I live in Oslo", "Noted.")
            clock.wait_until_right()

            memory.forget("default")
            receipt = memory.remember_interaction("I live in Porto", "Noted.")
            found = memory.recall("Where do I live?", after=receipt, role="user")
            assert [episode["text"] for episode in found["episodes"]] == ["I live in Porto"]
            wait_until(lambda: memory.erasures()[0]["purged_at"])
            so_far = ticks(service)
            wait_until(lambda so_far=so_far: ticks(service) > so_far)
        # A correction forward expires the warning in Redis, and the next heartbeat writes it again.
        assert "jumped by 6 hours" in wait_until(lambda: clock_warnings(service.redis))[0]
        assert service.status["dead_letters"] == 0

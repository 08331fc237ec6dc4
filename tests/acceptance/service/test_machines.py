"""Two stores and two workers on four hosts. The test runs this file as a program, in a network of its own."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from producer.contract.errors import UnavailableError
from producer.contract.redis_connection import connect
from producer.contract.wire import enqueue_events
from producer.store_client import StoreClient
from resonance_worker.jobs import keys
from resonance_worker.jobs.members import Members
from resonance_worker.jobs.shards import shard_of
from resonance_worker.jobs.status import report
from resonance_worker.rules.parameters import Lexicon
from resonance_worker.service.processes import ProcessGroup, environment, role_command
from resonance_worker.settings import load_settings
from tests.support.network import HUB, Network
from tests.support.queues import numbered, said
from tests.support.service import wait_until

KEY = "a-key-for-the-machines-test"
PASSWORD = "a-password-for-redis"
REDIS_URL = f"redis://:{PASSWORD}@{HUB}:6379/0"
NEAR, FAR = (next(f"agent-{n}" for n in range(99) if shard_of(f"agent-{n}", 2) == shard) for shard in (0, 1))


@pytest.mark.skipif(sys.platform != "linux", reason="network namespaces are Linux's")
def test_a_partition_delays_only_the_cut_off_shard_and_heals(tmp_path, redis_server, language):
    language.warm(Lexicon())  # The hosts cannot download anything.
    unshare = ["unshare", "--net", *(["--map-root-user"] if os.geteuid() else [])]
    env = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    env["PYTHONPATH"] = str(Path(__file__).parents[3])
    env["PATH"] += ":/usr/sbin:/sbin"
    command = [*unshare, sys.executable, __file__, tmp_path, redis_server.program]
    ended = subprocess.run(command, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert ended.returncode == 0, ended.stdout
    assert PASSWORD not in ended.stdout
    assert KEY not in ended.stdout


class Cluster:
    def __init__(self, group, folder, redis_program):
        network = Network(group)
        options = ["--bind", HUB, "--requirepass", PASSWORD, "--dir", str(folder), "--loglevel", "warning"]
        group.start([redis_program, *options])
        self.redis = connect(REDIS_URL, timeout=5)
        self.store_hosts, self.worker_hosts = (
            [network.host(), network.host()],
            [network.host(), network.host()],
        )
        for shard, host in enumerate(self.store_hosts):
            own = {"data_dir": folder / host.address, "host": host.address, "shard": shard}
            settings = load_settings(redis_url=REDIS_URL, shards=2, api_key=KEY, **own)
            host.start(role_command("store"), environment(settings))
        only_redis = environment(load_settings(redis_url=REDIS_URL, data_dir=folder / "never-made"))
        self.workers = [host.start(role_command("worker"), only_redis) for host in self.worker_hosts]
        self._client = StoreClient(f"http://{self.store_hosts[0].address}:7380", KEY)

    @property
    def status(self):
        return report(self.redis, load_settings())

    def wait_until_whole(self):
        wait_until(lambda: [self.status[name] for name in ("stores", "workers", "backlog")] == [2, 2, 0])

    def events(self, agent, timeout=30):
        """Always asked of the first store."""
        return self._client.call("stats", {"agent": agent}, timeout=timeout)["events"]

    def give_the_second_worker_a_long_job(self):
        (holder,) = (one for one in Members(self.redis).alive() if one.pid == self.workers[1].pid)
        self.workers[0].send_signal(signal.SIGSTOP)
        text = " ".join(f"The walrus number {number} swam to the harbour." for number in range(600))
        enqueue_events(self.redis, [said(text, agent=NEAR)])
        wait_until(lambda: self.redis.exists(keys.held(holder.name)))
        self.workers[0].send_signal(signal.SIGCONT)


def partition_and_heal(cluster, folder):
    cluster.wait_until_whole()
    enqueue_events(cluster.redis, [*numbered("before", agent=NEAR), *numbered("before", agent=FAR)])
    wait_until(lambda: cluster.events(NEAR) == cluster.events(FAR) == 1)

    cluster.give_the_second_worker_a_long_job()
    cut_off = [cluster.worker_hosts[1], cluster.store_hosts[1]]
    for host in cut_off:
        host.cut()
    enqueue_events(cluster.redis, [*numbered("during", agent=NEAR), *numbered("during", agent=FAR)])
    with pytest.raises(UnavailableError):
        cluster.events(FAR, timeout=2)
    wait_until(lambda: cluster.events(NEAR) == 3 and cluster.status["backlog"] == 1)
    wait_until(lambda: "No store is running for shard 1" in " ".join(cluster.status["problems"]))
    assert cluster.status["counters"]["recovered"] == 1

    for host in cut_off:
        host.heal()
    cluster.wait_until_whole()
    assert (cluster.events(NEAR), cluster.events(FAR)) == (3, 2)
    assert [cluster.status["counters"][name] for name in ("stored", "repeat", "dead")] == [5, 0, 0]
    assert not (folder / "never-made").exists()


if __name__ == "__main__":
    with ProcessGroup() as processes:
        partition_and_heal(Cluster(processes, Path(sys.argv[1]), sys.argv[2]), Path(sys.argv[1]))

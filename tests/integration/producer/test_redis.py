"""The producer against real Redis servers: outages, a full one, passwords, TLS and Sentinel."""

import logging
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from urllib.parse import quote

import pytest
from redis import Redis

from producer import Producer
from producer.contract.errors import UnavailableError
from producer.contract.events import accept, interaction
from producer.contract.redis_connection import connect
from producer.contract.times import parse_time
from producer.contract.wire import enqueue_events
from resonance_worker.service.ports import free_ports
from tests.support.queued import queued_events, queued_ids
from tests.support.redis_server import redis_server
from tests.support.service import wait_until

PATIENT = 60
PASSWORD = "hunter2/@#?"
IN_URL = quote(PASSWORD, safe="")


def test_threads_lose_and_double_nothing_and_each_keeps_its_order(redis_url):
    with Producer(redis_url=redis_url) as memory, ThreadPoolExecutor(8) as pool:
        runs = list(pool.map(lambda _: [memory.remember_interaction("a", "b") for _ in range(500)], range(8)))
        assert memory.flush(PATIENT)
    events = queued_events(redis_url)
    submitted = {event["id"]: parse_time(event["submitted"]) for event in events}
    assert len(events) == len(set(submitted.values())) == 4000
    assert all(run == sorted(run, key=submitted.__getitem__) for run in runs)


@pytest.mark.parametrize("spooled", [False, True])
def test_events_wait_for_a_redis_that_starts_late_and_is_killed(tmp_path, spooled):
    [port] = free_ports(1)
    url, receipts = f"redis://127.0.0.1:{port}", []
    with Producer(redis_url=url, spool_dir=tmp_path / "spool" if spooled else None) as memory:
        for _ in range(2):
            receipts += [memory.remember_interaction("a", "b") for _ in range(50)]
            assert not memory.flush(0.1)
            with redis_server(tmp_path, port, "appendonly yes", "appendfsync always"):
                assert memory.flush(PATIENT)
                assert sorted(queued_ids(url)) == sorted(receipts)


def test_nearly_full_redis_is_left_room_to_drain(redis_url, caplog):
    with Redis.from_url(redis_url) as redis, Producer(redis_url=redis_url) as memory:
        redis.set("ballast", b"x" * 20_000_000)
        redis.config_set("maxmemory", 30_000_000)
        receipt = memory.remember_interaction("a", "b")
        wait_until(lambda: "maxmemory" in caplog.text)
        assert queued_ids(redis_url) == []
        redis.delete("ballast")
        assert memory.flush(PATIENT)
    assert queued_ids(redis_url) == [receipt]


def test_full_redis_that_hides_its_figures_loses_nothing_and_quotes_nothing(tmp_path, caplog):
    [port] = free_ports(1)
    url = f"redis://127.0.0.1:{port}"
    config = ("maxmemory 1", "user default on nopass ~* +@all -info")
    with (
        redis_server(tmp_path, port, *config),
        Redis.from_url(url) as redis,
        Producer(redis_url=url) as memory,
    ):
        receipt = memory.remember_interaction("Zorvane", "b")
        wait_until(lambda: "Redis is full" in caplog.text)
        redis.config_set("maxmemory", 0)
        assert memory.flush(PATIENT)
        assert queued_ids(url) == [receipt]
    assert "Zorvane" not in caplog.text


def test_password_works_and_a_wrong_one_is_named_but_not_shown(tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    [port] = free_ports(1)
    url = f"redis://:{IN_URL}@127.0.0.1:{port}/2"
    with redis_server(tmp_path, port, f'requirepass "{PASSWORD}"'), Producer(redis_url=url) as memory:
        receipt = memory.remember_interaction("a", "b")
        assert memory.flush(PATIENT)
        assert queued_ids(url) == [receipt]
        wrong = Producer(redis_url=url.replace(IN_URL, "hunter3"))
        wrong.remember_interaction("a", "b")
        wait_until(lambda: "refused the password" in caplog.text)
        wrong.close(0)
    assert "hunter" not in caplog.text + repr(memory) + repr(vars(memory))


@pytest.fixture
def tls(tmp_path):
    """A certificate for 127.0.0.1, and the lines of redis.conf that use it."""
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -subj /CN=test"
    files = ["-keyout", key, "-out", certificate, "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(["openssl", *request.split(), *files], check=True, capture_output=True)
    config = [f'tls-key-file "{key}"', f'tls-cert-file "{certificate}"', f'tls-ca-cert-file "{certificate}"']
    return certificate, [*config, "port 0", "tls-auth-clients no", "tls-replication yes"]


def test_tls_works_only_with_a_trusted_certificate(tmp_path, tls, caplog):
    (certificate, config), [port] = tls, free_ports(1)
    url = f"rediss://127.0.0.1:{port}?ssl_ca_certs={certificate}"
    with redis_server(tmp_path, port, *config, f"tls-port {port}"), Producer(redis_url=url) as memory:
        untrusting = Producer(redis_url=url.partition("?")[0])
        untrusting.remember_interaction("a", "b")
        wait_until(lambda: "certificate is not trusted" in caplog.text)
        untrusting.close(0)
        receipt = memory.remember_interaction("a", "b")
        assert memory.flush(PATIENT)
        assert queued_ids(url) == [receipt]


def reason(url):
    with connect(url, timeout=10) as redis, pytest.raises(UnavailableError) as raised:
        enqueue_events(redis, [accept(interaction("Zorvane MISCONF", "b"))])
    return str(raised.value)


def test_each_fault_of_a_certificate_is_named_also_through_sentinel(tmp_path, tls):
    (certificate, config), (master, sentinel) = tls, free_ports(2)
    watching = [*config, f"tls-port {sentinel}", f"sentinel monitor main 127.0.0.1 {master} 1"]
    with (
        redis_server(tmp_path, master, *config, f"tls-port {master}"),
        redis_server(tmp_path, sentinel, *watching, sentinel=True),
    ):
        assert "another name" in reason(f"rediss://localhost:{master}?ssl_ca_certs={certificate}")
        assert "another name" in reason(
            f"rediss+sentinel://localhost:{sentinel}/main?ssl_ca_certs={certificate}"
        )
        assert "not trusted" in reason(f"rediss+sentinel://127.0.0.1:{sentinel}/main")


@pytest.mark.parametrize("database", [0, 1])
def test_a_cluster_is_named(tmp_path, database):
    port, bus = free_ports(2)
    with redis_server(tmp_path, port, "cluster-enabled yes", f"cluster-port {bus}"):
        assert "Redis Cluster" in reason(f"redis://127.0.0.1:{port}/{database}")


def test_sentinel_over_tls_finds_the_master(tmp_path, tls):
    (certificate, config), (master, sentinel) = tls, free_ports(2)
    url = f"rediss+sentinel://127.0.0.1:{sentinel}/main?ssl_ca_certs={certificate}"
    watching = [*config, f"tls-port {sentinel}", f"sentinel monitor main 127.0.0.1 {master} 1"]
    with (
        redis_server(tmp_path, master, *config, f"tls-port {master}"),
        redis_server(tmp_path, sentinel, *watching, sentinel=True),
        Producer(redis_url=url) as memory,
    ):
        receipt = memory.remember_interaction("a", "b")
        assert memory.flush(PATIENT)
        assert queued_ids(url) == [receipt]


def test_events_follow_a_sentinel_failover(tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    master, replica, sentinel, absent = free_ports(4)
    secured = [f'requirepass "{PASSWORD}"', f'masterauth "{PASSWORD}"']
    watching = [
        "requirepass hunter4",
        f"sentinel monitor main 127.0.0.1 {master} 1",
        f'sentinel auth-pass main "{PASSWORD}"',
        "sentinel down-after-milliseconds main 1000",
        "sentinel failover-timeout main 3000",
    ]
    url = (
        f"redis+sentinel://:{IN_URL}@127.0.0.1:{absent},127.0.0.1:{sentinel}/main/1?sentinel_password=hunter4"
    )
    with ExitStack() as stack, ExitStack() as first_master:
        first_master.enter_context(redis_server(tmp_path, master, *secured))
        stack.enter_context(redis_server(tmp_path, replica, *secured, f"replicaof 127.0.0.1 {master}"))
        memory = stack.enter_context(Producer(redis_url=url))
        copy = stack.enter_context(Redis("127.0.0.1", replica, db=1, password=PASSWORD))
        wait_until(lambda: copy.info()["master_link_status"] == "up")
        stack.enter_context(redis_server(tmp_path, sentinel, *watching, sentinel=True))
        watcher = stack.enter_context(Redis("127.0.0.1", sentinel, password="hunter4"))
        before = memory.remember_interaction("a", "b")
        assert memory.flush(PATIENT)
        wait_until(lambda: copy.dbsize() and watcher.info()["master0"]["slaves"])
        first_master.close()
        during = memory.remember_interaction("c", "d")
        assert memory.flush(PATIENT)
        assert queued_ids(url) == [before, during]
    assert "hunter" not in caplog.text

import pytest
from fakeredis import FakeRedis, FakeServer
from rq import Queue
from rq.serializers import JSONSerializer

from producer.contract import wire
from producer.contract.errors import InvalidInputError, UnavailableError
from producer.contract.events import accept, interaction
from producer.contract.redis_connection import connect, redact
from tests.support.queued import queued_jobs


def exchanges(*sizes):
    return [accept(interaction("a" * size, "")) for size in sizes]


def test_jobs_are_bounded_by_count_and_by_text():
    redis = FakeRedis()
    events = exchanges(
        *[1] * (wire.JOB_EVENTS + 1), 10 * wire.JOB_TEXT_BYTES, *[wire.JOB_TEXT_BYTES // 2] * 3
    )
    wire.enqueue_events(redis, events)
    batches = [job.args[0]["events"] for job in queued_jobs(redis)]
    assert [len(batch) for batch in batches] == [wire.JOB_EVENTS, 1, 1, 2, 1]
    assert [event for batch in batches for event in batch] == events


def test_job_is_what_rq_itself_would_write():
    ours, theirs = FakeRedis(server=FakeServer()), FakeRedis(server=FakeServer())
    events = [accept(interaction("Zorvane 猫", "Hello"))]
    wire.enqueue_events(ours, events)
    Queue(wire.EXTRACT_QUEUE, connection=theirs, serializer=JSONSerializer).enqueue(
        wire.EXTRACT_JOB,
        {"format": 1, "events": events},
        description="extract 1 events",
        job_timeout=-1,
        result_ttl=0,
    )

    def written(redis):
        [job] = queued_jobs(redis)
        fields = {
            name: bool(value) if name.endswith("_at") else value for name, value in job.to_dict().items()
        }
        keys = {key.replace(job.id.encode(), b"ID") for key in redis.keys()}  # noqa: SIM118
        return {**fields, "data": (job.func_name, job.args, job.kwargs)}, keys

    assert written(ours) == written(theirs)


def test_outage_is_one_kind_of_error():
    server = FakeServer()
    server.connected = False
    with pytest.raises(UnavailableError, match="cannot be reached"):
        wire.enqueue_events(FakeRedis(server=server), exchanges(1))


@pytest.mark.parametrize(
    "url",
    [
        "redis://:hunter2/x@cache:6379/0",
        "redis://:hunter2#x@cache:6379/0",
        "redis://ana:hunter2?x@cache:6379/0",
        "redis://:hunter2@cache:port/0",
        "redis://:hunter2@cache?no_such_option=1",
        "http://:hunter2@cache",
        "hunter2@cache:6379",
        "redis+sentinel://:hunter2@a,b",
        "redis+sentinel://:hunter2/x@a,b/main",
        "redis+sentinel://:hunter2@a,/main",
    ],
)
def test_malformed_url_is_refused_without_showing_its_password(url):
    with pytest.raises(InvalidInputError) as refusal:
        connect(url, timeout=1)
    assert "hunter2" not in str(refusal.value) + redact(url)
    assert refusal.value.__suppress_context__


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("redis://cache:6379/0", "redis://cache:6379/0"),
        ("rediss://ana:p%40ss@cache/0", "rediss://***@cache/0"),
        ("unix:///run/redis.sock?password=pass", "unix:///run/redis.sock"),
        ("redis://cache?password=p@ss", "redis://***"),
        (
            "redis+sentinel://:pass@a:1,b:2/main/0?sentinel_password=pass",
            "redis+sentinel://***@a:1,b:2/main/0",
        ),
    ],
)
def test_redacted_url_keeps_only_the_place(url, shown):
    assert redact(url) == shown


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("redis://host/prod", "must be a number"),
        ("rediss://host:6380/0/1", "must be a number"),
        ("redis+sentinel://host/main/prod", "must be a number"),
        ("redis://host/0?decode_responses=False", "decode_responses"),
        ("unix:///run/redis.sock?decode_responses=1", "decode_responses"),
        ("redis+sentinel://host/main/0?decode_responses=True", "decode_responses"),
    ],
)
def test_a_url_that_redis_py_would_misread_is_refused(url, cause):
    with pytest.raises(InvalidInputError, match=cause):
        connect(url, timeout=1)

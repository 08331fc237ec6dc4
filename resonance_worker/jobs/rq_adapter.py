"""All that the service takes from RQ: its key names, its jobs' fields, and its worker's loop and registry."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from redis import Redis
from rq import Queue, SimpleWorker
from rq.job import Job, JobStatus
from rq.serializers import JSONSerializer
from rq.worker import WorkerStatus
from rq.worker_registration import WORKERS_BY_QUEUE_KEY

from resonance_worker.jobs.transaction import Command, set_fields

QUEUES = Queue.redis_queues_keys
QUEUE_PREFIX = Queue.redis_queue_namespace_prefix
JOB_PREFIX = Job.redis_job_namespace_prefix


def worker_keys(name: str, queue: str) -> list[str]:
    """A worker's hash, the set of all workers, and the set of its queue's."""
    own = SimpleWorker.redis_worker_namespace_prefix + name
    return [own, SimpleWorker.redis_workers_keys, WORKERS_BY_QUEUE_KEY % queue]


def new_job(
    redis: Redis, queue: str, function: str, argument: object, description: str, since: datetime
) -> tuple[str, dict[str, Any]]:
    """Its id and the fields of its hash. RQ's own `description` would quote the argument."""
    job = Job.create(
        function,
        args=(argument,),
        connection=redis,
        serializer=JSONSerializer,
        origin=queue,
        description=description,
    )
    job.created_at, job.enqueued_at = since, datetime.now(UTC)
    fields = job.to_dict() | {"status": JobStatus.QUEUED.value}
    return job.id, {name: value for name, value in fields.items() if value}


def read_job(redis: Redis, fields: Mapping[bytes, bytes]) -> tuple[str | None, Sequence[Any], datetime]:
    """The name of a job's function, its arguments, and when it was created."""
    job = Job(connection=redis, serializer=JSONSerializer)
    job.restore(fields)
    return job.func_name, job.args, job.created_at


class BareWorker(SimpleWorker):
    """RQ's work loop, without what `Heartbeat` and `Claims` do instead and what cannot work here."""

    def __init__(self, redis: Redis, queue: str, name: str, host: str, pid: int) -> None:
        super().__init__([queue], name, connection=redis, serializer=JSONSerializer, prepare_for_work=False)
        self.hostname, self.pid, self.birth_date = host, pid, datetime.now(UTC)

    def registry_entry(self, *, busy: bool) -> list[Command]:
        """What makes this worker show in `rq info`."""
        self.last_heartbeat = datetime.now(UTC)
        state = WorkerStatus.BUSY if busy else WorkerStatus.IDLE
        progress = {"state": state.value, "successful_job_count": self.successful_job_count}
        own, *sets = worker_keys(self.name, self.queues[0].name)
        return [set_fields(own, self.serialize() | progress), *(("SADD", one, own) for one in sets)]

    def _set_connection(self, connection: Redis) -> Redis:
        """RQ would raise the socket timeout to 415 seconds, and a partition would hang us as long."""
        return connection

    def bootstrap(self, *_: Any, **__: Any) -> None:
        """RQ would fail while Redis is away, and start a pub/sub thread that can stall exit for a minute."""

    def _install_signal_handlers(self) -> None:
        """Only the main thread can, and the process has its own."""

    def run_maintenance_tasks(self) -> None:
        """RQ's clean-up takes a lock that a killed worker leaves for 15 minutes, and runs jobs' callbacks."""

    def check_for_suspension(self, burst: bool) -> None:
        pass

    def heartbeat(self, *_: Any, **__: Any) -> None:
        pass

    def teardown(self) -> None:
        pass

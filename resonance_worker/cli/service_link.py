"""A command's way to the service: through a store if one answers, and otherwise through its Redis."""

import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future, wait
from contextlib import closing, suppress
from typing import Any, Literal

from redis import Redis, RedisError

from producer.calls import given
from producer.contract.errors import ResonanceError, UnavailableError
from producer.contract.events import Event
from producer.contract.redis_connection import connect
from producer.store_client import DEFAULT_TIMEOUT, StoreClient
from resonance_worker.cli.output import remark
from resonance_worker.importers.destination import EventStatus, ServiceLoad
from resonance_worker.jobs.dead_letters import DeadLetters
from resonance_worker.jobs.shards import address_of
from resonance_worker.jobs.status import report
from resonance_worker.service.private_redis import own_redis
from resonance_worker.settings import Settings

PROBE_SECONDS = 10
QUICK_SECONDS = 5
ENDLESS_SECONDS = 7 * 24 * 3600
REDIS_SECONDS = 2
STATUS_SECONDS = 3


class ServiceLink:
    queued = True

    def __init__(self, url: str, settings: Settings, health: Mapping[str, Any]) -> None:
        key = settings.api_key
        self._client = StoreClient(url, key.get_secret_value() if key else None)
        self.address = self._client.address
        self.version = health.get("version")
        self.generation_interval = float(health.get("generation_interval", settings.generation_interval))
        self.owns_data_folder = health.get("folder") == settings.folder_id

    def call(self, operation: str, body: dict[str, Any], *, timeout: float | None = None) -> dict[str, Any]:
        """Without a `timeout`, it has the time that the operation declares and the wait that it asks for."""
        if timeout is not None:
            return self._client.call(operation, body, timeout=timeout)
        answer = Future[dict[str, Any]]()

        def ask() -> None:
            try:
                answer.set_result(self._client.call(operation, body, timeout=ENDLESS_SECONDS))
            except Exception as error:
                answer.set_exception(error)

        started = time.monotonic()
        threading.Thread(target=ask, daemon=True).start()
        if not wait([answer], QUICK_SECONDS).done:
            # Loading the table takes longer than most calls do, so only a slow call looks up its deadline.
            from resonance_worker.operations.dispatcher import OPERATIONS

            declared = OPERATIONS[operation].timeout if operation in OPERATIONS else DEFAULT_TIMEOUT
            seconds = declared + body.get("timeout", 0)
            if not wait([answer], started + seconds - time.monotonic()).done:
                raise UnavailableError(f"The store at {self.address} did not answer in {seconds:.3g} s.")
        return answer.result()

    def get(self, path: str, **query: Any) -> dict[str, Any]:
        return self._client.get(f"v1/{path}", given(query))

    def send(self, events: Sequence[Event]) -> Sequence[EventStatus]:
        self.call("events", {"events": events})
        return ()

    def load(self) -> ServiceLoad | None:
        with suppress(ResonanceError):
            status = self.get("status")
            return ServiceLoad(status["workers"], status["backlog"], status["problems"])
        return None

    def agents(self) -> Iterator[str]:
        after = None
        while True:
            page = self.get("agents", after=after)
            if down := page["unreachable_shards"]:
                raise UnavailableError(f"The store of shard {down[0]} is away. Start it, or name an --agent.")
            yield from page["agents"]
            if (after := page["next"]) is None:
                return

    def close(self) -> None:
        self._client.close()


def find_service(settings: Settings, *, quiet: bool = False) -> ServiceLink | None:
    """The service that RESONANCE_URL names, or else the one that runs on the data folder.

    Failing those, the one on this machine's port or on RESONANCE_REDIS_URL serves, unless RESONANCE_DATA_DIR
    asks for another folder.
    """
    named_folder = "data_dir" in settings.model_fields_set
    if settings.url:
        link = _probe(settings.url, settings)
        if named_folder and not link.owns_data_folder and not quiet:
            remark(f"Using the service at RESONANCE_URL, whose data folder is not {settings.data_dir}.")
        return link
    stranger = None
    for link in _answering(settings):
        if link.owns_data_folder:
            return link
        stranger = link if link.address == StoreClient(settings.store_address).address else stranger
    stranger = stranger or _announced(settings)
    if stranger and named_folder and not quiet:
        remark(
            f"The service at {stranger.address} has another data folder. Using {settings.data_dir} itself."
        )
    return None if named_folder else stranger


def _answering(settings: Settings) -> Iterator[ServiceLink]:
    """A store notes its address in its folder. The note outlives a store that is killed."""
    noted = []
    for file in sorted(settings.data_dir.glob("shard-*/address")):
        with suppress(OSError):
            noted.append(file.read_text())
    for url in dict.fromkeys([*noted, settings.store_address]):
        try:
            link = _probe(url, settings)
        except ResonanceError:
            continue
        yield link


def _announced(settings: Settings) -> ServiceLink | None:
    """A machine that runs only workers knows only Redis, where the stores announce themselves."""
    if settings.redis_url is None:
        return None
    with (
        suppress(RedisError, ResonanceError),
        connect(settings.redis_address, timeout=REDIS_SECONDS) as redis,
    ):
        if address := address_of(redis, 0):
            return _probe(address, settings)
    return None


def _probe(url: str, settings: Settings) -> ServiceLink:
    # No key is sent until the other side has shown itself to be a store.
    with closing(StoreClient(url)) as client:
        health = client.get("healthz", timeout=PROBE_SECONDS)
        if "folder" not in health:
            raise UnavailableError(f"What answers at {client.address} is not Resonance. Check RESONANCE_URL.")
    return ServiceLink(url, settings, health)


def service_status(settings: Settings) -> dict[str, Any]:
    if service := find_service(settings):
        with closing(service):
            return {"address": service.address, **service.get("status")}
    with closing(connect(settings.redis_address, timeout=STATUS_SECONDS)) as redis:
        found: dict[str, Any] = {"address": None, **report(redis, settings)}
        if settings.redis_url or _is_ours(redis, settings):
            return found
    nothing = {name: type(value)() for name, value in found.items() if value is not None}
    stopped = f"No service is running on {settings.data_dir}. Start one with `resonance up`."
    return found | nothing | {"shards": settings.shards, "persistent": None, "problems": [stopped]}


def _is_ours(redis: Redis, settings: Settings) -> bool:
    try:
        return redis.config_get("dir").get("dir") == str((settings.data_dir / "redis").resolve())
    except RedisError:
        return False


def dead_letters(settings: Settings, agent: str | None, limit: int) -> dict[str, Any]:
    if service := find_service(settings):
        with closing(service):
            return service.get("dead-letters", agent=agent, limit=limit)
    with own_redis(settings) as redis:
        found = DeadLetters(redis).list(agents=[agent] if agent else None) if redis else []
    return {"dead_letters": found[:limit], "total": len(found)}


def settle_dead_letters(
    settings: Settings, action: Literal["retry", "drop"], ids: Sequence[str], agent: str | None
) -> int:
    """With no ids, all of them. Returns how many."""
    if service := find_service(settings):
        body = ({"ids": list(ids)} if ids else {"all": True}) | ({"agent": agent} if agent else {})
        with closing(service):
            return int(
                service.call(f"dead-letters/{action}", body)["retried" if action == "retry" else "dropped"]
            )
    with own_redis(settings) as redis:
        if redis is None:
            return 0
        act = DeadLetters(redis).retry if action == "retry" else DeadLetters(redis).drop
        return act(ids or None, agents=[agent] if agent else None)

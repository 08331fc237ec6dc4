"""Which store owns an agent, and what stores announce: number, addresses, lexicons, embedder and copies."""

import hashlib
import json
from functools import lru_cache
from typing import NamedTuple

from pydantic import ValidationError
from redis import Redis

from producer.contract.errors import MismatchError
from resonance_worker.jobs import keys
from resonance_worker.jobs.members import Member, Members
from resonance_worker.jobs.settlement import ParkedJobs
from resonance_worker.jobs.transaction import commit, evaluate
from resonance_worker.rules.parameters import Lexicon

_MOVE_ALL = """
redis.call('SREM', KEYS[3], KEYS[1])
for _, lane in ipairs(redis.call('ZRANGE', KEYS[4], 0, -1)) do
    while redis.call('RPOPLPUSH', ARGV[1] .. lane, KEYS[1]) do end
end
redis.call('DEL', KEYS[4])
while redis.call('RPOPLPUSH', KEYS[1], KEYS[2]) do end
"""


@lru_cache(maxsize=4096)
def shard_of(agent: str, shards: int) -> int:
    """Folders are placed by this, so it can never change.

    It is rendezvous hashing: adding a shard moves only the agents that the new one takes.
    """
    name = agent.encode(errors="surrogatepass")
    return max(range(shards), key=lambda shard: hashlib.sha256(b"%d:%s" % (shard, name)).digest())


def address_of(redis: Redis, shard: int) -> str | None:
    """The URL of a shard's store, while its heartbeat lasts."""
    stores = [member for member in Members(redis).alive() if member.role == "store"]
    return next((store.address for store in stores if store.shard == shard), None)


def shard_count(redis: Redis, default: int) -> int:
    """What the stores have announced, or `default` until one has."""
    return int(redis.get(keys.SHARDS) or default)


def set_shard_count(redis: Redis, shards: int) -> None:
    commit(redis, [("SET", keys.SHARDS, shards)])


def agree_on_count(redis: Redis, shards: int) -> None:
    """Announce the number of shards, or refuse one that differs from the service's."""
    if not redis.exists(keys.SHARDS):
        commit(redis, [("SET", keys.SHARDS, shards, "NX")])
    refuse_other_count(redis, shards)


def refuse_other_count(redis: Redis, shards: int) -> None:
    if (announced := shard_count(redis, shards)) != shards:
        raise MismatchError(
            f"RESONANCE_SHARDS is {shards}, but the service on this Redis has {announced}. "
            f"Set it to {announced}, or stop the stores and run `resonance reshard {shards}`."
        )


def take_over(redis: Redis, store: Member) -> None:
    """Succeed the folder's previous store at once. Refuse to split a shard between two folders."""
    members = Members(redis)
    for other in members.silences():
        if other.folder == store.folder:
            members.recover(other)  # We hold the folder's lock, so it cannot be running.
    refuse_rival(redis, store)


def refuse_rival(redis: Redis, store: Member) -> None:
    for other in Members(redis).alive():
        if other.shard == store.shard and other.folder != store.folder:
            raise MismatchError(
                f"Shard {store.shard} is already served from another folder, by process {other.pid} on "
                f"{other.host}. Give this store its own RESONANCE_SHARD, or its own Redis."
            )


def move_orphaned_jobs(redis: Redis, shards: int) -> None:
    """Move the jobs of shards that no longer exist to shard 0, whose store sends each on to its owner."""
    prefix = keys.waiting(keys.APPLY_PREFIX)
    names = [keys.text(name) for name in redis.smembers(keys.QUEUES)]
    for shard in (int(name.removeprefix(prefix)) for name in names if name.startswith(prefix)):
        if shard >= shards:
            queue = keys.apply_queue(shard)
            parking = ParkedJobs(redis, queue)
            for agent in parking.obstacles():
                parking.release_all(agent)
            lists = [keys.waiting(queue), keys.waiting(keys.apply_queue(0))]
            evaluate(redis, _MOVE_ALL, [*lists, keys.QUEUES, keys.lanes(queue)], [keys.lane(queue, "")])


def publish_lexicon(redis: Redis, agent: str, lexicon: Lexicon) -> None:
    """Tell the workers, who have only Redis, what to extract an agent's events with."""
    entry = json.dumps({"fingerprint": lexicon.fingerprint, "lexicon": lexicon.model_dump(mode="json")})
    if redis.hget(keys.LEXICONS, agent) != entry.encode():
        commit(redis, [("HSET", keys.LEXICONS, agent, entry)])


def published_lexicon(redis: Redis, agent: str) -> Lexicon | None:
    entry = redis.hget(keys.LEXICONS, agent)
    return None if entry is None else _parse_lexicon(entry)


@lru_cache(maxsize=64)
def _parse_lexicon(entry: bytes) -> Lexicon:
    stated = json.loads(entry)
    try:
        lexicon = Lexicon(**stated["lexicon"])
    except ValidationError:
        lexicon = None
    # The store would send back whatever we extracted with any other, for ever.
    if lexicon is None or lexicon.fingerprint != stated["fingerprint"]:
        raise MismatchError("The store and a worker are of different releases. Upgrade the older one.")
    return lexicon


class CopyState(NamedTuple):
    """`lag` is the age, in seconds, of the oldest change that a shard's copy lacks."""

    lag: float
    problem: str | None


def publish_copy(redis: Redis, shard: int, state: CopyState | None) -> None:
    if state:
        commit(redis, [("HSET", keys.COPIES, shard, json.dumps(state._asdict()))])
    elif redis.hexists(keys.COPIES, str(shard)):
        commit(redis, [("HDEL", keys.COPIES, shard)])


def published_copies(redis: Redis, shards: int) -> dict[int, CopyState]:
    """What each shard's store said last."""
    entries = enumerate(redis.hmget(keys.COPIES, list(map(str, range(shards)))))
    states = {shard: json.loads(entry) for shard, entry in entries if entry}
    return {shard: CopyState(state["lag"], state["problem"]) for shard, state in states.items()}


def publish_embedder(redis: Redis, shard: int, embedder: str) -> None:
    if redis.hget(keys.EMBEDDERS, str(shard)) != embedder.encode():
        commit(redis, [("HSET", keys.EMBEDDERS, shard, embedder)])


def check_embedder(redis: Redis, shard: int, embedder: str) -> None:
    wanted = keys.text(redis.hget(keys.EMBEDDERS, str(shard)) or embedder)
    if wanted != embedder:
        raise MismatchError(
            f"A worker embeds with {embedder}, but shard {shard} stores vectors of {wanted}. "
            "Give them the same RESONANCE_EMBEDDER."
        )

"""How a store tells workers, who have only Redis, what to extract an agent's events with."""

import json
from functools import lru_cache

from pydantic import ValidationError
from redis import Redis

from producer.contract.errors import MismatchError
from resonance_worker.jobs import keys
from resonance_worker.jobs.transaction import commit
from resonance_worker.rules.parameters import Lexicon


def publish(redis: Redis, agent: str, lexicon: Lexicon) -> None:
    entry = json.dumps({"fingerprint": lexicon.fingerprint, "lexicon": lexicon.model_dump(mode="json")})
    if redis.hget(keys.LEXICONS, agent) != entry.encode():
        commit(redis, [("HSET", keys.LEXICONS, agent, entry)])


def published(redis: Redis, agent: str) -> Lexicon | None:
    entry = redis.hget(keys.LEXICONS, agent)
    return None if entry is None else _parse(entry)


@lru_cache(maxsize=64)
def _parse(entry: bytes) -> Lexicon:
    stated = json.loads(entry)
    try:
        lexicon = Lexicon(**stated["lexicon"])
    except ValidationError:
        lexicon = None
    # The store would send back whatever we extracted with any other, for ever.
    if lexicon is None or lexicon.fingerprint != stated["fingerprint"]:
        raise MismatchError("The store and a worker are of different releases. Upgrade the older one.")
    return lexicon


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

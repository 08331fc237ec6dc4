"""Totals for the whole service, kept in Redis."""

from typing import Literal, get_args

from redis import Redis

from resonance_worker.jobs import keys
from resonance_worker.jobs.transaction import Command

Counter = Literal[
    "extracted",  # events that an extract worker passed on
    "stored",
    "repeat",  # events that the store already had
    "erased",  # events dropped on arrival, because an erasure covers them
    "retried",  # further attempts at events that had failed by themselves
    "dead",  # events that became dead letters
    "dropped",  # dead letters that were dropped or erased
    "recovered",  # jobs taken back from dead workers
    "refused",  # jobs that were unreadable, or not ours
    "ticks",
    "edges_pruned",
    "concepts_pruned",
]


def increase(counter: Counter, amount: int = 1) -> Command:
    return ("HINCRBY", keys.COUNTERS, counter, amount)


def read(redis: Redis) -> dict[str, int]:
    names = get_args(Counter)
    return {
        name: int(value or 0) for name, value in zip(names, redis.hmget(keys.COUNTERS, names), strict=True)
    }

"""Clocks that jumped or ran ahead, noted in Redis for an hour so that the status can tell of them."""

from collections.abc import Iterator, Mapping
from typing import Literal

from redis import Redis

from producer.contract.times import SECOND, SKEW
from resonance_worker.jobs import keys
from resonance_worker.jobs.transaction import Command

Sign = Literal["jump", "sender"]

KEPT_SECONDS = 3600
_SENTENCES: dict[Sign, str] = {
    "jump": "A clock of the service has jumped by {} in the last hour. Check its machines' time service.",
    "sender": "Events were stamped {} ahead in the last hour, and were stored. Check the senders' clocks.",
}


def note(sign: Sign, seconds: float) -> Command:
    return ("SET", keys.skew(sign), abs(seconds), "EX", KEPT_SECONDS)


def noted(redis: Redis) -> Iterator[str]:
    sizes = redis.mget([keys.skew(sign) for sign in _SENTENCES])
    for sentence, seconds in zip(_SENTENCES.values(), sizes, strict=True):
        if seconds is not None:
            yield sentence.format(in_words(float(seconds)))


def differences(leads: Mapping[str, float]) -> Iterator[str]:
    """`leads` has the seconds by which each host's clock is ahead of Redis's."""
    for host, lead in sorted(leads.items()):
        if abs(lead) > SKEW / SECOND:
            side = "ahead of" if lead > 0 else "behind"
            yield f"The clock of {host} is {in_words(lead)} {side} Redis's. Check the time service of both."


def in_words(seconds: float) -> str:
    for unit, size in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if abs(seconds) >= 1.5 * size:
            return f"{abs(seconds) / size:.0f} {unit}"
    return f"{abs(seconds):.0f} seconds"

"""Erasure's last step: the copies of events in Redis."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from typing import TypeVar

from redis import Redis, RedisError, ResponseError

from producer.contract.errors import InvalidInputError, MismatchError, UnavailableError
from producer.contract.events import Event, accept
from producer.contract.redis_connection import explain
from resonance_worker.agent_stores import AgentStores
from resonance_worker.engine.admission import keep_out
from resonance_worker.engine.agents import Agents, folder_name
from resonance_worker.engine.apply import is_erased
from resonance_worker.jobs import keys
from resonance_worker.jobs.dead_letters import DeadLetters
from resonance_worker.jobs.kept import drop_erased_events, erased_jobs, kept_lists
from resonance_worker.jobs.members import Members
from resonance_worker.jobs.status import measure_backlog, moving_lists, read_counters
from resonance_worker.jobs.transaction import commit, set_fields
from resonance_worker.settings import Settings

DRAIN_SECONDS = 5
REWRITE_SECONDS = 120
ROUTINE_SECONDS = 60

_Held = TypeVar("_Held")


def purge_redis(redis: Redis, settings: Settings, agents: Agents) -> int:
    """Drop the dead letters that erasures cover, and rewrite the private Redis's files. Returns how many."""
    try:
        _let_queued_events_pass(redis, settings)
        dropped = drop_erased_letters(redis, agents)
        _drop_erased_from_kept_jobs(redis, agents)
        if settings.redis_url is None:
            rewrite_files(redis)
    except RedisError as error:
        raise UnavailableError(explain(error)) from None
    return dropped


def purge_on_tick(redis: Redis, settings: Settings, agents: Agents, *, purged: bool) -> None:
    """The files are rewritten after any traffic too, so text leaves them even if a crash hid an erasure."""
    drop_erased_letters(redis, agents)
    purged |= _drop_erased_from_kept_jobs(redis, agents) > 0
    if settings.redis_url is not None:
        return
    last = {keys.text(name): float(value) for name, value in redis.hgetall(keys.REWRITTEN).items()}
    now = _totals(redis)
    is_recent = 0 <= now["at"] - last.get("at", 0) < ROUTINE_SECONDS
    routine = now["traffic"] != last.get("traffic", 0) and not is_recent
    if purged or routine or now["erasures"] != last.get("erasures", 0):
        rewrite_files(redis)


def drop_erased_letters(redis: Redis, agents: Agents) -> int:
    letters, dropped = DeadLetters(redis), 0
    if owners := {letter["agent"] for letter in letters.list()}:
        for agent in owners.intersection(agents.names()):
            dropped += letters.drop(_ready_to_drop(agents, agent, partial(letters.ids_where, agents=[agent])))
    return dropped


def _drop_erased_from_kept_jobs(redis: Redis, agents: Agents) -> int:
    """They would go once the copy had them, but it may be out of reach."""
    lists, replaced = list(kept_lists(redis)), 0
    owners = {folder_name(agent): agent for agent in agents.names()} if lists else {}
    for kept in lists:
        if agent := owners.get(kept.folder):
            for job in _ready_to_drop(agents, agent, partial(erased_jobs, redis, kept)):
                drop_erased_events(redis, kept, job)
                replaced += 1
    return replaced


def _ready_to_drop(
    agents: Agents, agent: str, find: Callable[[Callable[[Event], bool]], Sequence[_Held]]
) -> Sequence[_Held]:
    """What `find` picks out as erased, once a restore no longer needs it.

    Until the copy has its tombstones and its spared messages, only Redis could bring those back.
    """
    found: Sequence[_Held] = ()
    # A locked or newer folder keeps its events until a later tick can open it.
    with suppress(UnavailableError, MismatchError), agents.open(agent, sweep=True) as stores:
        found = find(partial(_is_erased, stores))
    if found:
        with suppress(UnavailableError):  # Erased text must leave Redis even if the copy is out of reach.
            agents.confirm_copy(agent)
    return found


def _is_erased(stores: AgentStores, event: Event) -> bool:
    try:
        accepted = accept(event, mask=False, again=True)
    except InvalidInputError:
        return is_erased(stores, _stand_in(event))
    if erased := is_erased(stores, accepted):
        keep_out(stores, accepted)
    return erased


def _stand_in(malformed: Event) -> Event:
    """A valid event with a malformed one's owner and words, older than any erasure."""
    return Event(
        id=str(malformed.get("id")),
        agent=str(malformed.get("agent", "default")),
        user=str(malformed.get("user", "default")),
        session=str(malformed.get("session")),
        at=_LONG_AGO,
        submitted=_LONG_AGO,
        metadata={},
        context=[],
        messages=[{"id": "", "role": "user", "name": None, "content": str(malformed)}],
    )


_LONG_AGO = "1970-01-01T00:00:00Z"


def _let_queued_events_pass(redis: Redis, settings: Settings) -> None:
    """A store drops an erased event when it arrives. One that takes longer is left to the next tick."""
    began, deadline = datetime.now(UTC), time.monotonic() + DRAIN_SECONDS
    members = Members(redis)
    while time.monotonic() < deadline and any(member.role == "store" for member in members.alive()):
        oldest = measure_backlog(redis, moving_lists(settings.shards, members.silences())).oldest
        if oldest is None or oldest > began:
            return
        time.sleep(0.02)


def rewrite_files(redis: Redis) -> None:
    """Replace the append-only file, which holds every event that ever passed, with what is there now."""
    if not redis.info("persistence")["aof_enabled"]:
        return
    totals, deadline = _totals(redis), time.monotonic() + REWRITE_SECONDS
    while not _start_rewrite(redis):  # One that is under way may have begun before the erasure.
        _pause(deadline)
    while (state := redis.info("persistence"))["aof_rewrite_in_progress"] or state["aof_rewrite_scheduled"]:
        _pause(deadline)
    if state["aof_last_bgrewrite_status"] != "ok":
        raise UnavailableError("The private Redis could not rewrite its files. Is its disk full?")
    commit(redis, [set_fields(keys.REWRITTEN, totals)])


def _start_rewrite(redis: Redis) -> bool:
    try:
        redis.bgrewriteaof()
    except ResponseError as error:
        if "in progress" not in str(error):
            raise
        return False
    return True


def _pause(deadline: float) -> None:
    if time.monotonic() > deadline:
        raise UnavailableError(
            f"The private Redis has not rewritten its files in {REWRITE_SECONDS} s. Try again."
        )
    time.sleep(0.02)


def _totals(redis: Redis) -> dict[str, float]:
    total = read_counters(redis)
    return {
        "at": time.time(),
        "erasures": total["erased"] + total["dropped"],
        "traffic": total["stored"] + total["repeat"] + total["refused"],
    }

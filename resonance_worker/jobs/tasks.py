"""The two steps of an event: extraction, on any worker, and applying, on its agent's store."""

import logging
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from datetime import datetime
from functools import lru_cache
from typing import TYPE_CHECKING

from producer.contract import event_traces, times
from producer.contract.errors import InvalidInputError, UnavailableError
from producer.contract.events import Event, accept
from producer.contract.masker import Masker
from producer.contract.wire import EXTRACT_QUEUE
from resonance_worker.jobs import dead_letters, keys, messages, shards, skew
from resonance_worker.jobs.isolation import BlockedError, parking_on_failure
from resonance_worker.jobs.messages import QueuedEvent
from resonance_worker.jobs.settlement import Settlement
from resonance_worker.jobs.shards import shard_count, shard_of
from resonance_worker.language.reader import Language
from resonance_worker.rules.parameters import Lexicon
from resonance_worker.rules.records import Extraction
from resonance_worker.settings import Settings

if TYPE_CHECKING:
    from resonance_worker.agent_stores import AgentStores
    from resonance_worker.engine.agents import Agents

logger = logging.getLogger(__name__)

JOURNAL_WAIT_SECONDS = 0.5
_REDATED_BEYOND = 300 * times.SECOND
"""A sender that is only a little ahead keeps its dates, which hold the order of what was said."""


def extract(
    language: Language,
    settings: Settings,
    agent: str,
    items: Sequence[QueuedEvent],
    since: datetime,
    settlement: Settlement,
) -> None:
    """Read the events with the models, and queue the result for the agent's shard."""
    events = [_dated(_checked(item, settings.masker), settlement) for item in items]
    shard = shard_of(agent, shard_count(settlement.redis, settings.shards))
    shards.check_embedder(settlement.redis, shard, language.embedder_name)
    lexicon = shards.published_lexicon(settlement.redis, agent) or settings.lexicon
    with parking_on_failure("The models cannot be loaded"):
        _load(language, lexicon.spacy_model)
    extracted = list(map(messages.pack, language.extract(events, lexicon, hurried=True)))
    settlement.enqueue(keys.apply_queue(shard), extracted, since=since, lane=settlement.lane)
    settlement.count("extracted", len(extracted))


def _checked(item: QueuedEvent, masker: Masker) -> Event:
    """Anyone who can reach Redis can queue an event, not only our producer."""
    if item.get("id") is None or item.get("submitted") is None:
        raise InvalidInputError("A queued event needs `id` and `submitted`, or a redelivery would double it.")
    # Credentials alone are left to the sender, who may have chosen to keep them.
    return accept(item, mask=masker if masker.is_personal else False, again=True, keep_id=True)


def _dated(event: Event, settlement: Settlement) -> Event:
    """An event that a fast clock dated would outrank what is said after it, until that time came."""
    submitted = times.parse_time(event["submitted"])
    if submitted <= times.steady() + times.SKEW:
        return event
    # If Redis agrees with the sender, it is our own clock that is wrong.
    present = max(times.steady(), settlement.redis.time()[0] * times.SECOND)
    if submitted <= present + times.SKEW:
        return event
    settlement.commands.append(skew.note("sender", (submitted - present) / times.SECOND))
    if event["at"] == event["submitted"] and submitted > present + _REDATED_BEYOND:
        event["at"] = times.format_time(present)
    return event


def load_models(language: Language, settings: Settings) -> None:
    """Load them before any work is taken. An endpoint that fails now may be put right later."""
    try:
        _load(language, settings.spacy_model)
    except UnavailableError:
        if not settings.embedder_url:
            raise


@lru_cache(maxsize=16)
def _load(language: Language, spacy_model: str) -> None:
    language.warm(Lexicon(spacy_model=spacy_model))


def apply(
    agents: "Agents",
    settings: Settings,
    embedder: str,
    agent: str,
    items: Sequence[QueuedEvent],
    since: datetime,
    settlement: Settlement,
) -> None:
    """Store the events in one transaction. Those that were extracted for other settings go round again."""
    # Imported here so that extract workers never load Kuzu or Chroma.
    from resonance_worker.engine.apply import apply as apply_to_stores
    from resonance_worker.engine.finishing import remaining
    from resonance_worker.jobs.finisher import noted

    if (owner := shard_of(agent, settings.shards)) != settings.shard:
        settlement.enqueue(keys.apply_queue(owner), items, since=since)
        return
    extractions = [messages.unpack(item) for item in items]
    with ExitStack() as stack:
        with parking_on_failure("Its folder cannot be opened"):
            stores = stack.enter_context(agents.open(agent, create=True))
        _wait_for_journal(stores)
        lexicon = stores.parameters.lexicon
        current = [one for one in extractions if _is_current(one, lexicon, embedder)]
        with event_traces.step("commit", "INTERNAL", [one.event for one in current]):
            outcomes = apply_to_stores(stores, current) if current else []
        settlement.commands += noted(agent, remaining(stores))
    for status, count in Counter(outcome.status for outcome in outcomes).items():
        settlement.count(status, count)
        if status == "erased":
            logger.info(
                "Dropped %d events of agent %r on arrival, because they were forgotten.", count, agent
            )
    dead_letters.withdraw([extraction.event for extraction in current], settlement)
    if stale := [dict(one.event) for one in extractions if not _is_current(one, lexicon, embedder)]:
        shards.publish_lexicon(settlement.redis, agent, lexicon)
        settlement.enqueue(EXTRACT_QUEUE, stale, since=since, front=True)


def _wait_for_journal(stores: "AgentStores") -> None:
    """One thread writes for every agent of the shard, so it must not queue behind one agent's long purge."""
    if not stores.journal.writing.acquire(timeout=JOURNAL_WAIT_SECONDS):
        raise BlockedError("Its journal is busy with a long erasure, purge or rebuild.")
    stores.journal.writing.release()


def _is_current(extraction: Extraction, lexicon: Lexicon, embedder: str) -> bool:
    return extraction.lexicon == lexicon.fingerprint and extraction.embedder == embedder

"""Operations and remembering with no service, over a data folder or an in-process memory's folder."""

import math
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from itertools import groupby
from pathlib import Path
from sqlite3 import Connection

from producer.contract import tracing
from producer.contract.events import Event
from producer.contract.exchange_ids import repetition_of
from resonance_worker.agent_stores import AgentStores
from resonance_worker.embedded.folder import Folder
from resonance_worker.engine.admission import is_sent_again
from resonance_worker.engine.agents import Agents
from resonance_worker.engine.apply import Outcome, apply
from resonance_worker.engine.manifest import check_manifest, read_manifest
from resonance_worker.journal import events as stored
from resonance_worker.journal import memories
from resonance_worker.journal.database import JOURNAL_FILE
from resonance_worker.journal.tombstones import Tombstones
from resonance_worker.language.reader import Language
from resonance_worker.operations.dispatcher import AgentSource, Dispatcher
from resonance_worker.rules.parameters import Parameters
from resonance_worker.settings import Settings


class LocalDispatcher(Dispatcher[AgentSource]):
    @tracing.stage("remember")
    def remember(self, events: Sequence[Event]) -> list[Outcome]:
        """Extract and store. When this returns, the events are on disk and can be recalled."""
        outcomes = []
        for agent, run in groupby(events, key=lambda event: event["agent"]):
            with self.agents.open(agent, True, self._wait) as stores:
                outcomes += self._remember(stores, list(run))
        return outcomes

    def _remember(self, stores: AgentStores, events: Sequence[Event]) -> list[Outcome]:
        stores.check_embedder(self.language.embedder_name)
        with stores.journal.read() as db:
            foregone = [_foregone(db, event) for event in events]
        fresh = [event for event, outcome in zip(events, foregone, strict=True) if outcome is None]
        outcomes = iter(self._store(stores, fresh) if fresh else ())
        return [outcome or next(outcomes) for outcome in foregone]

    def _store(self, stores: AgentStores, events: Sequence[Event]) -> list[Outcome]:
        with tracing.span("extract"):
            extractions = self.language.extract(events, stores.parameters.lexicon)
        with tracing.span("commit"):
            return apply(stores, extractions)


def _foregone(db: Connection, event: Event) -> Outcome | None:
    """Most of a history is known or erased, and need not be read by the models at every turn."""
    memory, tombstones = memories.find(db, event["user"]), Tombstones(db, event["user"])
    if (name := repetition_of(event)) and not tombstones.ever("repetition", name):
        return None
    if memory and (held := stored.held(db, memory.id, [event["id"]]).get(event["id"])):
        is_plain = held.sent_as is None and not event.keys() & {"replace", "author"}
        return Outcome("repeat") if is_plain else None
    return Outcome("erased") if is_sent_again(tombstones, event) else None


class _Unopened:
    """A memory's folder that is opened when first needed, and made only by a write."""

    def __init__(self, path: Path, settings: Settings, stack: ExitStack) -> None:
        self._path = path.expanduser()
        self._settings = settings
        self._stack = stack
        self._folder: Folder | None = None

    @contextmanager
    def open(self, name: str, create: bool = False, wait: float = 0.0) -> Iterator[AgentStores]:
        defaults, engine = Parameters(), self._settings.graph_engine
        if self._folder is None and (create or (self._path / JOURNAL_FILE).exists()):
            self._folder = Folder(
                self._path, lambda path: AgentStores(path, defaults, engine=engine, wait=wait)
            )
            self._stack.callback(self._folder.close)
        yield (
            self._folder.stores
            if self._folder
            else self._stack.enter_context(closing(AgentStores(None, defaults)))
        )

    def names(self) -> list[str]:
        return ["default"]


class _Checked(Agents):
    """A data folder's agents. The first write leaves a manifest, as a store's start does."""

    @contextmanager
    def open(
        self, name: str, create: bool = False, wait: float = 0.0, *, sweep: bool = False
    ) -> Iterator[AgentStores]:
        if create and read_manifest(self._settings.shard_dir) is None:
            check_manifest(self._settings)
        with super().open(name, create, wait, sweep=sweep) as stores:
            yield stores


@contextmanager
def open_dispatcher(
    settings: Settings, path: Path | None = None, wait: float = 30.0
) -> Iterator[LocalDispatcher]:
    """Waits for a folder that another process holds, and lets go of it at the end."""
    with ExitStack() as stack:
        source: AgentSource
        if path is None:
            source = agents = _Checked(settings)
            agents.start()
            stack.callback(agents.close, math.inf)
        else:
            source = _Unopened(path, settings, stack)
        yield LocalDispatcher(source, Language.from_settings(settings), settings, wait=wait)

"""Operations and remembering with no service, over a data folder or an in-process memory's folder."""

import math
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from itertools import groupby
from pathlib import Path

from producer.contract.events import Event
from resonance_worker.agent_stores import AgentStores
from resonance_worker.embedded.folder import Folder
from resonance_worker.engine.agents import Agents
from resonance_worker.engine.apply import Outcome, apply
from resonance_worker.engine.manifest import check_manifest, read_manifest
from resonance_worker.journal import events as stored
from resonance_worker.journal import memories
from resonance_worker.journal.database import JOURNAL_FILE
from resonance_worker.language.reader import Language
from resonance_worker.operations.dispatcher import AgentSource, Dispatcher
from resonance_worker.rules.parameters import Parameters
from resonance_worker.settings import Settings


class LocalDispatcher(Dispatcher[AgentSource]):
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
            owners = [memories.find(db, event["user"]) for event in events]
            repeats = [
                bool(it and stored.known(db, it.id, [one["id"]]))
                for it, one in zip(owners, events, strict=True)
            ]
        fresh = [event for event, repeat in zip(events, repeats, strict=True) if not repeat]
        outcomes = iter(
            apply(stores, self.language.extract(fresh, stores.parameters.lexicon)) if fresh else ()
        )
        return [Outcome("repeat") if repeat else next(outcomes) for repeat in repeats]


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

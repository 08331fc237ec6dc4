"""A command's way to memories when no service has them: it opens their folders itself."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import groupby
from pathlib import Path
from typing import Any

from producer.contract.errors import ResonanceError
from producer.contract.events import Event
from resonance_worker.copy.copier import ERASING, Copier
from resonance_worker.embedded.local import LocalDispatcher, open_dispatcher
from resonance_worker.engine.folders import CLAIM_FILE, agent_folders
from resonance_worker.importers.destination import EventStatus, ServiceLoad
from resonance_worker.jobs.shards import shard_of
from resonance_worker.service.reshard import check_layout
from resonance_worker.settings import Settings

PATH_AGENT = "default"


class FolderLink:
    queued = False

    def __init__(self, settings: Settings, path: Path | None = None) -> None:
        if path is None:
            check_layout(settings)
        self._settings = settings
        self._path = path
        self._opened = ExitStack()
        self._dispatchers: dict[int, LocalDispatcher] = {}
        self.generation_interval = settings.generation_interval

    def call(self, operation: str, body: dict[str, Any], *, timeout: float | None = None) -> dict[str, Any]:
        result = self._dispatcher(body["agent"]).run(operation, body)
        if operation in ERASING and self._settings.copy_to and not self._path:
            self.close()
            _erase_from_copy(shard_owning(self._settings, body["agent"]), body["agent"])
        return result

    def send(self, events: Sequence[Event]) -> Sequence[EventStatus]:
        groups = groupby(events, lambda event: event["agent"])
        return [
            status for agent, group in groups for status in _remember(self._dispatcher(agent), list(group))
        ]

    def load(self) -> ServiceLoad | None:
        return None

    def agents(self) -> Iterator[str]:
        if self._path:
            return iter([PATH_AGENT])
        return iter(
            sorted(name for shard in shards(self._settings) for name in agent_folders(shard.agents_dir))
        )

    def close(self) -> None:
        self._opened.close()
        self._dispatchers.clear()

    def _dispatcher(self, agent: str) -> LocalDispatcher:
        shard = 0 if self._path else shard_of(agent, self._settings.shards)
        if shard not in self._dispatchers:
            self._dispatchers[shard] = self._opened.enter_context(
                open_dispatcher(shards(self._settings)[shard], self._path)
            )
        return self._dispatchers[shard]


def shards(settings: Settings) -> list[Settings]:
    return [settings.model_copy(update={"shard": shard}) for shard in range(settings.shards)]


def shard_owning(settings: Settings, agent: str) -> Settings:
    return settings.model_copy(update={"shard": shard_of(agent, settings.shards)})


def _erase_from_copy(settings: Settings, agent: str) -> None:
    """With no store to do it. A folder that has never claimed the copy has nothing in it."""
    if (settings.agents_dir / CLAIM_FILE).exists():
        Copier(settings).confirm(agent)


def _remember(dispatcher: LocalDispatcher, events: list[Event]) -> list[EventStatus]:
    """An event that the models fail on does not take its batch along."""
    try:
        return [
            "forgotten" if outcome.status == "erased" else "stored" for outcome in dispatcher.remember(events)
        ]
    except (ResonanceError, OSError):
        raise
    except Exception:
        return (
            ["dead"]
            if len(events) == 1
            else [status for event in events for status in _remember(dispatcher, [event])]
        )

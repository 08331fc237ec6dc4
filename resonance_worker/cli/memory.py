"""The memory that a command works on, wherever it is kept."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from producer.calls import given
from producer.contract.arguments import check_id
from producer.contract.conversation import raw_events
from producer.contract.errors import InvalidInputError, NotFoundError, ResonanceError, UnavailableError
from producer.contract.events import Event, accept, interaction
from producer.memory import BaseMemory
from resonance_worker.cli.service_link import ServiceLink, find_service
from resonance_worker.settings import Settings, load_settings

if TYPE_CHECKING:
    from resonance_worker.cli.folder_link import FolderLink

STORING_SECONDS = 120


def connect(
    settings: Settings, path: Path | None = None, *, quiet: bool = False
) -> "ServiceLink | FolderLink":
    if path is None and (service := find_service(settings, quiet=quiet)):
        return service
    # Imported only now, so that a command that has a service loads no database.
    from resonance_worker.cli.folder_link import FolderLink

    return FolderLink(settings, path and path.expanduser())


class CommandMemory(BaseMemory):
    """Unlike `Producer`, it raises when it fails, and remembering returns once the event can be recalled."""

    def __init__(
        self, settings: Settings, *, agent: str, user: str, path: Path | None = None, hold: bool = True
    ) -> None:
        super().__init__(user=user)
        refuse_both(agent, path)
        self.agent = check_id(agent, "agent")
        self.settings = settings
        self._path = path
        self._lock = threading.RLock()
        link = connect(settings, path)
        self._held = link if hold else None

    def remember(self, event: Any, **fields: Any) -> str:
        """Returns the id of the event, or of the last exchange in a list of messages."""
        mask = self.settings.masker
        raws = raw_events(event, **fields)
        events = [accept(raw, agent=self.agent, user=self._event_user, mask=mask) for raw in raws]
        with self.link() as link:
            if "dead" in link.send(events):
                raise ResonanceError("The models failed on this text, and it was not remembered.")
            if link.queued:
                self._await(events)
        return events[-1]["id"]

    def remember_interaction(self, user_input: str, agent_response: str, **fields: Any) -> str:
        return self.remember(interaction(user_input, agent_response), **fields)

    call = BaseMemory._run

    @contextmanager
    def link(self) -> Iterator["ServiceLink | FolderLink"]:
        with self._lock:
            if self._held:
                yield self._held
            else:
                with closing(connect(self.settings, self._path, quiet=True)) as link:
                    yield link

    def close(self) -> None:
        if self._held:
            self._held.close()

    def _call(
        self, operation: str, arguments: dict[str, Any], *, timeout: float | None = None
    ) -> dict[str, Any]:
        with self.link() as link:
            if link.queued and self.settings.masker.changes(operation):
                arguments = self.settings.masker.arguments(operation, arguments)
            return run(link, self.agent, operation, **arguments)

    def _await(self, events: Sequence[Event]) -> None:
        submitted = {event["id"]: event["submitted"] for event in events}
        user, replacing = events[-1]["user"], "replace" in events[-1]
        pending, dead = self._wait_for_events(user, submitted, STORING_SECONDS, replacing=replacing)
        if dead:
            raise ResonanceError("The event became a dead letter. See `resonance dead-letters list`.")
        if pending:
            raise UnavailableError("The event is queued, but not stored yet. See `resonance status`.")


def each_agent(
    agent: str | None, path: Path | None, *, must_exist: bool = False, user: str | None = None
) -> Iterator[tuple[str, Callable[..., dict[str, Any]]]]:
    """The agent named or else all, each with a function that runs an operation for it.

    With `user`, only those who know that user. With `must_exist`, finding none is an error.
    """
    refuse_both(agent, path)
    require_memory_at(path)
    found = False
    with closing(connect(load_settings(), path)) as link:
        for name in link.agents() if agent is None else [agent]:
            call = partial(run, link, name)
            if user is not None and not any(call("stats", user=user).values()):
                continue
            if (
                agent is None
                or not must_exist
                or call("users", limit=1)["users"]
                or call("parameters")["overrides"]
            ):
                found = True
                yield name, call
    if must_exist and not found:
        raise NotFoundError("There is no such memory. `resonance memories` lists those that exist.")


def refuse_both(agent: str | None, path: Path | None) -> None:
    if path and agent not in (None, "default"):
        raise InvalidInputError("--path names a memory by itself. Leave out --agent.")


def require_memory_at(path: Path | None) -> None:
    if path:
        from resonance_worker.journal.database import JOURNAL_FILE

        if not (path.expanduser() / JOURNAL_FILE).exists():
            raise NotFoundError(f"{path} holds no memory. Name the folder that was given as graph_path.")


def run(link: "ServiceLink | FolderLink", agent: str, operation: str, **arguments: Any) -> dict[str, Any]:
    return link.call(operation, {"agent": agent} | given(arguments))

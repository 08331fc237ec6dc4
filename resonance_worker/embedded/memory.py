"""`ResonanceMemory`: the whole engine in the caller's process."""

import logging
import math
import os
import weakref
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime, tzinfo
from functools import partial
from importlib import import_module
from itertools import islice
from pathlib import Path
from random import Random
from typing import Any

from producer.calls import given
from producer.contract import times
from producer.contract.arguments import UNSET, Unset
from producer.contract.conversation import raw_events
from producer.contract.errors import InvalidInputError
from producer.contract.events import Event, accept, interaction
from producer.contract.masker import MaskFunction, Patterns, PersonalData, masker
from producer.contract.results import Remembered
from producer.contract.text import clean
from producer.memory import BaseMemory
from resonance_worker.agent_stores import AgentStores, ChromaPlace
from resonance_worker.embedded.folder import Folder
from resonance_worker.embedded.local import LocalDispatcher
from resonance_worker.engine import upkeep
from resonance_worker.engine.forget import purge
from resonance_worker.indexes.graph_file import check_engine
from resonance_worker.language.reader import Language
from resonance_worker.operations.parameters import checked
from resonance_worker.rules.parameters import PRESETS, Growth, Parameters, Preset
from resonance_worker.settings import ModelSettings, load_model_settings

logger = logging.getLogger(__name__)

_BATCH = 64
_PURGE_SECONDS = 2.0


class ResonanceMemory(BaseMemory):
    """One agent's memory in one folder, with no Redis and no other process.

    A parameter that is given is saved in the folder. One that is left out keeps its saved value, or else
    its default: `exploration_rate` 0.2, `min_strength` 0.1, `max_strength` 1.0, `decay_rate` 0.01.
    """

    def __init__(
        self,
        graph_path: str | os.PathLike[str] = "./resonance_memory",
        chroma_path: str | os.PathLike[str] | None = None,
        chroma_collection_name: str | None = None,
        exploration_rate: float | None = None,
        min_strength: float | None = None,
        max_strength: float | None = None,
        decay_rate: float | None = None,
        spacy_model: str | None = None,
        debug: bool = False,
        *,
        preset: Preset | None = None,
        growth: Growth | None = None,
        prune_below: float | None = None,
        embedder: str | object | None = None,
        rebuild: bool = False,
        user: str = "default",
        require_user: bool = False,
        mask_credentials: bool | None = None,
        mask_personal_data: PersonalData | None = None,
        mask_patterns: Patterns | None = None,
        mask_function: MaskFunction | None = None,
        seed: int | None = None,
        **parameters: Any,
    ) -> None:
        super().__init__(user=user, require_user=require_user)
        named = {
            "exploration_rate": exploration_rate,
            "min_strength": min_strength,
            "max_strength": max_strength,
            "decay_rate": decay_rate,
            "spacy_model": spacy_model,
            "growth": growth,
            "prune_below": prune_below,
        }
        settings = load_model_settings(mask_credentials=mask_credentials)
        parameters = _checked_parameters(preset, named | parameters)
        self.graph_path = graph_path
        self.chroma_path = chroma_path
        self.chroma_collection_name = chroma_collection_name
        self.debug = debug
        self._mask = masker(
            settings.mask_credentials,
            settings.mask_personal_data if mask_personal_data is None else mask_personal_data,
            settings.mask_patterns if mask_patterns is None else mask_patterns,
            settings.mask_function if mask_function is None else mask_function,
        )
        if debug:
            _show_debug_log()
        self._clock = clock = _Clock()
        self._language = Language.from_settings(settings, embedder)
        self._folder = _open_folder(graph_path, _chroma_place(chroma_path, chroma_collection_name), settings)
        self._dispatcher = LocalDispatcher(
            self._folder, self._language, settings, clock=clock, random=Random(seed), masker=self._mask
        )
        weakref.finalize(self, self._folder.abandon).atexit = False
        try:
            self._prepare(preset, parameters, rebuild=rebuild)
        except BaseException:
            self.close()
            raise

    def _prepare(self, preset: Preset | None, parameters: dict[str, Any], *, rebuild: bool) -> None:
        self._dispatcher.run("configure", {"preset": preset, "parameters": parameters})
        if rebuild:
            self._dispatcher.run("rebuild", {"extract": True})
        elif self._folder.stores.embedder:
            self._folder.stores.check_embedder(self._language.embedder_name, self._language.dimensions)
        self._expect_flush()

    def _expect_flush(self) -> None:
        """Chroma's first import uses a thread pool, which Python refuses once the main thread has ended,
        and that is when a memory that was never closed is flushed. A small memory never needs Chroma."""
        if self._folder.stores.vectors.behind:
            with suppress(Exception):  # The flush reports a Chroma that cannot load.
                import_module("chromadb")

    def remember_interaction(
        self,
        user_input: str,
        agent_response: str,
        *,
        user: str | Unset = UNSET,
        session: str | None = None,
        at: str | datetime | None = None,
        time_zone: str | tzinfo | None = None,
        id: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        context: object = None,
        shared: Sequence[str] | None = None,
        replace: bool | None = None,
    ) -> Remembered:
        """Remember one exchange. It is on disk, and can be recalled, when this returns."""
        exchange = interaction(user_input, agent_response)
        return self.remember(
            exchange,
            user=user,
            session=session,
            at=at,
            time_zone=time_zone,
            id=id,
            metadata=metadata,
            context=context,
            shared=shared,
            replace=replace,
        )

    def remember(
        self,
        event: Mapping[str, Any] | Sequence[Any],
        *,
        user: str | Unset = UNSET,
        session: str | None = None,
        at: str | datetime | None = None,
        time_zone: str | tzinfo | None = None,
        id: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        context: object = None,
        shared: Sequence[str] | None = None,
        replace: bool | None = None,
        tool_results: bool = False,
    ) -> Remembered:
        """Remember an event, or a chat client's list of messages. A repeated id counts as nothing found."""
        raws = raw_events(
            event,
            user=user,
            session=session,
            at=at,
            time_zone=time_zone,
            id=id,
            metadata=metadata,
            context=context,
            shared=shared,
            replace=replace,
            tool_results=tool_results,
        )
        return self._store([[self._accept(raw) for raw in raws]])[0]

    def remember_many(self, events: Iterable[Any]) -> list[Remembered]:
        """Remember events in batches. If one is refused, the error names it and earlier ones are stored."""
        results: list[Remembered] = []
        remaining = iter(events)
        while batch := list(islice(remaining, _BATCH)):
            accepted = []
            try:
                for one in batch:
                    accepted.append([self._accept(raw) for raw in raw_events(one)])
            except InvalidInputError as error:
                raise type(error)(f"Event {len(results) + len(accepted)}: {error}") from None
            finally:
                results += self._store(accepted)
        return results

    def _accept(self, raw: Any) -> Event:
        event = accept(raw, user=self._event_user, mask=self._mask)
        if self._clock.ahead and raw.get("at") is None:
            event["at"] = times.format_time(self._clock())
        return event

    def _store(self, groups: Sequence[Sequence[Event]]) -> list[Remembered]:
        outcomes = iter(self._dispatcher.remember([event for group in groups for event in group]))
        self._expect_flush()
        results: list[Remembered] = []
        for group in groups:
            own = list(islice(outcomes, len(group)))
            concepts, pairs = sum(one.concepts for one in own), sum(one.pairs for one in own)
            logger.debug("Remembered %d concepts and %d associations", concepts, pairs)
            results.append({"concepts_found": concepts, "associations_created": pairs})
        return results

    def extract_concepts(self, text: str) -> list[str]:
        return self._language.concepts(_checked_text(text), self.parameters.lexicon)

    def extract_concept_pairs(self, text: str) -> list[tuple[str, str]]:
        return self._language.pairs(_checked_text(text), self.parameters.lexicon)

    def advance_time(self, days: float) -> None:
        """Move this object's clock ahead, for simulations. Generations are not affected."""
        if isinstance(days, bool) or not isinstance(days, int | float) or not 0 <= days <= 36_500:
            raise InvalidInputError("days must be a number from 0 to 36,500.")
        self._clock.ahead += round(days * times.DAY)

    @property
    def parameters(self) -> Parameters:
        """The parameters in force. Each is also an attribute, such as `memory.decay_rate`."""
        return self._folder.stores.parameters

    def __getattr__(self, name: str) -> Any:
        if name not in Parameters.model_fields:
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        return getattr(self.parameters, name)

    def __setattr__(self, name: str, value: object) -> None:
        if name in Parameters.model_fields:
            self._call("configure", {"parameters": {name: value}})
        else:
            super().__setattr__(name, value)

    def flush(self, timeout: float | None = None) -> bool:
        """Bring Kuzu and Chroma up to date. Nothing depends on it: events are durable once remembered."""
        return upkeep.flush(self._folder.stores, math.inf if timeout is None else timeout)

    def close(self) -> None:
        """Flush, and let another process open the folder once nothing in this one holds it."""
        self._folder.close()

    def _call(
        self, operation: str, arguments: dict[str, Any], *, timeout: float | None = None
    ) -> dict[str, Any]:
        result = self._dispatcher.run(operation, arguments)
        # No scheduler's tick follows here, so the purge does not wait for one.
        if operation == "forget" and not arguments.keys() & {"purge", "dry_run"}:
            purge(self._folder.stores, seconds=_PURGE_SECONDS)
        if operation in ("merge", "rebuild"):
            self._expect_flush()
        return result


class _Clock:
    ahead = 0

    def __call__(self) -> int:
        return times.stamp() + self.ahead


def _checked_text(text: object) -> str:
    if not isinstance(text, str):
        raise InvalidInputError(f"text must be a string, not {type(text).__name__}.")
    return clean(text)


def _checked_parameters(preset: object, parameters: dict[str, Any]) -> dict[str, Any]:
    """Checked before the folder is opened, so that a mistake leaves none behind."""
    if unknown := parameters.keys() - Parameters.model_fields.keys():
        raise TypeError(f"ResonanceMemory got an unexpected keyword argument {min(unknown)!r}")
    if preset not in (None, *PRESETS):
        raise InvalidInputError(f"preset must be one of {', '.join(PRESETS)}.")
    checked(given(parameters))
    return given(parameters)


def _open_folder(path: object, chroma: ChromaPlace | None, settings: ModelSettings) -> Folder:
    check_engine(settings.graph_engine)
    opener = partial(AgentStores, defaults=Parameters(), engine=settings.graph_engine, chroma=chroma)
    return Folder(_path(path, "graph_path"), opener)


def _chroma_place(path: object, collection: object) -> ChromaPlace | None:
    if path is None and collection is None:
        return None
    if not isinstance(collection, str | None):
        raise InvalidInputError("chroma_collection_name must be a string.")
    parent = None if path is None else _path(path, "chroma_path")
    return ChromaPlace(parent, collection or ChromaPlace.collection)


def _path(value: object, what: str) -> Path:
    if not isinstance(value, str | os.PathLike) or value == "":
        raise InvalidInputError(f"{what} must name a folder.")
    path = Path(value).expanduser().resolve()
    if path.exists() and not path.is_dir():
        raise InvalidInputError(f"{what} must name a folder, and {path} is a file.")
    return path


def _show_debug_log() -> None:
    """Counts and ids only: the log never holds what was said."""
    logger = logging.getLogger("resonance_worker")
    logger.setLevel(logging.DEBUG)
    if not logger.hasHandlers():
        logger.addHandler(logging.StreamHandler())

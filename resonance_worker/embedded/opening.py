"""Checking `ResonanceMemory`'s arguments, before any folder is made, and opening the folder."""

import logging
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from producer.contract.errors import InvalidInputError
from resonance_worker.agent_stores import AgentStores, ChromaPlace
from resonance_worker.embedded.folder import Folder
from resonance_worker.indexes.graph_file import check_engine
from resonance_worker.operations.parameters import checked
from resonance_worker.rules.parameters import PRESETS, Parameters
from resonance_worker.settings import ModelSettings


@dataclass(frozen=True)
class Options:
    graph_path: object
    chroma_path: object
    collection: object
    preset: str | None
    parameters: dict[str, Any]

    @property
    def given(self) -> dict[str, Any]:
        return {name: value for name, value in self.parameters.items() if value is not None}


def open_folder(options: Options, settings: ModelSettings) -> Folder:
    if unknown := options.parameters.keys() - Parameters.model_fields.keys():
        raise TypeError(f"ResonanceMemory got an unexpected keyword argument {min(unknown)!r}")
    if options.preset not in (None, *PRESETS):
        raise InvalidInputError(f"preset must be one of {', '.join(PRESETS)}.")
    checked(options.given)
    check_engine(settings.graph_engine)
    chroma = _chroma_place(options)
    return Folder(
        _path(options.graph_path, "graph_path"),
        lambda folder: AgentStores(folder, Parameters(), engine=settings.graph_engine, chroma=chroma),
    )


def _chroma_place(options: Options) -> ChromaPlace | None:
    if options.chroma_path is None and options.collection is None:
        return None
    if not isinstance(options.collection, str | None):
        raise InvalidInputError("chroma_collection_name must be a string.")
    parent = None if options.chroma_path is None else _path(options.chroma_path, "chroma_path")
    return ChromaPlace(parent, options.collection or ChromaPlace.collection)


def _path(value: object, what: str) -> Path:
    if not isinstance(value, str | os.PathLike) or value == "":
        raise InvalidInputError(f"{what} must name a folder.")
    path = Path(value).expanduser().resolve()
    if path.exists() and not path.is_dir():
        raise InvalidInputError(f"{what} must name a folder, and {path} is a file.")
    return path


def show_debug_log() -> None:
    """Counts and ids only: the log never holds what was said."""
    logger = logging.getLogger("resonance_worker")
    logger.setLevel(logging.DEBUG)
    if not logger.hasHandlers():
        logger.addHandler(logging.StreamHandler())

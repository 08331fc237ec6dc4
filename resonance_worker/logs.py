"""Logging for the service's processes, as text or as JSON lines, with no conversation in it."""

import json
import logging
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime
from pathlib import Path
from types import MappingProxyType

from producer.contract.errors import ResonanceError
from resonance_worker.settings import Settings

# At lower levels these log every job or request, with its address or arguments.
_TALKATIVE = ("rq", "httpx", "httpcore", "chromadb", "huggingface_hub", "urllib3", "uvicorn.access")
_labels: ContextVar[Mapping[str, str]] = ContextVar("log_labels", default=MappingProxyType({}))


@contextmanager
def labelled(**labels: str | None) -> Iterator[None]:
    """Each line that is logged meanwhile carries those of the labels that have a value."""
    token = _labels.set({name: value for name, value in labels.items() if value})
    try:
        yield
    finally:
        _labels.reset(token)


class TextFormatter(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        first, newline, rest = super().formatMessage(record).partition("\n")
        return first + "".join(f" {name}={value}" for name, value in _labels.get().items()) + newline + rest


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(),
            "level": record.levelname.lower(),
            "logger": record.name,
            "process": record.process,
            "message": record.getMessage(),
            **_labels.get(),
        }
        if record.exc_info:
            entry["exception"] = self.formatException(record.exc_info)
        return json.dumps(entry)


def configure_logging(settings: Settings) -> None:
    text = TextFormatter("%(asctime)s %(levelname)s [%(process)d] %(name)s: %(message)s")
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter() if settings.log_format == "json" else text)
    logging.basicConfig(level=settings.log_level.upper(), handlers=[handler], force=True)
    for name in _TALKATIVE:
        logging.getLogger(name).setLevel(logging.WARNING)


def describe_safely(error: BaseException) -> str:
    """Safe to log: our own errors never quote a conversation."""
    return str(error) if isinstance(error, ResonanceError) else locate(error)


def locate(error: BaseException) -> str:
    """Its kind and where it was raised, such as "ValueError in embed (onnx.py:41)"."""
    frames = traceback.extract_tb(error.__traceback__)
    place = f" in {frames[-1].name} ({Path(frames[-1].filename).name}:{frames[-1].lineno})" if frames else ""
    return type(error).__name__ + place

"""Handing settings to a child process."""

import json
import os
import sys
from typing import Any

from pydantic import SecretStr

from resonance_worker.settings import PREFIX, Settings


def role_command(role: str) -> list[str]:
    # -P keeps a `producer.py` in the working directory from being imported in place of ours.
    return [sys.executable, "-P", "-m", "resonance_worker.service", role]


def environment(settings: Settings) -> dict[str, str]:
    """This process's environment, changed so that a child reads exactly `settings` from it.

    Secrets go this way because any user of the machine can read a command line.
    """
    values = settings.model_dump(include=settings.model_fields_set | {"data_dir", "cache_dir"})
    ours = {f"{PREFIX}{name.upper()}" for name in Settings.model_fields}
    inherited = {name: value for name, value in os.environ.items() if name.upper() not in ours}
    return inherited | {
        f"{PREFIX}{name.upper()}": _text(value) for name, value in values.items() if value is not None
    }


def _text(value: Any) -> str:
    if isinstance(value, tuple | list | dict):
        return json.dumps(value, default=SecretStr.get_secret_value)
    return value.get_secret_value() if isinstance(value, SecretStr) else str(value)

"""Running the `resonance` command in this process, so that the models load once for all tests."""

import io
import json
import os
import sys
import tempfile
from collections.abc import Mapping
from contextlib import redirect_stderr, redirect_stdout
from typing import Any, NamedTuple
from unittest import mock

from resonance_worker.cli import main
from resonance_worker.service.ports import free_ports

KEPT = ("RESONANCE_CACHE_DIR",)


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self) -> Any:
        return json.loads(self.out)


def environment(env: Mapping[str, object], scratch: str) -> dict[str, str]:
    """Whatever `env` leaves out points at an empty folder and unused ports, never at a developer's own."""
    inherited = {
        name: value for name, value in os.environ.items() if not name.startswith("RESONANCE_") or name in KEPT
    }
    port, redis_port = free_ports(2)
    own = {"RESONANCE_DATA_DIR": scratch, "RESONANCE_PORT": port, "RESONANCE_REDIS_PORT": redis_port}
    chosen = inherited | own | {"NO_COLOR": 1, "COLUMNS": 160} | dict(env)
    return {name: str(value) for name, value in chosen.items() if value is not None}


def run(*args: object, env: Mapping[str, object] | None = None, stdin: bytes | str = b"") -> Result:
    """A variable that `env` sets to None is unset."""
    out, err, status = io.StringIO(), io.StringIO(), 0
    typed = io.TextIOWrapper(io.BytesIO(stdin.encode() if isinstance(stdin, str) else stdin), "utf-8")
    with (
        tempfile.TemporaryDirectory() as scratch,
        mock.patch.dict(os.environ, environment(env or {}, scratch), clear=True),
        mock.patch.multiple(sys, argv=["resonance", *map(str, args)], stdin=typed),
        redirect_stdout(out),
        redirect_stderr(err),
    ):
        try:
            main()
        except SystemExit as exit:
            status = int(exit.code or 0)
    return Result(status, out.getvalue(), err.getvalue())


class Shell:
    """Commands that share an environment. Calling it asserts success; `run` does not."""

    def __init__(self, env: Mapping[str, object]) -> None:
        self.env = dict(env)

    def run(self, *args: object, stdin: bytes | str = b"", **env: object) -> Result:
        return run(*args, env=self.env | env, stdin=stdin)

    def __call__(self, *args: object, stdin: bytes | str = b"", **env: object) -> Result:
        result = self.run(*args, stdin=stdin, **env)
        assert result.status == 0, result
        return result

    def json(self, *args: object, stdin: bytes | str = b"", **env: object) -> Any:
        return self(*args, "--json", stdin=stdin, **env).json


def lines(*records: object) -> str:
    return "".join(json.dumps(record) + "\n" for record in records)


def exchange(said: str, answer: str = "Noted.", **fields: object) -> dict[str, object]:
    return {"user_input": said, "agent_response": answer, **fields}

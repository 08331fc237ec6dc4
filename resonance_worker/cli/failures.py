"""How a failure reaches the person at the terminal: one sentence and an exit status."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from resonance_worker.cli.output import complain

FAILED = 1
TRACEBACK_VARIABLE = "RESONANCE_TRACEBACK"


def describe(error: Exception) -> str:
    from producer.contract.errors import ResonanceError

    if isinstance(error, ResonanceError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    if getattr(error, "sqlite_errorname", "") == "SQLITE_FULL":
        return "The disk is full. Make room. An import also needs some in TMPDIR, about the size of its text."
    # The message of an unforeseen error may quote a conversation or a secret, so it is shown only on request.
    return f"Unexpected {type(error).__name__}. Set {TRACEBACK_VARIABLE}=1 and run it again to see where."


@contextmanager
def reporting_failures() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if os.environ.get(TRACEBACK_VARIABLE):
            raise
        complain(f"Error: {describe(error)}")
        sys.exit(FAILED)

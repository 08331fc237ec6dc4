"""`python -m resonance_worker.service ROLE`, for the children of `resonance up` and for containers."""

import argparse
import os
import sys

from redis import RedisError

from producer.contract.errors import ResonanceError, UnavailableError
from producer.contract.redis_connection import connect, explain
from resonance_worker.jobs.members import Members
from resonance_worker.service import roles
from resonance_worker.settings import Settings, load_settings


def _run_up(settings: Settings) -> None:
    from resonance_worker.service.supervisor import run_up

    run_up(settings)


def _fetch_models(settings: Settings) -> None:
    from resonance_worker.language.reader import Language

    Language.from_settings(settings).warm(settings.lexicon)


def _check_health(settings: Settings) -> None:
    """A container's health check: is a process on this host sending heartbeats?"""
    try:
        beating = Members(connect(settings.redis_address, timeout=2)).local_pids()
    except RedisError as error:
        raise UnavailableError(explain(error)) from None
    if not beating:
        raise UnavailableError("No process on this host is sending heartbeats.")


ROLES = {
    "worker": roles.run_worker,
    "store": roles.run_store,
    "scheduler": roles.run_scheduler,
    "up": _run_up,
    "models": _fetch_models,
    "health": _check_health,
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m resonance_worker.service")
    parser.add_argument("role", choices=ROLES)
    try:
        ROLES[parser.parse_args().role](load_settings())
    except ResonanceError as error:
        print(f"Error: {error}", file=sys.stderr)
        return os.EX_CONFIG
    return 0


if __name__ == "__main__":
    sys.exit(main())

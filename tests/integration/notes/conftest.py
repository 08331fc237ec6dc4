import itertools

import pytest

from resonance import MemoryManager, ResonanceMemory

_users = itertools.count()


@pytest.fixture(scope="package")
def shared(tmp_path_factory):
    """One memory for the tests that keep to a user of their own and leave the clock alone."""
    with ResonanceMemory(tmp_path_factory.mktemp("notes"), exploration_rate=0) as opened:
        yield opened


@pytest.fixture
def user():
    return f"user-{next(_users)}"


@pytest.fixture
def manager(shared):
    return MemoryManager(shared)


@pytest.fixture
def say(shared, user):
    return lambda text, **fields: shared.remember_interaction(text, "Noted.", user=user, **fields)

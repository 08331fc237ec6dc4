"""A short conversation with an address in it, and the ways to erase that."""

import pytest

from producer.contract.conversation import raw_events
from producer.contract.events import accept


def exchange(asked, answered):
    return [{"role": "user", "content": asked}, {"role": "assistant", "content": answered}]


ADDRESS = exchange("I live at 12 Zorvane Street", "Noted.")
HISTORY = exchange("Is Porto rainy?", "Often.") + ADDRESS
PLEASE = exchange("Please forget my address", "Done.")
SCOPE = {"user": "ana", "session": "s1"}

_SELECTORS = {
    "user": {},
    "session": {"session": "s1"},
    "event": {"event_id": raw_events(ADDRESS, **SCOPE)[0]["id"]},
    "concept": {"concept": "Zorvane"},
}
each_selector = pytest.mark.parametrize("selector", _SELECTORS.values(), ids=_SELECTORS)


def sent(history):
    return [accept(raw) for raw in raw_events(history, **SCOPE)]

"""A producer's events on their way out: checked, masked if need be, and left to this process's sender."""

import os
import weakref
from collections.abc import Mapping
from typing import Any

import orjson

from producer.contract import event_traces
from producer.contract.conversation import KnownExchanges, raw_events
from producer.contract.errors import InvalidInputError, LimitError
from producer.contract.events import accept
from producer.contract.masker import Masker
from producer.delivery.process_exit import ends_by_termination
from producer.delivery.replacements import Replacements
from producer.delivery.sender import BackgroundSender
from producer.options import SenderOptions


class Outbox:
    """Submitting never raises. An event that is refused is counted and logged, and has no receipt."""

    def __init__(self, options: SenderOptions, user: str | None, masker: Masker) -> None:
        self.replacements = Replacements()
        self.masker = masker
        self._options, self._user = options, user
        # Credentials alone wait for the sender's thread. Personal data cannot: a receipt may derive from it.
        self._mask = masker if masker.is_personal else False
        self._known = KnownExchanges()
        self._closed = False
        self._senders: dict[int, BackgroundSender] = {}
        self.sender.adopt_spool()

    @property
    def sender(self) -> BackgroundSender:
        """This process's sender. A forked child starts afresh, and leaves the parent its own events."""
        pid = os.getpid()
        return self._senders.get(pid) or self._senders.setdefault(pid, self._new_sender())

    def submit(self, raw: object, timeout: float = 0.0) -> str | None:
        try:
            event = accept(raw, agent=self._options.agent, user=self._user, mask=self._mask)
            # orjson's result keeps the spare room of its work buffer, which the bound would not see.
            line = bytes(memoryview(orjson.dumps(event)))
            event_traces.begin(event)
            if not self.sender.submit(line, timeout):
                return None
            self.replacements.note(event)
            return event["id"]
        except Exception as error:
            self.refuse(error)
            return None

    def submit_all(self, given: object, timeout: float, **fields: object) -> str | None:
        try:
            raws = raw_events(given, **fields)
            if isinstance(given, list | tuple) or (isinstance(given, Mapping) and "history" in given):
                return self._submit_exchanges(raws, timeout)
            return self.submit(raws[0], timeout)
        except Exception as error:
            self.refuse(error)
            return None

    def hand_over(self) -> None:
        if ends_by_termination():
            self.sender.hand_over()

    def refuse(self, error: Exception) -> None:
        # Only our own errors are known not to quote the event.
        is_ours = isinstance(error, InvalidInputError)
        detail = str(error) if is_ours else f"Reading it raised {type(error).__name__}."
        self.sender.counts.lose("over_limit" if isinstance(error, LimitError) else "invalid", detail)

    def close(self, timeout: float) -> None:
        self.sender.close(timeout)
        self._closed = True

    def _submit_exchanges(self, raws: list[Any], timeout: float) -> str | None:
        """The last exchange is always sent. An earlier one is sent unless this producer has sent it."""
        for raw in [*(raw for raw in raws[:-1] if raw not in self._known), raws[-1]]:
            if receipt := self.submit(raw, timeout):
                self._known.add(raw)
        return receipt

    def _new_sender(self) -> BackgroundSender:
        owner = weakref.ref(self)
        sender = BackgroundSender(self._options.batch_sender(), in_use=lambda: owner() is not None)
        if self._closed:
            sender.buffer.close()
        return sender

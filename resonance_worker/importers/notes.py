"""Putting back the note records of our own export."""

from collections.abc import Callable, Iterable
from itertools import groupby, islice
from typing import Any

from producer.contract.errors import InvalidInputError
from resonance_worker.importers.report import Report
from resonance_worker.importers.staging import Owner, Staged

KNOWN_NOTES = "notes that are already remembered"
RECORDS_PER_CALL = 200


class NoteRestorer:
    """`call` is one memory's `notes/restore`. Besides notes, records hold the tags and points of messages."""

    def __init__(self, call: Callable[..., dict[str, Any]], report: Report, owner: Owner) -> None:
        self._call = call
        self._report = report
        self._owner = owner

    def restore(self, entries: Iterable[Staged], *, dry_run: bool) -> None:
        for are_notes, run in groupby(entries, lambda entry: entry.data["note"].get("type") == "note"):
            while page := list(islice(run, RECORDS_PER_CALL)):
                restored, failed = (len(page), 0) if dry_run else self._restore(page)
                if are_notes:
                    self._report.took(self._owner, notes=restored)
                    self._report.skip(KNOWN_NOTES, len(page) - restored - failed)

    def _restore(self, page: list[Staged]) -> tuple[int, int]:
        """How many were restored, and how many refused. A refused page is halved until the fault is found."""
        try:
            return self._call(records=[entry.data["note"] for entry in page])["restored"], 0
        except InvalidInputError as error:
            if len(page) == 1:
                self._report.problem(page[0].file, page[0].place, str(error))
                return 0, 1
        first, second = self._restore(page[: len(page) // 2]), self._restore(page[len(page) // 2 :])
        return first[0] + second[0], first[1] + second[1]

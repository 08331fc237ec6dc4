"""The second half of an import: work out what is new, and send it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import groupby, islice
from typing import Any, cast

from producer.contract.errors import InvalidInputError
from producer.contract.events import Event, text_size
from producer.contract.times import SECOND, format_time, now
from resonance_worker.importers.destination import Destination, EventStatus, Pacer
from resonance_worker.importers.report import ImportReport
from resonance_worker.importers.staging import Owner, Staged, Staging

KNOWN_EVENTS = "events that are already remembered"
FORGOTTEN = "events that were forgotten after they were submitted"

IDS_PER_CALL = 500
# A batch is about half a second of a worker's time, which goes with the length of the text.
BATCH_BYTES = 8 << 10
BYTES_PER_EVENT = 150

KNOWN_NOTES = "notes that are already remembered"
RECORDS_PER_CALL = 200


@dataclass(frozen=True)
class DeliveryOptions:
    dry_run: bool = False
    wait: bool = False
    age: bool = True
    patience: float = 300


class GenerationCounter:
    """Gives a history the generations that it would have had if it had been lived.

    As with the scheduler, each interval that has events is one. Times must come in order. Undated and
    future ones fall in the present interval.
    """

    def __init__(self, interval: int, now: int, first: int = 0) -> None:
        self._interval = interval
        self._now = now
        self._slot: int | None = None
        self._generation = first

    def generation_at(self, at: int) -> int:
        slot = self._slot_of(at)
        if self._slot is not None and slot != self._slot:
            self._generation += 1
        self._slot = slot
        return self._generation

    def advances(self, times: Iterable[int]) -> int:
        """How many generations pass between the first of these times and the last."""
        return max(0, sum(1 for _ in groupby(times, self._slot_of)) - 1)

    def _slot_of(self, at: int) -> int:
        return min(at, self._now) // self._interval


class Delivery:
    """`progress` is told of each staged event as it is dealt with, and `warn` of what holds it up."""

    def __init__(
        self,
        staging: Staging,
        destination: Destination,
        report: ImportReport,
        delivery_options: DeliveryOptions,
        *,
        progress: Callable[[int], None],
        warn: Callable[[str], None],
    ) -> None:
        self._staging = staging
        self._destination = destination
        self._report = report
        self._options = delivery_options
        self._progress = progress
        self._warn = warn
        self._now = now()
        self._parameters: dict[str, dict[str, Any]] = {}
        self._merged: set[Owner] = set()

    def run(self) -> None:
        """Parameters go first, because they shape extraction. Generations go last, over all the events."""
        self._each("parameters", self._configure)
        for owner in self._staging.owners("note"):
            restorer = NoteRestorer(partial(self._call, "notes/restore", owner), self._report, owner)
            restorer.restore(self._staging.entries("note", owner), dry_run=self._options.dry_run)
        self._each("fact", self._add_fact)
        self._send(event for owner in self._staging.owners("event") for event in self._new_events(owner))
        self._each("generation", self._advance)
        self._send(event for owner in self._staging.owners("document") for event in self._documents(owner))

    def _each(self, kind: str, action: Callable[[Staged], None]) -> None:
        for owner in self._staging.owners(kind):
            for entry in self._staging.entries(kind, owner):
                try:
                    action(entry)
                except InvalidInputError as error:
                    self._report.problem(entry.file, entry.place, str(error))

    def _call(self, operation: str, owner: Owner, **arguments: Any) -> dict[str, Any]:
        whose = {"agent": owner.agent, "user": owner.user} if owner.user else {"agent": owner.agent}
        return self._destination.call(operation, whose | arguments)

    def _configure(self, entry: Staged) -> None:
        wanted, owner = entry.data["parameters"], entry.owner
        held = self._call("parameters", owner)["parameters"]
        if not self._call("users", owner, limit=1)["users"]:
            if wanted and not self._options.dry_run:
                self._call("configure", owner, parameters=wanted)
        elif any(held.get(name) != value for name, value in wanted.items()):
            self._report.notice(
                f"Agent {owner.agent} is in use, so it keeps its parameters, and not the export's."
            )

    def _add_fact(self, entry: Staged) -> None:
        if self._options.dry_run or self._call("notes/add", entry.owner, **entry.data)["created"]:
            self._report.took(entry.owner, notes=1)
        else:
            self._report.skip(KNOWN_NOTES)

    def _advance(self, entry: Staged) -> None:
        if not self._options.dry_run and entry.owner not in self._merged:
            self._call("advance", entry.owner, to=entry.data["generation"])
            if "time_zone" in entry.data:
                self._call("time-zone/set", entry.owner, time_zone=entry.data["time_zone"])

    def _new_events(self, owner: Owner) -> Iterator[Event]:
        ageing = self._plan(owner)
        for entry in self._staging.entries("event", owner):
            event = cast(Event, entry.data)
            if owner in self._merged:
                event.pop("generation", None)
            elif ageing:
                event.setdefault("generation", ageing.generation_at(entry.at))
            if entry.known and "replace" not in event:
                self._report.skip(KNOWN_EVENTS)
                self._progress(1)
            else:
                yield event

    def _documents(self, owner: Owner) -> Iterator[Event]:
        self._mark_known(owner, "document")
        return (cast(Event, entry.data) for entry in self._staging.entries("document", owner))

    def _plan(self, owner: Owner) -> GenerationCounter | None:
        """Only a memory that holds nothing but this history, or the start of it, is aged by it."""
        stats = self._call("stats", owner)
        is_export = next(self._staging.entries("generation", owner), None) is not None
        if stats["events"] and self._mark_known(owner) < stats["events"]:
            if is_export:
                self._merged.add(owner)
                self._report.notice(
                    "A memory that holds other events keeps its generation, and counts the export's as new."
                )
            return None
        has_own = is_export or "generation" in next(self._staging.entries("event", owner)).data
        if has_own or not self._options.age or self._generations_of(owner.agent) != "interval":
            return None
        interval = round(self._destination.generation_interval * SECOND)
        advances = GenerationCounter(interval, self._now).advances
        lived = advances(self._staging.times("event", owner, known=True))
        ahead = advances(self._staging.times("event", owner)) - lived
        self._report.generations = max(self._report.generations, ahead)
        return (
            GenerationCounter(interval, self._now, max(0, stats["generation"] - lived))
            if lived or ahead
            else None
        )

    def _generations_of(self, agent: str) -> object:
        if agent not in self._parameters:
            self._parameters = {agent: self._call("parameters", Owner(agent, ""))["parameters"]}
        return self._parameters[agent]["generations"]

    def _mark_known(self, owner: Owner, kind: str = "event") -> int:
        count, after = 0, ""
        while ids := self._staging.keys(kind, owner, after=after, limit=IDS_PER_CALL):
            answer = self._call("pending", owner, ids=ids, since=format_time(now()))
            known = set(ids).difference(answer["pending"], answer.get("dead", ()))
            self._staging.mark_known(kind, owner, sorted(known))
            count, after = count + len(known), ids[-1]
        return count

    def _send(self, events: Iterable[Event]) -> None:
        if self._options.dry_run:
            for event in events:
                self._settled(event, "stored")
        elif self._destination.queued:
            self._queue(events)
        else:
            for batch in _batches(events, 4 * BATCH_BYTES):
                for event, status in zip(batch, self._destination.send(batch), strict=True):
                    self._settled(event, status)

    def _queue(self, events: Iterable[Event]) -> None:
        pacer = Pacer(self._destination, self._settled, patience=self._options.patience, warn=self._warn)
        for batch in _batches(events, BATCH_BYTES):
            pacer.send(batch)
        if self._options.wait or next(self._staging.owners("generation"), None):
            pacer.drain()
        for event in pacer.outstanding:
            self._settled(event, "stored")

    def _settled(self, event: Event, status: EventStatus) -> None:
        owner = Owner(event["agent"], event["user"])
        self._progress(1)
        document = self._staging.find("document", owner, event["id"]) if "title" in event else None
        if status == "stored" and document:
            self._report.took_document(owner, event["id"], event["title"], replaced=bool(document.known))
        elif status == "stored":
            self._report.took(owner, events=1, messages=len(event["messages"]))
        elif status == "forgotten":
            self._report.skip(FORGOTTEN)
        elif entry := document or self._staging.find("event", owner, event["id"]):
            advice = " See `resonance dead-letters list`." if self._destination.queued else ""
            self._report.problem(entry.file, entry.place, f"The models failed on this event.{advice}")


def _batches(events: Iterable[Event], size: int) -> Iterator[list[Event]]:
    batch: list[Event] = []
    filled = 0
    for event in events:
        batch.append(event)
        filled += BYTES_PER_EVENT + text_size(event)
        if filled >= size:
            yield batch
            batch, filled = [], 0
    if batch:
        yield batch


class NoteRestorer:
    """`call` is one memory's `notes/restore`. Besides notes, records hold the tags and points of messages."""

    def __init__(self, call: Callable[..., dict[str, Any]], report: ImportReport, owner: Owner) -> None:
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

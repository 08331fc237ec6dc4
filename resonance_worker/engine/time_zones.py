"""Reading an event in its user's default zone, which the workers that extract it cannot see."""

from dataclasses import replace

from producer.contract.times import parse_time
from producer.contract.zones import zone_named
from resonance_worker.language.dates import periods
from resonance_worker.language.findings.reminders import due_in_zone
from resonance_worker.rules.records import Extraction


def with_default_zone(extraction: Extraction, default: str | None) -> Extraction:
    """The event keeps the zone for good, so that a user who moves does not move what they said before."""
    # An exported event, which lists its pairs, comes with its notes. Another due time would double them.
    if default is None or extraction.event.keys() & {"time_zone", "pairs"}:
        return extraction
    event = extraction.event.copy()
    event["time_zone"] = default
    return with_dates_reread(replace(extraction, event=event))


def with_dates_reread(extraction: Extraction) -> Extraction:
    """After the event's time or zone has changed, on which "tomorrow" depends."""
    event = extraction.event
    at, zone = parse_time(event["at"]), zone_named(event.get("time_zone"))
    readings = [
        replace(reading, periods=periods(message["content"], at, zone)) if reading.periods else reading
        for message, reading in zip(event["messages"], extraction.readings, strict=True)
    ]
    findings = [due_in_zone(finding, at, zone) for finding in extraction.findings]
    return replace(extraction, readings=readings, findings=findings)

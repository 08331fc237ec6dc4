"""Operations on a user's default time zone."""

from pydantic import Field
from typing_extensions import TypedDict

from resonance_worker.journal import memories
from resonance_worker.journal.tombstones import Tombstones
from resonance_worker.operations.base import Access, Call, Operation, Time, UserRequest, Zone


class TimeZones(TypedDict):
    """`time_zone` is the user's default. `in_force` is the zone of a query that states none."""

    time_zone: str | None
    in_force: str


def time_zones(call: Call, request: UserRequest) -> TimeZones:
    with call.stores.journal.read() as db:
        if (memory := memories.find(db, request.user)) is None:
            return {"time_zone": None, "in_force": "UTC"}
        return {"time_zone": memory.time_zone, "in_force": memories.zone_in_force(db, memory) or "UTC"}


class SetZoneRequest(UserRequest):
    time_zone: Zone | None = Field(description="An IANA name or an offset. A null removes the default.")
    submitted: Time | None = Field(None, description="It is dropped if the user was erased since.")


def set_zone(call: Call, request: SetZoneRequest) -> TimeZones:
    with call.stores.journal.write() as db:
        overtaken = request.submitted is not None and Tombstones(db, request.user).covers(request.submitted)
        find = memories.ensure if request.time_zone else memories.find
        if not overtaken and (memory := find(db, request.user)):
            memories.set_zone(db, memory.id, request.time_zone)
    return time_zones(call, request)


OPERATIONS = [
    Operation(
        "time-zone", "Read a user's default time zone", UserRequest, TimeZones, time_zones, access=Access.READ
    ),
    Operation(
        "time-zone/set",
        "Set a user's default time zone",
        SetZoneRequest,
        TimeZones,
        set_zone,
        access=Access.BOTH,
    ),
]

"""Which writes came before an erasure, when the clocks that dated them may have been wrong."""

from typing import NamedTuple

from producer.contract.times import SECOND, SKEW

_SAME_FAULT = 3600 * SECOND
"""Stamps from the future that lie further apart than this are taken to be from different jumps."""


class Moment(NamedTuple):
    """A store's clock and its machine's uptime. `boot` tells the machine's starts apart, or is 0."""

    time: int
    boot: int
    uptime: int


def precedes(submitted: int, until: int, written: Moment | None, present: Moment) -> bool:
    """Whether a write came before the erasure that was stamped `until`, and carried out at `written`."""
    if submitted > until:
        return False
    happened = _by_present_clock(until, written, present)
    if submitted <= happened or until <= happened + SKEW:
        return True
    # The erasure was stamped by a clock that ran ahead. A write from that clock shows itself by being dated
    # in the future, whereas one that is dated between the erasure and now is new.
    return submitted > max(present.time + SKEW, until - _SAME_FAULT)


def _by_present_clock(until: int, written: Moment | None, present: Moment) -> int:
    if written and written.boot == present.boot != 0 and written.uptime <= present.uptime:
        return present.time - (present.uptime - written.uptime)
    dated = written.time if written else until
    if dated <= present.time + SKEW:
        return dated
    # The clock has been set back, by how much is unknown. The machine's start stands in for the erasure.
    return present.time - present.uptime

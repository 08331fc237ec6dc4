"""The clock's settings under which a journal was lately written. A setting is its lead on the uptime.

A store that starts during a jump has never seen the setting that stamped the events which wait for it.
"""

import zlib
from functools import cache
from pathlib import Path
from sqlite3 import Connection

from producer.contract import times
from resonance_worker.journal import meta

_KEY = "clock_settings"


def note(db: Connection) -> None:
    """In a transaction that judges or dates something. It writes only when the setting has changed."""
    this_boot, known = boot(), _lately(db)
    present, running = times.now(), times.uptime()
    if this_boot and not (known and abs(known[-1][0] - (present - running)) <= times.SKEW):
        ended = [(setting, end or running) for setting, end in known]
        meta.put(db, _KEY, {"boot": this_boot, "settings": [*ended, (present - running, None)]})


def lately(db: Connection) -> list[int]:
    return [setting for setting, _ in _lately(db)]


def _lately(db: Connection) -> list[tuple[int, int | None]]:
    """Each with the uptime at which the next was first noted. An old one would misdate a late event."""
    noted = meta.get(db, _KEY)
    if not noted or noted["boot"] != boot():
        return []
    running = times.uptime()
    return [(setting, end) for setting, end in noted["settings"] if not end or running - end < times.SETTLING]


@cache
def boot() -> int:
    """Tells the machine's starts apart, or is 0."""
    try:
        return zlib.crc32(Path("/proc/sys/kernel/random/boot_id").read_bytes())
    except OSError:
        return 0

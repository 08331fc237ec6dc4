"""The limit on a process's open files. A macOS shell starts with 256, which 32 open agents exceed."""

import logging
import resource
from contextlib import suppress

logger = logging.getLogger(__name__)

# macOS reports no hard limit, and yet may refuse more than the second.
LIMITS = (65_536, 10_240)
FILES_PER_AGENT = 10
OTHER_FILES = 128


def allow_open_files(agents: int) -> None:
    """Raise the soft limit, and warn if it is still too low for this many open agents."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft == resource.RLIM_INFINITY:
        return
    for wanted in LIMITS:
        limit = max(soft, wanted if hard == resource.RLIM_INFINITY else min(wanted, hard))
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (limit, hard))
            soft = limit
    if soft < (needed := OTHER_FILES + FILES_PER_AGENT * agents):
        logger.warning(
            "This store may open %d files, and %d open agents need about %d. "
            "Raise the hard limit (ulimit -Hn), or lower RESONANCE_MAX_OPEN_AGENTS.",
            *(soft, agents, needed),
        )

"""Logging an outage once, however often it is met."""

import logging

logger = logging.getLogger(__name__)


class Outage:
    def __init__(self, who: str) -> None:
        self._who = who
        self.ongoing = False

    def met(self, error: Exception) -> None:
        if not self.ongoing:
            # Only the kind: an error from a pipeline quotes its command, and with it the events.
            logger.warning("The %s cannot use Redis (%s), and keeps trying.", self._who, type(error).__name__)
        self.ongoing = True

    def ended(self) -> None:
        if self.ongoing:
            logger.info("The %s has Redis again.", self._who)
        self.ongoing = False

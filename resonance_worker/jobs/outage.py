"""Logging an outage once, however often it is met."""

import logging

from producer.redis_connection import explain

logger = logging.getLogger(__name__)


class Outage:
    def __init__(self, who: str) -> None:
        self._who = who
        self.ongoing = False

    def met(self, error: Exception) -> None:
        if not self.ongoing:
            logger.warning("The %s will keep trying: %s", self._who, explain(error))
        self.ongoing = True

    def ended(self) -> None:
        if self.ongoing:
            logger.info("The %s has Redis again.", self._who)
        self.ongoing = False

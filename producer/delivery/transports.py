"""The two ways in which a batch reaches Redis: directly, or through a store."""

from collections.abc import Sequence
from typing import Protocol

from producer.contract import event_traces
from producer.contract.errors import AccessError, InvalidInputError, ResonanceError, UnavailableError
from producer.contract.events import Event
from producer.contract.redis_connection import connect, redact
from producer.contract.wire import enqueue_events
from producer.store_client import StoreClient

REDIS_TIMEOUT = 5.0
HTTP_TIMEOUT = 15.0


class Transport(Protocol):
    address: str
    """Where events go, without credentials."""

    def send(self, events: Sequence[Event]) -> None:
        """Raises `InvalidInputError` if one of the events can never be sent, and else `UnavailableError`."""

    def close(self) -> None: ...


class RedisTransport:
    def __init__(self, url: str) -> None:
        self._redis = connect(url, timeout=REDIS_TIMEOUT)
        self.address = redact(url)

    def send(self, events: Sequence[Event]) -> None:
        with event_traces.sending(events):
            enqueue_events(self._redis, events)

    def close(self) -> None:
        self._redis.connection_pool.disconnect()


class HttpTransport:
    def __init__(self, url: str, api_key: str | None, agent: str) -> None:
        self._store = StoreClient(url, api_key)
        self._agent = agent
        self.address = self._store.address

    def send(self, events: Sequence[Event]) -> None:
        with event_traces.sending(events):
            for batch in event_traces.header_batches(events):
                self._post(batch)

    def _post(self, events: Sequence[Event]) -> None:
        try:
            answer = self._store.call("events", {"events": events}, timeout=HTTP_TIMEOUT)
        except InvalidInputError:
            raise
        except AccessError as error:
            # A key that fails for the producer's own agent can be put right, so those events are kept.
            # An event that names an agent beyond the key's reach must not hold the others up.
            own = all(event["agent"] == self._agent for event in events)
            raise (UnavailableError if own else InvalidInputError)(str(error)) from None
        except ResonanceError as error:
            raise UnavailableError(str(error)) from None
        if "ids" not in answer:
            raise UnavailableError(f"{self.address} did not answer as a store does. Check RESONANCE_URL.")

    def close(self) -> None:
        self._store.close()

"""Following one of the SDKs' streams in place, so that the caller and the SDK's helpers keep the real one."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Any, Literal

Ending = Literal["read", "closed", "dropped"]
"""A stream that is "dropped" ends in the garbage collector or a cancelled task, where nothing may wait."""


class Follower:
    """Passes each event to `read`, and calls `end` once, unless the stream fails."""

    def __init__(self, read: Callable[[Any], None], end: Callable[[Ending], Awaitable[None] | None]) -> None:
        self._read, self._end = read, end
        self._is_over = self._is_reading = False

    def follow(self, stream: Any) -> None:
        # The helpers close the HTTP response and not the stream, so that is where an early end shows.
        response = stream.response
        if isinstance(stream, AsyncIterator):
            vars(stream)["_iterator"] = self._async_events(stream._iterator)  # type: ignore[attr-defined]
            response.aclose = self._async_closing(response.aclose)
        else:
            stream._iterator = self._events(stream._iterator)
            response.close = self._closing(response.close)

    def _events(self, events: Iterator[Any]) -> Iterator[Any]:
        with self._until_dropped():
            for event in events:
                with self._handing_over(event):
                    yield event
        self._finish("read")

    async def _async_events(self, events: Any) -> AsyncIterator[Any]:
        try:
            with self._until_dropped():
                async for event in events:
                    with self._handing_over(event):
                        yield event
        finally:
            await events.aclose()
        if remembering := self._finish("read"):
            await remembering

    def _closing(self, close: Callable[[], None]) -> Callable[[], None]:
        def closing() -> None:
            close()
            self._closed()

        return closing

    def _async_closing(self, close: Callable[[], Awaitable[None]]) -> Callable[[], Awaitable[None]]:
        async def closing() -> None:
            remembering = self._closed()
            await close()
            if remembering:
                await remembering

        return closing

    @contextmanager
    def _until_dropped(self) -> Iterator[None]:
        self._is_reading = True
        try:
            yield
        except Exception:
            self._is_over = True
            raise
        except BaseException:
            self._finish("dropped")
            raise

    @contextmanager
    def _handing_over(self, event: Any) -> Iterator[None]:
        self._read(event)
        self._is_reading = False
        yield
        self._is_reading = True

    def _closed(self) -> Awaitable[None] | None:
        """The SDK closes the response by itself while reading, before it is known how that ends."""
        return None if self._is_reading else self._finish("closed")

    def _finish(self, ending: Ending) -> Awaitable[None] | None:
        if self._is_over:
            return None
        self._is_over = True
        return self._end(ending)

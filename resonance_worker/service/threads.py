"""The threads of a long-running process, and what ends them."""

import logging
import os
import signal
import threading
import time
from collections.abc import Callable
from typing import NoReturn

from producer.contract.errors import ResonanceError
from resonance_worker.logs import locate

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class ThreadGroup:
    """Lasts until a signal comes or any of its threads ends, so that no process limps on without one."""

    def __init__(self) -> None:
        self.stopping = threading.Event()
        self._signalled = False
        self._threads: list[threading.Thread] = []
        self._failure: BaseException | None = None

    def stop_on_signals(self) -> None:
        for number in STOP_SIGNALS:
            # `nohup` has SIGHUP ignored, and must go on working.
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, self._on_signal)

    def _on_signal(self, *_: object) -> None:
        # Setting the event here could deadlock: the interrupted code may hold its lock.
        self._signalled = True

    def start(self, name: str, work: Callable[[], object]) -> None:
        thread = threading.Thread(target=self._run, args=(work,), name=name, daemon=True)
        self._threads.append(thread)
        thread.start()

    def _run(self, work: Callable[[], object]) -> None:
        try:
            work()
            if not self.stopping.is_set():
                raise ResonanceError(f"The {threading.current_thread().name} thread stopped by itself.")
        except BaseException as error:
            self._failure = self._failure or error
        finally:
            self.stopping.set()

    def goes_on(self, seconds: float = 0.1) -> bool:
        """Wait a moment, and say whether to carry on. For the main thread, which signals go to."""
        if self.stopping.wait(seconds) or self._signalled:
            self.stopping.set()
        return not self.stopping.is_set()

    def wait(self) -> None:
        while self.goes_on():
            pass

    def finish(self, grace: float) -> bool:
        """Stop, and say whether every thread ended within `grace` seconds."""
        self.stopping.set()
        deadline = time.monotonic() + grace
        for thread in self._threads:
            thread.join(max(0, deadline - time.monotonic()))
        return not any(thread.is_alive() for thread in self._threads)

    @property
    def failed(self) -> bool:
        return self._failure is not None

    def raise_failure(self) -> None:
        if isinstance(self._failure, ResonanceError):
            raise self._failure
        if self._failure:
            raise ResonanceError(f"Stopped by {locate(self._failure)}.")


def exit_now(status: int) -> NoReturn:
    """Python's own exit can crash under a thread that is still inside a native library."""
    logging.shutdown()
    os._exit(status)

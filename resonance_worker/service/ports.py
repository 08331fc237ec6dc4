"""Where a store can be reached, and taking a port or saying clearly why it cannot be had."""

import errno
import os
import socket

from producer.contract.errors import UnavailableError
from resonance_worker.settings import Settings


def listen(host: str, port: int, *, variable: str) -> socket.socket:
    """A listening socket. `variable` is the setting that chooses the port."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise UnavailableError(
                f"Port {port} on {host} is already in use. Stop what listens there, or set {variable}."
            ) from None
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise UnavailableError(
            f"Cannot listen on {host}:{port}: {reason}. Check RESONANCE_HOST and {variable}."
        ) from None
    # asyncio sets this only on sockets that it made. Without it, an answer in two writes waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def free_ports(count: int) -> list[int]:
    """Different loopback ports on which nothing listens just now."""
    probes = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [probe.getsockname()[1] for probe in probes]
    for probe in probes:
        probe.close()
    return ports


def listening_address(settings: Settings) -> str:
    """Where a client on this machine finds this store, whatever RESONANCE_URL says."""
    return settings.model_copy(update={"url": None}).store_address


def advertised_address(settings: Settings) -> str:
    """Where the other stores find this one."""
    if settings.advertise_url:
        return settings.advertise_url.rstrip("/")
    if settings.host in ("0.0.0.0", "::"):
        return f"http://{socket.gethostname()}:{settings.port}"
    return listening_address(settings)

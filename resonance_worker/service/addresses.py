"""Where a store can be reached."""

import socket

from resonance_worker.settings import Settings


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

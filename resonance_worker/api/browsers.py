"""Keeping web pages out of a store that has no keys, and so trusts whatever runs on its machine."""

from functools import lru_cache
from urllib.parse import urlsplit

from starlette.datastructures import Headers

from producer.contract.errors import AccessError
from resonance_worker.api.access import is_loopback


def check_origin(headers: Headers) -> None:
    host = headers.get("host", "")
    # A page whose own name has been pointed at 127.0.0.1 is same-origin to the browser. Only Host shows it.
    if not _names_this_machine(host):
        raise AccessError(
            "Without an API key, the store answers only as localhost, 127.0.0.1 or [::1]. "
            "To use another name, set RESONANCE_API_KEY."
        )
    if headers.get("origin") not in (None, f"http://{host}", f"https://{host}") or _is_embedded(headers):
        raise AccessError("The store does not answer requests made by other sites' pages.")


def _is_embedded(headers: Headers) -> bool:
    """An image, script or frame on another site sends no Origin. Following a link from one is fine."""
    foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site")
    return foreign and headers.get("sec-fetch-dest") != "document"


@lru_cache(maxsize=16)
def _names_this_machine(host: str) -> bool:
    try:
        parts = urlsplit(f"//{host}")
    except ValueError:
        return False
    return parts.netloc == host and "@" not in host and is_loopback(parts.hostname or "")

"""Redis clients from URLs, and ways to speak of them that give no password away."""

import re
from typing import Any
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from redis import Redis, exceptions
from redis.backoff import NoBackoff
from redis.connection import parse_url
from redis.retry import Retry
from redis.sentinel import MasterNotFoundError, Sentinel

from producer.contract.errors import InvalidInputError

_SENTINEL_PORT = 26379
_FORMS = (
    "redis://[user:password@]host:port/db, rediss://…, unix://path or "
    "redis+sentinel://[user:password@]host:port,host:port/service/db"
)
_CLUSTER = "This is a Redis Cluster, which RQ cannot use. Use a single Redis, or Sentinel."
_OUTAGES: tuple[tuple[type[Exception], str], ...] = (
    (exceptions.AuthenticationError, "Redis refused the password. Check the Redis URL."),
    (exceptions.NoPermissionError, "The Redis user lacks a permission. Check its ACL."),
    (exceptions.OutOfMemoryError, "Redis is full. Add workers, or raise maxmemory."),
    (exceptions.BusyLoadingError, "Redis is still loading its data."),
    (exceptions.ReadOnlyError, "Redis is a read-only replica."),
    (exceptions.TimeoutError, "Redis did not answer in time."),
    (MasterNotFoundError, "No Sentinel named a master. Check the service name and sentinel_password."),
    (exceptions.ClusterDownError, _CLUSTER),
    (exceptions.ClusterCrossSlotError, _CLUSTER),
    (exceptions.AskError, _CLUSTER),
)
# These have no class of their own, and Sentinel's client wraps them in its own error.
_SYMPTOMS = (
    (
        r"CERTIFICATE_VERIFY_FAILED.*(?:Hostname|IP address) mismatch",
        "Redis's TLS certificate is for another name. Use the name on it, and for Sentinel set "
        "`resolve-hostnames yes` and `announce-hostnames yes`.",
    ),
    (
        r"CERTIFICATE_VERIFY_FAILED.*(?:expired|not yet valid)",
        "Redis's TLS certificate is out of date. Renew it.",
    ),
    (
        "CERTIFICATE_VERIFY_FAILED",
        "Redis's TLS certificate is not trusted. Add ssl_ca_certs=FILE to the Redis URL.",
    ),
    ("MISCONF", "Redis cannot write to its disk. Free some space there."),
    ("not allowed in cluster mode", _CLUSTER),
)


def connect(url: str, *, timeout: float | None) -> Redis:
    """A client that connects on first use, and leaves retrying to its caller.

    `timeout` bounds connecting and each answer. Query options are redis-py's, such as `ssl_ca_certs`;
    the Sentinels themselves take `sentinel_username` and `sentinel_password`.
    """
    options = {
        "socket_timeout": timeout,
        "socket_connect_timeout": timeout,
        "retry": Retry(NoBackoff(), 0),
    }
    try:
        if url.startswith(("redis+sentinel://", "rediss+sentinel://")):
            client = _through_sentinels(url, options)
        else:
            client = _direct(url, options)
        # An unknown option would otherwise fail only at the first command, far from its cause.
        pool = client.connection_pool
        pool.connection_class(**pool.connection_kwargs)
    except InvalidInputError:
        raise
    except (ValueError, TypeError, AttributeError, exceptions.RedisError):
        # The cause is dropped: it quotes the URL, or the part of the password that was read as a port.
        raise InvalidInputError(
            f"The Redis URL must be {_FORMS}, with redis-py's options and the password percent-encoded."
        ) from None
    if "decode_responses" in pool.connection_kwargs:
        raise InvalidInputError("Jobs are bytes. Take decode_responses out of the Redis URL.")
    return client


def redact(url: str) -> str:
    """The URL without its user, password and options. It errs towards hiding when the URL is malformed."""
    scheme, separator, rest = url.partition("://")
    if not separator or not re.fullmatch(r"[a-z+]+", scheme):
        return "***"
    credentials, at, place = rest.rpartition("@")
    if "?" in credentials:
        return f"{scheme}://***"
    return f"{scheme}://{'***@' if at else ''}{place.partition('?')[0]}"


def explain(error: BaseException) -> str:
    """Why Redis failed. redis-py's own message is not passed on: it can quote a command, and so a message."""
    # redis-py puts the command that failed before these words, and a message could hold any symptom.
    said = str(error).rpartition("caused error: ")[2]
    for symptom, reason in _SYMPTOMS:
        if re.search(symptom, said):
            return reason
    for kind, reason in _OUTAGES:
        if isinstance(error, kind):
            return reason
    if isinstance(error, exceptions.ResponseError):
        return f"Redis refused a command ({type(error).__name__}). See its log."
    return "Redis cannot be reached. Start it (`resonance up` does), or check the Redis URL."


def _direct(url: str, options: dict[str, Any]) -> Redis:
    parts = urlsplit(url)
    # An unescaped "/", "#" or "?" in a password would make part of it the host, which errors then quote.
    if parts.scheme != "unix" and ("@" in parts.path + parts.fragment or not parts.hostname):
        raise ValueError
    if parts.scheme != "unix":
        _check_database(parts.path)
    return Redis.from_url(url, **options)


def _check_database(path: str) -> None:
    """redis-py would take any other word for database 0, and so mix two services' jobs."""
    if not re.fullmatch(r"/*[0-9]*/*", path):
        raise InvalidInputError("The database in the Redis URL must be a number, as in redis://host:6379/0.")


def _through_sentinels(url: str, options: dict[str, Any]) -> Redis:
    scheme, _, rest = url.partition("://")
    location, _, query = rest.partition("?")
    authority, _, path = location.partition("/")
    credentials, at, hosts = authority.rpartition("@")
    service, _, database = path.partition("/")
    if not service or "@" in path:
        raise ValueError
    _check_database(database)
    extras = dict(parse_qsl(query))
    own = {name: extras.pop(f"sentinel_{name}", None) for name in ("username", "password")}
    master = parse_url(f"redis://{credentials}{at}master/{database}?{urlencode(extras)}")  # type: ignore[no-untyped-call]
    del master["host"]
    tls = {name: value for name, value in master.items() if name.startswith("ssl_")}
    if scheme.startswith("rediss"):
        tls["ssl"] = True
    addresses = [_address(host) for host in hosts.split(",")]
    sentinel = Sentinel(addresses, sentinel_kwargs={**options, **own, **tls})
    client: Redis = sentinel.master_for(unquote(service), **{**options, **master, **tls})
    return client


def _address(host: str) -> tuple[str, int]:
    parts = urlsplit(f"//{host}")
    if not parts.hostname:
        raise ValueError
    return parts.hostname, parts.port or _SENTINEL_PORT

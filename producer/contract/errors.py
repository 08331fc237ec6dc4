"""Every error that Resonance raises on purpose. Messages name ids and limits, never remembered text."""


class ResonanceError(Exception):
    """The base of them all. `kind` is the error's name in HTTP bodies, and `status` its HTTP status."""

    kind = "error"
    status = 500


class InvalidInputError(ResonanceError, ValueError):
    """An argument or event is wrong, and trying again will not help."""

    kind = "invalid_input"
    status = 422


class LimitError(InvalidInputError):
    """An input is larger than a stated limit."""

    kind = "limit"
    status = 413


class AccessError(ResonanceError):
    """The API key is missing or wrong, or does not reach this agent."""

    kind = "access"
    status = 403


class UnavailableError(ResonanceError):
    """An outage, a missed deadline or a full disk. Try again later."""

    kind = "unavailable"
    status = 503


class FolderLockedError(UnavailableError):
    """Another process has the memory's folder open."""

    kind = "folder_locked"


class NotFoundError(ResonanceError):
    """Nothing has that id."""

    kind = "not_found"
    status = 404


class MismatchError(ResonanceError):
    """The data was written with a newer format, another embedder or another number of shards."""

    kind = "mismatch"
    status = 409

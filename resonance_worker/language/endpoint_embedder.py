"""Text to vectors by an OpenAI-compatible endpoint, telling a text that it refuses from an outage."""

import logging
import math
import time
from collections.abc import Callable, Sequence
from email.utils import mktime_tz, parsedate_tz
from typing import Any

import httpx

from producer.contract.errors import AccessError, InvalidInputError, UnavailableError
from resonance_worker.language.embedding import Embeddings, TextRefusedError, unit_rows

logger = logging.getLogger(__name__)

BATCH = 32
MAX_CHARACTERS = 4096
MIN_CHARACTERS = 32
"""A text this short is not refused for its length, so it is shortened no further."""
TIMEOUT = httpx.Timeout(30, connect=5)
LONGEST_PAUSE = 3600.0

_PROBE = ["one"]
_BAD_REQUEST = (400, 413, 422)
# llama.cpp answers 500 to a text that is too long for it.
_MAYBE_THE_INPUT = (*_BAD_REQUEST, 500)


class KeyRefusedError(UnavailableError, AccessError):
    """An outage for events and recall, which are not at fault."""


class ModelRefusedError(UnavailableError, InvalidInputError):
    """The same, when the endpoint calls every request a bad one."""


class EndpointEmbedder:
    def __init__(
        self, model: str, *, url: str, api_key: str | None, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._model = model
        base = httpx.URL(url)
        self._url = base.copy_with(path=base.path.rstrip("/").removesuffix("/embeddings") + "/embeddings")
        # The rest of the URL may hold a credential.
        self._label = f"The embedder at {base.netloc.decode()}"
        headers = {"Authorization": f"Bearer {api_key}"} if api_key else {}
        self._client = httpx.Client(headers=headers, timeout=TIMEOUT)
        self._clock = clock
        self._paused_until = -math.inf
        self._batch = BATCH
        self._shortened = 0

    def embed(self, texts: Sequence[str]) -> Embeddings:
        # Servers refuse an empty text and one beyond the model's window.
        texts = [text[:MAX_CHARACTERS] or " " for text in texts]
        rows: list[Any] = []
        start = 0
        while batch := texts[start : start + self._batch]:
            rows += self._rows(batch)
            start += len(batch)
        return unit_rows(rows, len(texts))

    def _rows(self, texts: Sequence[str]) -> list[Any]:
        """A refused batch is halved. If no text was at fault, its size was, and later ones are smaller."""
        response = self._ask(texts)
        if response.is_success:
            return self._read(response)
        if len(texts) == 1:
            return self._retry_ever_shorter(texts[0])
        half, shortened = math.ceil(len(texts) / 2), self._shortened
        rows = self._rows(texts[:half]) + self._rows(texts[half:])
        if response.status_code in _BAD_REQUEST and self._shortened == shortened:
            self._batch = min(self._batch, half)
        return rows

    def _retry_ever_shorter(self, text: str) -> list[Any]:
        """The first retry is of the whole text, in case the fault was a passing one."""
        length = len(text)
        while not (response := self._ask([text[:length]])).is_success:
            if length <= MIN_CHARACTERS:
                raise TextRefusedError(
                    f"{self._label} answered {response.status_code} to one text, even when it was cut short. "
                    "It takes others. Its log will say why."
                )
            length //= 2
        if length < len(text):
            self._shortened += 1
            if self._shortened == 1:
                logger.warning(
                    "%s refused a text of %d characters, and took its first %d. Such texts are embedded "
                    "by their beginning. Raise the server's limit on tokens to embed them whole.",
                    *(self._label, len(text), length),
                )
        return self._read(response)

    def _ask(self, texts: Sequence[str]) -> httpx.Response:
        """A success, or a refusal of these texts by a server that takes a short one. All else raises."""
        response = self._post(texts)
        verdict = self._post(_PROBE) if response.status_code in _MAYBE_THE_INPUT else response
        if not verdict.is_success:
            self._paused_until = max(self._paused_until, self._clock() + _retry_after(verdict))
            raise self._outage(verdict.status_code)
        return response

    def _post(self, texts: Sequence[str]) -> httpx.Response:
        if (left := self._paused_until - self._clock()) > 0:
            raise UnavailableError(
                f"{self._label} asked for a pause, which ends in {math.ceil(left)} s. "
                "If that recurs, check the rate limit of RESONANCE_EMBEDDER_API_KEY."
            )
        try:
            return self._client.post(self._url, json={"model": self._model, "input": texts})
        except httpx.HTTPError as error:
            raise UnavailableError(
                f"{self._label} did not answer ({type(error).__name__}). Check RESONANCE_EMBEDDER_URL."
            ) from None

    def _read(self, response: httpx.Response) -> list[Any]:
        try:
            rows = sorted(response.json()["data"], key=lambda row: row.get("index", 0))
            return [row["embedding"] for row in rows]
        except (ValueError, LookupError, TypeError, AttributeError):
            raise UnavailableError(
                f"{self._label} did not answer in OpenAI's format. Check RESONANCE_EMBEDDER_URL."
            ) from None

    def _outage(self, status: int) -> UnavailableError:
        # An error's body is left out, since servers quote the input in it.
        answered = f"{self._label} answered {status}."
        if status in (401, 403):
            return KeyRefusedError(f"{answered} Check RESONANCE_EMBEDDER_API_KEY.")
        if status in _BAD_REQUEST:
            return ModelRefusedError(f"{answered} Check that RESONANCE_EMBEDDER names one of its models.")
        return UnavailableError(
            f"{answered} If that lasts, check RESONANCE_EMBEDDER_URL and RESONANCE_EMBEDDER."
        )


def _retry_after(response: httpx.Response) -> float:
    """The seconds that the header asks for, as a number or as a date. Without one that can be read, none."""
    asked = response.headers.get("retry-after", "")
    try:
        date = parsedate_tz(asked)
        seconds = mktime_tz(date) - time.time() if date else float(asked)
    except (ValueError, OverflowError):
        return 0.0
    return min(seconds, LONGEST_PAUSE) if seconds > 0 else 0.0

"""A model served behind an OpenAI-compatible `/embeddings` route."""

from collections.abc import Sequence
from typing import Any

import httpx

from producer.contract.errors import AccessError, InvalidInputError, UnavailableError
from resonance_worker.language.embedders.base import Vectors, unit_rows

BATCH = 32
MAX_CHARACTERS = 4096
TIMEOUT = httpx.Timeout(30, connect=5)


class EndpointEmbedder:
    def __init__(self, model: str, *, url: str, api_key: str | None) -> None:
        self._model = model
        base = httpx.URL(url)
        self._url = base.copy_with(path=base.path.rstrip("/").removesuffix("/embeddings") + "/embeddings")
        # The rest of the URL may hold a credential.
        self._label = f"The embedder at {base.netloc.decode()}"
        headers = {"Authorization": f"Bearer {api_key}"} if api_key else {}
        self._client = httpx.Client(headers=headers, timeout=TIMEOUT)

    def embed(self, texts: Sequence[str]) -> Vectors:
        batches = (texts[start : start + BATCH] for start in range(0, len(texts), BATCH))
        return unit_rows([row for batch in batches for row in self._request(batch)], len(texts))

    def _request(self, texts: Sequence[str]) -> list[Any]:
        # Servers refuse an empty text and one beyond the model's window.
        body = {"model": self._model, "input": [text[:MAX_CHARACTERS] or " " for text in texts]}
        try:
            response = self._client.post(self._url, json=body)
        except httpx.HTTPError as error:
            raise UnavailableError(
                f"{self._label} did not answer ({type(error).__name__}). Check RESONANCE_EMBEDDER_URL."
            ) from None
        self._check(response.status_code)
        try:
            rows = sorted(response.json()["data"], key=lambda row: row.get("index", 0))
            return [row["embedding"] for row in rows]
        except (ValueError, LookupError, TypeError, AttributeError):
            raise UnavailableError(
                f"{self._label} did not answer in OpenAI's format. Check RESONANCE_EMBEDDER_URL."
            ) from None

    def _check(self, status: int) -> None:
        # An error's body is left out, since servers quote the input in it.
        answered = f"{self._label} answered {status}."
        if status in (401, 403):
            raise AccessError(f"{answered} Check RESONANCE_EMBEDDER_API_KEY.")
        if status in (400, 413, 422):
            raise InvalidInputError(f"{answered} Check that RESONANCE_EMBEDDER names one of its models.")
        if status != 200:
            raise UnavailableError(
                f"{answered} If that lasts, check RESONANCE_EMBEDDER_URL and RESONANCE_EMBEDDER."
            )

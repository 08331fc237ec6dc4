"""Whether the service is alive and well: probes, the status report and metrics."""

from functools import partial
from importlib.metadata import version

from starlette.responses import Response
from typing_extensions import TypedDict

from resonance_worker.api import metrics
from resonance_worker.api.endpoint import PRIVATE, ApiRequest, Endpoint, answer
from resonance_worker.api.routes import Backend
from resonance_worker.jobs.status import StatusReport, report
from resonance_worker.operations.base import Access


class Health(TypedDict):
    """`folder` is a hash of the data folder's path, by which a command knows the service that holds it."""

    status: str
    version: str
    folder: str
    generation_interval: float


class Readiness(TypedDict):
    """All that a caller is told without a key that reads every agent."""

    ready: bool


def endpoints(backend: Backend) -> list[Endpoint]:
    settings = backend.settings
    health = Health(
        status="ok",
        version=version("resonance-memory"),
        folder=settings.folder_id,
        generation_interval=settings.generation_interval,
    )
    get = partial(Endpoint, "GET")
    return [
        get("/healthz", partial(_alive, health), Access.OPEN, "Is this store alive?", result=Health),
        get(
            "/readyz",
            partial(_ready, backend),
            Access.OPEN,
            "Do events flow?",
            result=StatusReport | Readiness,
            statuses=(200, 503),
        ),
        get(
            "/v1/status",
            partial(_status, backend),
            Access.READ_ALL,
            "Backlog, workers and problems of the whole service",
            result=StatusReport,
        ),
        get(
            "/metrics",
            partial(_metrics, backend),
            Access.READ_ALL,
            "Metrics for Prometheus",
            result=str,
            media_type=metrics.MEDIA_TYPE,
        ),
    ]


async def _alive(health: Health, incoming: ApiRequest) -> Response:
    return answer(health)


async def _ready(backend: Backend, incoming: ApiRequest) -> Response:
    status = await _report(backend)
    # The report names agents, and its counts show how busy the others are.
    shown = status if Access.READ_ALL in incoming.grant.needs else Readiness(ready=status["ready"])
    return answer(shown, 200 if status["ready"] else 503)


async def _status(backend: Backend, incoming: ApiRequest) -> Response:
    return answer(await _report(backend))


async def _metrics(backend: Backend, incoming: ApiRequest) -> Response:
    return Response(backend.metrics.exposition(await _report(backend)), 200, PRIVATE, metrics.MEDIA_TYPE)


async def _report(backend: Backend) -> StatusReport:
    return await backend.pools.reports.run(report, backend.redis, backend.settings)

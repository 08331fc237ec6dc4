"""Prometheus metrics. Every label comes from a fixed list, and none names an agent or a user."""

from collections.abc import Iterator
from dataclasses import dataclass

from prometheus_client import CollectorRegistry, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from resonance_worker.jobs.status import StatusReport

MEDIA_TYPE = "text/plain; version=0.0.4; charset=utf-8"

_BUCKETS = (0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)
_OUTCOMES = ("stored", "repeat", "erased", "dead")
_TOTALS = {
    "extracted": ("events_extracted", "Events that extract workers passed on."),
    "retried": ("event_retries", "Further attempts at events that had failed."),
    "dropped": ("dead_letters_dropped", "Dead letters that were dropped or erased."),
    "recovered": ("jobs_recovered", "Jobs taken back from dead workers."),
    "refused": ("jobs_refused", "Jobs that were unreadable, or not ours."),
    "ticks": ("ticks", "Ticks that stores have run."),
    "edges_pruned": ("edges_pruned", "Faded edges removed from the graphs."),
    "concepts_pruned": ("concepts_pruned", "Concepts removed with their last edge."),
}


class RequestMetrics:
    """What this store has served. Each app has its own registry."""

    def __init__(self) -> None:
        self._registry = CollectorRegistry()
        ProcessCollector(registry=self._registry)
        self._seconds = Histogram(
            "resonance_http_request_duration_seconds",
            "Time to answer a request, including any wait that it asked for.",
            ("route", "status"),
            buckets=_BUCKETS,
            registry=self._registry,
        )

    def observe(self, route: str, status: int, seconds: float) -> None:
        self._seconds.labels(route, f"{status // 100}xx").observe(seconds)

    def exposition(self, report: StatusReport) -> bytes:
        return generate_latest(self._registry) + generate_latest(_ServiceMetrics(report))


@dataclass(frozen=True)
class _ServiceMetrics(Collector):
    """The whole service, as Redis knows it. Every store reports the same figures."""

    report: StatusReport

    def collect(self) -> Iterator[Metric]:
        reached = bool(self.report["counters"])
        yield _gauge("ready", "1 when events flow.", self.report["ready"])
        yield _gauge("redis_up", "1 when this store can reach Redis.", reached)
        # Zeros during an outage would read as an empty queue, and as counters that had been reset.
        if reached:
            yield from self._gauges()
            yield from self._counters()

    def _gauges(self) -> Iterator[Metric]:
        report = self.report
        yield _gauge("backlog_events", "Events accepted and not yet stored.", report["backlog"])
        yield _gauge("parked_events", "Events of the backlog that wait for a repair.", report["parked"])
        yield _gauge("lag_seconds", "Age of the oldest event in the backlog.", report["oldest_age"] or 0)
        yield _gauge("live_wait_seconds", "Age of its oldest live event.", report["live_wait"] or 0)
        yield _gauge(
            "unfinished_messages", "Stored messages that are still being read.", report["unfinished"]
        )
        yield _gauge("dead_letters", "Events that kept failing.", report["dead_letters"])
        if "copy_lag" in report:
            yield _gauge("copy_lag_seconds", "Age of the oldest change not yet copied.", report["copy_lag"])
        processes = GaugeMetricFamily("resonance_processes", "Processes with a heartbeat.", labels=["role"])
        processes.add_metric(["worker"], report["workers"])
        processes.add_metric(["store"], report["stores"])
        processes.add_metric(["scheduler"], report["schedulers"])
        yield processes

    def _counters(self) -> Iterator[Metric]:
        counters = self.report["counters"]
        events = CounterMetricFamily("resonance_events", "Events by how they ended.", labels=["outcome"])
        for outcome in _OUTCOMES:
            events.add_metric([outcome], counters[outcome])
        yield events
        for counter, (name, meaning) in _TOTALS.items():
            yield CounterMetricFamily(f"resonance_{name}", meaning, counters[counter])


def _gauge(name: str, meaning: str, value: float) -> Metric:
    return GaugeMetricFamily(f"resonance_{name}", meaning, float(value))

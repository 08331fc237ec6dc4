"""Sending a process's spans to a collector, as OpenTelemetry's own OTEL_* variables say."""

import os
from importlib import import_module

from producer.contract.errors import InvalidInputError

_EXPORTERS = {"http/protobuf": "http", "grpc": "grpc"}


def export_spans(role: str) -> None:
    protocol = (
        os.environ.get("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL")
        or os.environ.get("OTEL_EXPORTER_OTLP_PROTOCOL")
        or "http/protobuf"
    )
    if protocol not in _EXPORTERS:
        raise InvalidInputError(f"OTEL_EXPORTER_OTLP_PROTOCOL must be {' or '.join(_EXPORTERS)}.")
    try:
        exporter = import_module(f"opentelemetry.exporter.otlp.proto.{_EXPORTERS[protocol]}.trace_exporter")
    except ImportError:
        raise InvalidInputError(
            "RESONANCE_TRACING needs the opentelemetry extra: pip install '.[opentelemetry]'."
        ) from None
    from opentelemetry import trace
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    name = os.environ.get("OTEL_SERVICE_NAME") or f"resonance-{role}"
    provider = TracerProvider(resource=Resource.create({"service.name": name}))
    provider.add_span_processor(BatchSpanProcessor(exporter.OTLPSpanExporter()))
    trace.set_tracer_provider(provider)

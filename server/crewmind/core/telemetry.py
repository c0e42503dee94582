"""Metrics and traces. Neither holds content, keys, or the names of crews, agents and subjects."""

import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from typing import Any

from opentelemetry.trace import SpanKind, Tracer
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest, multiprocess
from pydantic import AnyHttpUrl

from crewmind.core.errors import CannotStart

SHARED_METRICS = "PROMETHEUS_MULTIPROC_DIR"

# An error's message may quote its input.
_QUIET: dict[str, Any] = {"record_exception": False, "set_status_on_exception": False}
_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)


class Telemetry:
    def __init__(self, otlp_endpoint: AnyHttpUrl | None = None) -> None:
        self._registry = CollectorRegistry()
        own: dict[str, Any] = {"namespace": "crewmind", "registry": self._registry}
        self.requests = Histogram("request_seconds", "Time to answer.", ("operation", "code"), buckets=_SECONDS, **own)
        self._stages = Histogram("stage_seconds", "Time in a stage of a request.", ("stage",), buckets=_SECONDS, **own)
        self.escalations = Counter("escalations", "Steps that recalls took after the first.", ("step",), **own)
        self.searches = Counter("searches", "Searches, by the index that answered.", ("index",), **own)
        self.resident_bytes = Gauge("resident_bytes", "What resident indexes hold.", multiprocess_mode="livesum", **own)
        self.evictions = Counter("evictions", "Resident indexes that were dropped.", **own)
        self.tokens_saved = Counter("tokens_saved", "Tokens of turns that summaries stand for, less their own.", **own)
        self.queued = Gauge("queued", "What is waiting.", ("queue",), multiprocess_mode="livesum", **own)
        self.worker_runs = Counter("worker_runs", "Runs of background work.", ("worker", "result"), **own)
        self.worker_changes = Counter("worker_changes", "What background work has changed.", ("worker",), **own)
        by_worker: dict[str, Any] = own | {"labelnames": ("worker",), "multiprocess_mode": "livemostrecent"}
        self.worker_backlog = Gauge("worker_backlog", "Items that wait for background work.", **by_worker)
        self.worker_failing = Gauge("worker_failing", "Items that background work has set aside.", **by_worker)
        self.unreadable = Counter("unreadable", "Reads that found a text or a file unavailable.", ("what",), **own)
        self._tracer: Tracer | None = None
        if otlp_endpoint:
            self._trace_to(str(otlp_endpoint))

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        began = time.perf_counter()
        with self._tracer.start_as_current_span(name, **_QUIET) if self._tracer else nullcontext():
            yield
        self._stages.labels(name).observe(time.perf_counter() - began)

    @contextmanager
    def span(self, headers: Mapping[str, str]) -> Iterator[dict[str, str]]:
        """A request's span, under the caller's if it sent `traceparent`. Yields its attributes, to be filled in."""
        attributes: dict[str, str] = {}
        if self._tracer is None:
            yield attributes
            return
        parent = TraceContextTextMapPropagator().extract(headers)
        with self._tracer.start_as_current_span("graphql", parent, SpanKind.SERVER, **_QUIET) as span:
            yield attributes
            span.set_attributes({f"crewmind.{name}": value for name, value in attributes.items()})

    def exposition(self) -> bytes:
        """For all of this server's processes."""
        if SHARED_METRICS not in os.environ:
            return generate_latest(self._registry)
        multiprocess.MultiProcessCollector(registry := CollectorRegistry())  # type: ignore[no-untyped-call]
        return generate_latest(registry)

    def close(self) -> None:
        if self._tracer:
            self._provider.shutdown()

    def _trace_to(self, endpoint: str) -> None:
        try:
            from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
            from opentelemetry.sdk.resources import Resource
            from opentelemetry.sdk.trace import TracerProvider
            from opentelemetry.sdk.trace.export import BatchSpanProcessor
        except ImportError as error:
            raise CannotStart("CREWMIND_OTLP_ENDPOINT needs Crewmind to be installed with the extra `otel`.") from error
        self._provider = TracerProvider(resource=Resource.create({"service.name": "crewmind"}))
        exporter = OTLPSpanExporter(f"{endpoint.rstrip('/').removesuffix('/v1/traces')}/v1/traces")
        self._provider.add_span_processor(BatchSpanProcessor(exporter))
        self._tracer = self._provider.get_tracer("crewmind")

"""The Prometheus metrics about requests."""

import os
from collections.abc import Iterable

from prometheus_client import CollectorRegistry, Histogram, Metric
from prometheus_client.multiprocess import MultiProcessCollector

# If this variable names a folder, prometheus_client keeps each process's counts in a file there.
SHARED_METRICS = "PROMETHEUS_MULTIPROC_DIR"
_REQUESTS = CollectorRegistry()
_METHODS = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"}
_request_seconds = Histogram(
    "maskboard_request_seconds",
    "Time to answer, in this server's web processes.",
    ["method", "route", "status"],
    registry=_REQUESTS,
)


def observe_request(method: str, route: str, status: int, seconds: float) -> None:
    _request_seconds.labels(method if method in _METHODS else "other", route, status).observe(seconds)


def request_metrics() -> Iterable[Metric]:
    """The request metrics, summed over all the processes of one `maskboard serve`, even dead ones."""
    registry = _REQUESTS
    if SHARED_METRICS in os.environ:
        registry = CollectorRegistry()
        MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    return registry.collect()

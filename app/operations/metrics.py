"""Prometheus metrics. Requests are counted by the web processes; the rest is read from the database."""

from collections.abc import Iterable, Iterator

from prometheus_client import Metric, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from sqlalchemy import func, select

from maskboard.app.kit.backend import Db
from maskboard.app.kit.database import utcnow
from maskboard.app.submissions.models import PARTS, Evaluation, Purpose, Status
from maskboard.app.submissions.queue.workers import live_workers
from maskboard.app.web.metrics import request_metrics


def exposition(from_database: Iterable[Metric] | None) -> bytes:
    """Write all metrics for Prometheus. None stands for a database that is out of reach."""

    class Scrape(Collector):
        def collect(self) -> Iterator[Metric]:
            yield from request_metrics()
            yield GaugeMetricFamily(
                "maskboard_database_up", "1 if this scrape could read it.", int(from_database is not None)
            )
            yield from from_database or ()

    return generate_latest(Scrape())


RECENT_RUNS = 200
_QUEUED_PURPOSES = (Purpose.SCORE, Purpose.RESCORE, Purpose.STABILITY)


def read_gauges(db: Db) -> list[Metric]:
    workers = GaugeMetricFamily("maskboard_workers", "Heard from within one lease.", len(live_workers(db)))
    return [workers, *_runs(db), _oldest_wait(db), _scoring_seconds(db)]


def _runs(db: Db) -> list[Metric]:
    group = (Evaluation.status, Evaluation.purpose)
    counts = {
        (status, purpose): n
        for status, purpose, n in db.execute(select(*group, func.count()).group_by(*group))
    }
    depth = GaugeMetricFamily("maskboard_queue_depth", "Runs that wait for a worker.", labels=["purpose"])
    running = GaugeMetricFamily("maskboard_running", "Runs in progress.", labels=["purpose"])
    outcomes = GaugeMetricFamily("maskboard_outcomes", "Runs that have ended.", labels=["purpose", "status"])
    for purpose in (purpose for purpose in Purpose if purpose not in PARTS):
        depth.add_metric([purpose], counts.get((Status.QUEUED, purpose), 0))
        running.add_metric([purpose], counts.get((Status.RUNNING, purpose), 0))
        for status in Status:
            if status.is_final:
                outcomes.add_metric([purpose, status], counts.get((status, purpose), 0))
    return [depth, running, outcomes]


def _oldest_wait(db: Db) -> Metric:
    gauge = GaugeMetricFamily(
        "maskboard_oldest_wait_seconds", "Age of the oldest run in the queue.", labels=["purpose"]
    )
    oldest = select(func.min(Evaluation.created_at)).where(Evaluation.status == Status.QUEUED)
    for purpose in _QUEUED_PURPOSES:
        since = db.scalar(oldest.where(Evaluation.purpose == purpose))
        gauge.add_metric([purpose], (utcnow() - since).total_seconds() if since else 0)
    return gauge


def _scoring_seconds(db: Db) -> Metric:
    gauge = GaugeMetricFamily(
        "maskboard_scoring_seconds", f"Of the last {RECENT_RUNS} submissions scored.", labels=["quantile"]
    )
    runs = db.execute(
        select(Evaluation.started_at, Evaluation.finished_at)
        .where(Evaluation.status == Status.FINISHED, Evaluation.purpose == Purpose.SCORE)
        .order_by(Evaluation.turn.desc(), Evaluation.id.desc())
        .limit(RECENT_RUNS)
    )
    if seconds := sorted((end - start).total_seconds() for start, end in runs if start and end):
        for quantile in (0.5, 0.95, 1.0):
            gauge.add_metric([str(quantile)], seconds[round(quantile * (len(seconds) - 1))])
    return gauge

"""Work out intervals and analysis, so that no request has to."""

import time
from collections.abc import Callable
from datetime import datetime, timedelta

from sqlalchemy import select

from maskboard.app.kit.backend import Backend, Db
from maskboard.app.kit.database import utcnow
from maskboard.app.kit.derived import backlog
from maskboard.app.results.analysis import comparing, cover, planning  # noqa: F401  (importing registers a recipe)
from maskboard.app.submissions.models import Evaluation, Purpose, Status
from maskboard.app.submissions.queue.claims import can_be_scored_here

PLAN_SECONDS = 5
FULL_PLAN_SECONDS = 6 * 3600
# A row is dated before it is committed, and perhaps by another machine's clock.
OVERLAP = timedelta(seconds=5)


class Deriver:
    def __init__(self, backend: Backend, stopping: Callable[[], bool] = lambda: False) -> None:
        self._backend, self._stopping = backend, stopping
        self._planned_until: datetime | None = None
        self._passed_over: set[int] = set()
        self._next_plan = self._next_full_plan = 0.0

    def drain(self) -> None:
        """Work until nothing is due. While teams wait for scores, make only what a request has missed."""
        while not self._stopping():
            with self._backend.session() as db:
                busy = _teams_are_waiting(db)
                if backlog.make_next(db, only_urgent=busy, passed_over=self._passed_over):
                    continue
                if busy or time.monotonic() < self._next_plan:
                    return
                self._plan(db)

    def _plan(self, db: Db) -> None:
        began, now = utcnow(), time.monotonic()
        self._next_plan = now + PLAN_SECONDS
        if now < self._next_full_plan:
            planning.plan(db, self._planned_until)
        else:
            planning.plan(db)
            backlog.forget_unwanted(db)
            self._next_full_plan = now + FULL_PLAN_SECONDS
        self._planned_until = began - OVERLAP


def _teams_are_waiting(db: Db) -> bool:
    queued = select(Evaluation.id).where(
        Evaluation.status == Status.QUEUED, Evaluation.purpose == Purpose.SCORE, can_be_scored_here()
    )
    return db.scalar(queued.limit(1)) is not None

"""What the interactive track adds to other features' pages."""

from collections.abc import Sequence
from dataclasses import dataclass

from maskboard.app.challenges.models import Phase
from maskboard.app.interactive import views
from maskboard.app.interactive.schemas import SessionCurveOut, SessionOut
from maskboard.app.kit.backend import Db
from maskboard.app.results.leaderboards.schemas import LeaderboardOut
from maskboard.app.submissions.models import Submission
from maskboard.app.teams.viewers import Viewer
from maskboard.scoring.protocols import Protocol
from maskboard.scoring.reporting.charts import Chart, Series

LINES_A_CHART = 8  # as many as can be told apart


@dataclass(frozen=True)
class SessionSection:
    session: SessionOut
    chart: Chart | None


def of_submission(db: Db, submission: Submission, viewer: Viewer) -> SessionSection | None:
    if submission.phase.protocol != Protocol.INTERACTIVE:
        return None
    session = views.present_session(db, submission, viewer)
    curve = session.summary.curve if session.summary else None
    name = submission.method or submission.team.name
    chart = _chart("J&F against time", [(name, curve)], curve.time[-2]) if curve and curve.time else None
    return SessionSection(session, chart)


def of_leaderboard(db: Db, phase: Phase, viewer: Viewer, board: LeaderboardOut) -> list[Chart]:
    if phase.protocol != Protocol.INTERACTIVE:
        return []
    curves = [(entry.team, entry.curve) for entry in views.curves(db, phase, viewer, board)]
    until = max((curve.time[-2] for _, curve in curves), default=0)
    groups = [curves[first : first + LINES_A_CHART] for first in range(0, len(curves), LINES_A_CHART)]
    part = ", part {}" if len(groups) > 1 else ""
    return [_chart("J&F against time" + part.format(n), group, until) for n, group in enumerate(groups, 1)]


def _chart(title: str, curves: Sequence[tuple[str, SessionCurveOut]], until: float) -> Chart:
    """The time axis ends at the last interaction. Over the whole budget, quick methods would look alike."""
    series = []
    for name, curve in curves:
        points = list(dict.fromkeys(zip(curve.time[1:-1], curve.J_AND_F[1:-1], strict=True)))
        series.append(Series(name, points))
    return Chart(title, "Seconds a sample", "J&F", series, y_range=(0, 1), until=until, from_origin=True)

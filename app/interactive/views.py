"""Sessions and their charts, as one viewer may see them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import func, select
from sqlalchemy.orm import aliased, undefer

from maskboard.app.challenges.models import Phase
from maskboard.app.interactive import service
from maskboard.app.interactive.models import Session, SessionState, SessionTurn, Start
from maskboard.app.interactive.schemas import (
    EntryCurveOut,
    InteractivePhaseOut,
    ReportOut,
    RulesOut,
    SessionCurveOut,
    SessionOut,
    SummaryOut,
    ThresholdOut,
    TimingOut,
)
from maskboard.app.kit.backend import Db
from maskboard.app.kit.database import JsonObject
from maskboard.app.kit.errors import NotFound
from maskboard.app.results.leaderboards.schemas import LeaderboardOut
from maskboard.app.submissions.models import Submission
from maskboard.app.submissions.visibility import Sight, sight
from maskboard.app.teams.viewers import Viewer
from maskboard.scoring.protocols import SESSION_PROTOCOL
from maskboard.scoring.reporting.charts import Chart, Series

# The official client fetches and saves the report before every interaction, on the team's clock.
MAX_RUNNING_ROWS = 10_000
LINES_A_CHART = 8  # as many as can be told apart


@dataclass(frozen=True)
class SessionReport:
    """The rows of a session's report. `columns` is the slow part, and needs no connection."""

    key: str
    turns: list[SessionTurn]
    seen: Sight
    by_frame: bool
    is_final: bool

    def columns(self) -> dict[str, list[Any]]:
        rows = [
            (self.key, turn.sequence, turn.scribble_idx, turn.interaction, *scores, turn.seconds)
            for turn in self.turns
            for scores in self._scores(turn)
        ]
        return {name: [row[place] for row in rows] for place, name in enumerate(ReportOut.model_fields)}

    def _scores(self, turn: SessionTurn) -> Iterator[tuple[float | None, ...]]:
        if self.by_frame and turn.by_frame:
            for object_id, pair in enumerate(zip(turn.by_frame["j"], turn.by_frame["f"], strict=True), 1):
                for frame, (j, f) in enumerate(zip(*pair, strict=True)):
                    yield object_id, frame, *map(self.seen.round, (j, f, (j + f) / 2))
        elif self.seen.objects and turn.means:
            for object_id, (j, f) in enumerate(zip(turn.means["j"], turn.means["f"], strict=True), 1):
                yield object_id, None, *map(self.seen.round, (j, f, (j + f) / 2))
        else:
            yield None, None, None, None, None


def report(db: Db, session: Session, viewer: Viewer) -> SessionReport:
    seen, is_final = _sight(session, viewer), session.state != SessionState.OPEN
    scored = (
        select(SessionTurn)
        .where(SessionTurn.session_id == session.id, SessionTurn.means.is_not(None))
        .order_by(SessionTurn.id)
    )
    turns = list(db.scalars(scored))
    rows = {video["name"]: video["frames"] * video["objects"] for video in session.truth.summary["sequences"]}
    by_frame = seen.frames and (is_final or sum(rows[turn.sequence] for turn in turns) <= MAX_RUNNING_ROWS)
    if by_frame:
        turns = list(db.scalars(scored.options(undefer(SessionTurn.by_frame))))
    return SessionReport(session.key, turns, seen, by_frame, is_final)


def present_summary(session: Session, viewer: Viewer) -> SummaryOut | None:
    if session.summary is None:
        return None
    seen, at_threshold = _sight(session, viewer), session.summary["metric_at_threshold"]
    return SummaryOut(
        auc=seen.round(session.summary["auc"]) if seen.scores else None,
        metric_at_threshold=ThresholdOut(
            threshold=at_threshold["threshold"],
            J_AND_F=seen.round(at_threshold["J_AND_F"]) if seen.scores else None,
        ),
        curve=_curve(session.summary, seen),
        submission_id=session.submission.public_id if session.submission else None,
    )


def present_session(db: Db, submission: Submission, viewer: Viewer) -> SessionOut:
    session = db.scalar(select(Session).filter_by(submission_id=submission.id))
    if session is None:
        raise NotFound("This submission is not an interactive session.", code="not_interactive")
    turns = db.scalars(select(SessionTurn).filter_by(session_id=session.id).order_by(SessionTurn.id))
    return SessionOut(
        **_rules(session),
        state=session.state,
        expires_at=session.expires_at if session.state == SessionState.OPEN else None,
        samples=len(service.samples_of(session.truth)),
        previewed_samples=_previewed(db, session),
        summary=present_summary(session, viewer),
        interactions=[TimingOut(**vars(turn), scored=turn.means is not None) for turn in turns],
    )


def present_phase(phase: Phase, host: str) -> InteractivePhaseOut:
    service.require_interactive(phase)
    videos = phase.truth.summary["sequences"] if phase.truth else []
    return InteractivePhaseOut(
        **_rules(phase),
        host=host,
        samples=service.samples_of(phase.truth) if phase.truth else [],
        drawn_by_robot=[video["name"] for video in videos if not video["scribbles"]],
    )


def entry_curves(db: Db, phase: Phase, viewer: Viewer, board: LeaderboardOut) -> list[EntryCurveOut]:
    service.require_interactive(phase)
    listed = Submission.public_id.in_([entry.submission_id for entry in board.entries])
    query_result = db.execute(select(Submission.public_id, Session.summary).join(Session).where(listed))
    summaries, seen = dict(query_result.all()), sight(phase, viewer)
    return [
        EntryCurveOut(team=entry.team, submission_id=entry.submission_id, curve=_curve(summary, seen))
        for entry in board.entries
        if (summary := summaries.get(entry.submission_id))
    ]


def _sight(session: Session, viewer: Viewer) -> Sight:
    team = session.submission.team if session.submission else viewer.team
    return sight(session.phase, viewer, team.id if team else None)


def _curve(summary: JsonObject, seen: Sight) -> SessionCurveOut:
    if not seen.scores:
        return SessionCurveOut(time=[], J_AND_F=[])
    return SessionCurveOut(
        time=summary["curve"]["time"], J_AND_F=list(map(seen.round, summary["curve"]["J_AND_F"]))
    )


def _rules(source: Phase | Session) -> dict[str, Any]:
    return {name: getattr(source, name) for name in RulesOut.model_fields}


def _previewed(db: Db, session: Session) -> int:
    """Count the samples whose starting scribble the user fetched in an earlier, unscored session.

    Starting scribbles are free and always the same, so a team could work on them off the clock.
    """
    own = aliased(Start)
    same_sample = (own.sequence == Start.sequence) & (own.scribble_idx == Start.scribble_idx)
    earlier = (
        select(func.count(own.id.distinct()))
        .select_from(Start)
        .join(Session, Session.id == Start.session_id)
        .join(own, same_sample & (own.session_id == session.id) & (own.answered_at > Start.answered_at))
        .where(Session.phase_id == session.phase_id, Session.user_id == session.user_id)
        .where(Session.submission_id.is_(None))
    )
    return db.execute(earlier).scalar_one()


@dataclass(frozen=True)
class SessionSection:
    session: SessionOut
    chart: Chart | None


def submission_section(db: Db, submission: Submission, viewer: Viewer) -> SessionSection | None:
    if submission.phase.protocol_name != SESSION_PROTOCOL.name:
        return None
    session = present_session(db, submission, viewer)
    curve = session.summary.curve if session.summary else None
    name = submission.method or submission.team.name
    chart = _chart("J&F against time", [(name, curve)], curve.time[-2]) if curve and curve.time else None
    return SessionSection(session, chart)


def leaderboard_charts(db: Db, phase: Phase, viewer: Viewer, board: LeaderboardOut) -> list[Chart]:
    if phase.protocol_name != SESSION_PROTOCOL.name:
        return []
    curves = [(entry.team, entry.curve) for entry in entry_curves(db, phase, viewer, board)]
    until = max((curve.time[-2] for _, curve in curves), default=0)
    groups = [curves[first : first + LINES_A_CHART] for first in range(0, len(curves), LINES_A_CHART)]
    part = ", part {}" if len(groups) > 1 else ""
    return [_chart("J&F against time" + part.format(n), group, until) for n, group in enumerate(groups, 1)]


def _chart(title: str, curves: Sequence[tuple[str, SessionCurveOut]], until: float) -> Chart:
    """Chart curves up to their last interaction. Over the whole budget, quick methods would look alike."""
    series = []
    for name, curve in curves:
        points = list(dict.fromkeys(zip(curve.time[1:-1], curve.J_AND_F[1:-1], strict=True)))
        series.append(Series(name, points))
    return Chart(title, "Seconds a sample", "J&F", series, y_range=(0, 1), until=until, from_origin=True)

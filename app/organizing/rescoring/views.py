"""A rescore's progress and preview, and a submission's evaluations. For organizers: nothing is rounded."""

from datetime import datetime

from pydantic import BaseModel, Field
from sqlalchemy import Select, func, select
from sqlalchemy.orm import joinedload

from maskboard.app.challenges.models import Phase
from maskboard.app.kit.backend import Db
from maskboard.app.kit.database import lock
from maskboard.app.kit.errors import NotFound
from maskboard.app.organizing.rescoring import service as runs
from maskboard.app.organizing.rescoring.service import adopt_all
from maskboard.app.submissions.models import PARTS, Evaluation, Purpose, Status, Submission
from maskboard.app.submissions.schemas import FindingOut
from maskboard.app.submissions.standings import standings
from maskboard.app.teams.models import Team


class EvaluationOut(BaseModel):
    submission_id: str
    team: str
    purpose: Purpose
    status: Status
    is_current: bool = Field(description="Whether this is the result that the submission shows.")
    created_at: datetime
    finished_at: datetime | None
    zip_sha256: str | None
    truth_digest: str
    scorer_version: str | None
    protocol_version: int | None = Field(description="Of its scores; null if it has none.")
    scores: dict[str, float | None] | None = Field(description="The global ones, unrounded.")
    problems: list[FindingOut]
    error: str | None


class PlaceOut(BaseModel):
    rank: int | None = Field(description="null for a baseline.")
    submission_id: str
    score: float | None = Field(description="The one that ranks, unrounded. An older version may lack it.")
    imported: bool = False


class ChangeOut(BaseModel):
    team: str
    before: PlaceOut | None
    after: PlaceOut | None = Field(description="null if the team leaves the board.")


class RescoreOut(BaseModel):
    digest: str = Field(description="Of the truth that it scores against.")
    total: int
    waiting: int
    finished: int
    invalid: int
    failed: int
    left_out: int = Field(description="How many have no zip any more. A switch leaves them without a score.")
    imported: int = Field(
        description="How many entries were not scored here. A rescore cannot move their scores."
    )
    changes: list[ChangeOut] | None = Field(
        description="Every team on either board, in the new order. null while any submission is waiting."
    )


def rescore(db: Db, phase: Phase) -> RescoreOut | None:
    """Preview the switch by making it and rolling it back, so the two agree. Ends the transaction."""
    if phase.pending_truth is None:
        return None
    try:
        counts = runs.tally(db, phase)
        if not runs.waiting(counts):
            lock(db, phase)
            counts = runs.tally(db, phase)
        if (truth := phase.pending_truth) is None:
            return None
        return RescoreOut(
            digest=truth.digest,
            total=counts.total(),
            waiting=runs.waiting(counts),
            finished=counts[Status.FINISHED],
            invalid=counts[Status.INVALID],
            failed=counts[Status.FAILED],
            left_out=counts[Status.CANCELLED],
            imported=_count_imported(db, phase),
            changes=None if runs.waiting(counts) else _changes(db, phase),
        )
    finally:
        db.rollback()


def require_rescore(db: Db, phase: Phase) -> RescoreOut:
    if (current := rescore(db, phase)) is None:
        raise _no_rescore()
    return current


def _changes(db: Db, phase: Phase) -> list[ChangeOut]:
    before = _board(db, phase)
    adopt_all(db, phase)
    after = _board(db, phase)
    return [
        ChangeOut(team=team.name, before=before.get(team), after=after.get(team)) for team in after | before
    ]


def _board(db: Db, phase: Phase) -> dict[Team, PlaceOut]:
    board = standings(db, phase)
    entries = (
        select(Submission.id, Team, Submission.public_id, Evaluation.scores, Submission.imported_scores)
        .join(Submission.team)
        .outerjoin(Submission.to_result(phase.ranking_part))
        .where(Submission.id.in_([standing.submission_id for standing in board]))
    )
    rows = {row.id: row for row in db.execute(entries)}
    places = {}
    for standing in board:
        _, team, public_id, scores, imported = rows[standing.submission_id]
        score = (imported or scores or {}).get(phase.ranking_column.name)
        places[team] = PlaceOut(
            rank=standing.rank, submission_id=public_id, score=score, imported=bool(imported)
        )
    return places


def _count_imported(db: Db, phase: Phase) -> int:
    imported = Submission.imported_scores.is_not(None) & Submission.listed
    return db.scalar(select(func.count()).where(Submission.phase_id == phase.id, imported)) or 0


def rescore_evaluations(phase: Phase, *statuses: Status) -> Select[Evaluation]:
    if phase.pending_truth_id is None:
        raise _no_rescore()
    query = _presentable(runs.latest(phase)).order_by(Evaluation.submission_id)
    return query.where(Evaluation.status.in_(statuses)) if statuses else query


def evaluations(submission: Submission) -> Select[Evaluation]:
    query = select(Evaluation).where(
        Evaluation.submission_id == submission.id, Evaluation.purpose.not_in(PARTS)
    )
    return _presentable(query).order_by(Evaluation.id.desc())


def _presentable(query: Select[Evaluation]) -> Select[Evaluation]:
    return query.options(
        joinedload(Evaluation.truth), joinedload(Evaluation.submission).joinedload(Submission.team)
    )


def present(run: Evaluation) -> EvaluationOut:
    return EvaluationOut(
        submission_id=run.submission.public_id,
        team=run.submission.team.name,
        purpose=run.purpose,
        status=run.status,
        is_current=run.is_current or bool((shown := run.submission.evaluation) and shown.whole_id == run.id),
        created_at=run.created_at,
        finished_at=run.finished_at,
        zip_sha256=run.zip_sha256,
        truth_digest=run.truth_digest or run.truth.digest,
        scorer_version=run.scorer_version,
        protocol_version=run.protocol_version if run.scores else None,
        scores=run.scores,
        problems=[FindingOut(**problem) for problem in run.problems],
        error=run.error,
    )


def _no_rescore() -> NotFound:
    return NotFound("No rescore is under way. Uploading a new truth starts one.", code="no_rescore")

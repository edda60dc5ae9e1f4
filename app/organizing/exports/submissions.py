"""Every submission of a phase, as CSV. A batch at a time, with no connection held between batches."""

from collections.abc import AsyncIterator, Sequence
from functools import partial

from maskboard.app.challenges.models import Phase
from maskboard.app.kit.backend import Db
from maskboard.app.submissions import views
from maskboard.app.submissions.answers import FIELD
from maskboard.app.submissions.models import Submission
from maskboard.app.submissions.schemas import SubmissionOut
from maskboard.app.teams.viewers import Viewer
from maskboard.app.web.sessions import Sessions
from maskboard.scoring.tables.spreadsheets import Cell, csv_rows

BATCH = 500
_BEFORE = ("team", "method", "status", "submitted_at")
_AFTER = (
    *("submitted_by", "finished_at", "counts", "listed", "chosen", "disqualified_reason"),
    *("filename", "sha256", "paper_url", "code_url", "description", "imported"),
)


async def submissions_csv(pool: Sessions, phase: Phase, viewer: Viewer) -> AsyncIterator[bytes]:
    """Oldest first."""
    scores = [column.name for column in phase.result_columns]
    keys = [question.key for question in phase.asked]

    def batch(db: Db, after: int) -> tuple[bytes, int | None]:
        query = views.history(phase, viewer).where(Submission.id > after)
        submissions = db.scalars(query.order_by(None).order_by(Submission.id).limit(BATCH)).all()
        shown = zip(submissions, views.present_all(db, submissions, viewer), strict=True)
        rows = (_row(out, submission.team.is_unranked, scores, keys) for submission, out in shown)
        return csv_rows(rows, first=False), submissions[-1].id if len(submissions) == BATCH else None

    yield csv_rows(
        [["submission_id", *_BEFORE, *scores, "baseline", *_AFTER, *(FIELD + key for key in keys)]]
    )
    last: int | None = 0
    while last is not None:
        rows, last = await pool.run(partial(batch, after=last), slow=True)
        yield rows


def _row(submission: SubmissionOut, baseline: bool, scores: Sequence[str], keys: Sequence[str]) -> list[Cell]:
    overall = submission.scores.overall if submission.scores else {}
    return [
        submission.id,
        *(getattr(submission, name) for name in _BEFORE),
        *(overall.get(column) for column in scores),
        baseline,
        *(getattr(submission, name) for name in _AFTER),
        *map(submission.answers.get, keys),
    ]

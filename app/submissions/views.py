"""Reading submissions, as one viewer may see them."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace

from sqlalchemy import Select, bindparam, select
from sqlalchemy.orm import joinedload

from maskboard.app.accounts.models import User
from maskboard.app.challenges.models import Phase
from maskboard.app.challenges.outlines import sentences_of
from maskboard.app.kit.backend import Db
from maskboard.app.kit.database import built_once, utcnow
from maskboard.app.kit.errors import AppError, NotFound
from maskboard.app.submissions import answers, quota
from maskboard.app.submissions.models import PARTS, Evaluation, Status, Submission
from maskboard.app.submissions.queue.claims import queue_positions
from maskboard.app.submissions.schemas import FindingOut, QuotaOut, RefusalOut, ScoresOut, SubmissionOut
from maskboard.app.submissions.versions import submission_caveats
from maskboard.app.submissions.visibility import global_scores, object_scores, sight
from maskboard.app.teams.service import participation
from maskboard.app.teams.viewers import Viewer, viewer_of

FAILED = FindingOut(
    code="server_fault",
    message="Scoring failed through a fault on the server, not in your upload. It used no attempt, and the "
    "organizers can see the cause. You can upload it again.",
)
RESCORE_FAILED = FindingOut(
    code="server_fault",
    message="Scoring against the phase's new truth failed through a fault on the server. It keeps its "
    "attempt, and the organizers can retry it.",
)


def submissions() -> Select[Submission]:
    """A query for submissions that also loads everything `present` reads."""
    related = (Submission.evaluation, Submission.team, Submission.user, Submission.file)
    return select(Submission).options(*map(joinedload, related))


def get_submission(db: Db, user: User, public_id: str) -> tuple[Submission, Viewer]:
    """Find a submission that the user may open. Another team's gets the same error as a missing one."""
    if submission := db.scalar(_by_id(), {"id": public_id}):
        viewer = viewer_of(db, submission.phase.challenge, user)
        if viewer.is_organizer or viewer.is_member(submission.team_id):
            return submission, viewer
    raise NotFound("Your team has no submission with that id.")


@built_once
def _by_id() -> Select[Submission]:
    return submissions().options(joinedload(Submission.phase)).where(Submission.public_id == bindparam("id"))


def history(phase: Phase, viewer: Viewer) -> Select[Submission]:
    """The viewer's team's submissions, or for an organizer everyone's. Newest first."""
    query = submissions().where(Submission.phase_id == phase.id).order_by(Submission.id.desc())
    return (
        query if viewer.is_organizer else query.where(Submission.team_id == (viewer.team and viewer.team.id))
    )


def present(db: Db, submission: Submission, viewer: Viewer) -> SubmissionOut:
    return present_all(db, [submission], viewer, with_objects=True)[0]


def present_all(
    db: Db, listed: Sequence[Submission], viewer: Viewer, *, with_objects: bool = False
) -> list[SubmissionOut]:
    positions = queue_positions(db, [s.id for s in listed if s.status == Status.QUEUED])
    return [_present(db, s, viewer, positions.get(s.id), with_objects) for s in listed]


def _present(
    db: Db, submission: Submission, viewer: Viewer, position: int | None, with_objects: bool
) -> SubmissionOut:
    run, status, questions = submission.evaluation, submission.status, submission.phase.asked
    seen = sight(submission.phase, viewer, submission.team_id)
    notes = [FindingOut(**note) for note in run.notes] if run else []
    problems = [FindingOut(**problem) for problem in run.problems] if run else []
    if status == Status.FAILED:
        problems = _why_it_failed(submission, problems)
    scores = None
    if overall := global_scores(submission, seen):
        objects = object_scores(submission, seen if with_objects else replace(seen, objects=False))
        sentences = sentences_of(db, run.truth_id) if run and objects else {}
        scores = ScoresOut.model_validate(
            {
                "global": overall,
                "objects": objects,
                "sentences": sentences,
                "caveats": submission_caveats(submission),
                "notes": notes,
            }
        )
        scores.part = seen.part if submission.phase.has_private_part else None
    return SubmissionOut(
        id=submission.public_id,
        status=status,
        progress=1 if status.is_final else run.progress if run else 0,
        queue_position=position,
        scores=scores,
        problems=problems,
        notes=notes,
        phase=submission.phase.reference,
        team=submission.team.name,
        submitted_by=submission.user.name if submission.user else None,
        submitted_at=submission.created_at,
        finished_at=run.finished_at if run else None,
        counts=submission.holds_attempt,
        method=submission.method,
        description=submission.description,
        paper_url=submission.paper_url,
        code_url=submission.code_url,
        answers=answers.shown(questions, submission.answers),
        missing_answers=answers.missing(questions, submission.answers),
        listed=submission.listed,
        chosen=submission.chosen,
        disqualified_reason=submission.disqualified_reason or submission.team.disqualified_reason,
        imported=submission.is_imported,
        filename=submission.filename,
        sha256=submission.file.sha256 if submission.file else None,
        file_removed_at=submission.file.removed_at if submission.file else None,
        error=run.error if run and viewer.is_organizer else None,
    )


def _why_it_failed(submission: Submission, overrun: list[FindingOut]) -> list[FindingOut]:
    if not overrun:
        return [RESCORE_FAILED if submission.holds_attempt else FAILED]
    advice = (
        "This was against the phase's new truth. It keeps its attempt."
        if submission.holds_attempt
        else "It used no attempt. Noisy masks are a common cause, so check yours before you send another zip."
    )
    remedy = "The organizers can see this, and can raise the limit and retry it."
    return [FindingOut(code=cause.code, message=f"{cause.message} {advice} {remedy}") for cause in overrun]


@dataclass(frozen=True)
class FirstResult:
    score: float | None  # in the column that ranks; None where the viewer may not see it
    truth_replaced: bool  # Otherwise the protocol has a new version.


def first_results(db: Db, listed: Sequence[Submission], viewer: Viewer) -> dict[str, FirstResult]:
    """The first result of each submission that now shows a run by another truth or version, by public id.

    Later runs are left out, because one may belong to a rescore that was discarded.
    """
    by_id = {submission.id: submission for submission in listed}
    finished = select(
        Evaluation.submission_id,
        Evaluation.purpose,
        Evaluation.truth_digest,
        Evaluation.protocol_version,
        Evaluation.scores,
    ).where(
        Evaluation.submission_id.in_(by_id),
        Evaluation.status == Status.FINISHED,
        Evaluation.scores.is_not(None),
    )
    rows = db.execute(finished.order_by(Evaluation.id.desc()))
    # A whole run's scores hold the private part, so only earlier results on the part that is seen count.
    sights = {id_: sight(one.phase, viewer, one.team_id) for id_, one in by_id.items()}
    wanted = {id_: sights[id_].part if one.phase.has_private_part else None for id_, one in by_id.items()}
    earliest = {
        row.submission_id: row
        for row in rows
        if wanted[row.submission_id] == (row.purpose if row.purpose in PARTS else None)
    }
    found = {}
    for submission_id, first in earliest.items():
        submission = by_id[submission_id]
        phase, seen = submission.phase, sights[submission_id]
        shown = submission.result_in(seen.part)
        if shown is None or shown.truth_digest is None:
            continue
        new_truth = shown.truth_digest != first.truth_digest
        if new_truth or (shown.scores and shown.protocol_version != first.protocol_version):
            score = seen.round(first.scores.get(phase.ranking_column.name)) if seen.scores else None
            found[submission.public_id] = FirstResult(score, new_truth)
    return found


def present_quota(db: Db, phase: Phase, viewer: Viewer) -> QuotaOut:
    left = quota.quota_of(db, phase, participation(db, phase, viewer.team), utcnow())
    return QuotaOut(
        **asdict(left),
        remaining=left.remaining,
        max_upload_bytes=db.settings.max_upload_bytes,
        refusal=refusal_of(lambda: quota.require_room(db, phase, viewer)),
    )


def refusal_of(check: Callable[[], object]) -> RefusalOut | None:
    """The answer that a request would get now, if `check` refuses it."""
    try:
        check()
    except AppError as error:
        return RefusalOut(status=error.status, code=error.code, detail=error.detail)
    return None

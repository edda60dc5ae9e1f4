"""Remove old zips that are nobody's entry, where the operator has asked for that. Their scores stay."""

from datetime import datetime, timedelta

from sqlalchemy import Select, select

from maskboard.app.audit.service import audit
from maskboard.app.challenges.models import Part, Phase, Ranking, ScoreVisibility
from maskboard.app.kit import files
from maskboard.app.kit.backend import Db
from maskboard.app.kit.database import lock, utcnow
from maskboard.app.kit.files import StoredFile
from maskboard.app.submissions.models import Evaluation, Status, Submission
from maskboard.app.submissions.standings import entries
from maskboard.app.teams.models import Participation, Team

# An entry outlasts the upload that replaces it by this long, so a backup under way still finds its zip.
_GRACE = timedelta(days=1)
_BATCH = 500  # Uploads to the phase wait while one batch is marked.


def remove_old_zips(db: Db) -> None:
    """Mark a batch of each phase's zips as removed, and commit. `files.delete_removed` frees the space."""
    if (days := db.settings.zip_retention_days) is None:
        return
    now = utcnow()
    old = _old_zips(now - timedelta(days=days))
    for phase in db.scalars(
        select(Phase).where(Phase.id.in_(old.with_only_columns(Submission.phase_id)))
    ).all():
        # Most rounds find nothing, and so take no lock.
        if _spare_zips(db, phase, old, now):
            lock(db, phase)
            if spare := _spare_zips(db, phase, old, now):
                for file in spare:
                    files.remove(file)
                audit(db, None, phase.challenge, "phase.zips_removed", phase.reference, zips=len(spare))
        db.commit()


def _old_zips(before: datetime) -> Select[StoredFile]:
    """The zips from before a moment, less those that a run, a retry or an organizer's ruling may need."""
    was_refunded = Submission.status.in_([Status.INVALID, Status.CANCELLED]) & ~Submission.holds_attempt
    return (
        select(StoredFile)
        .join_from(Submission, Submission.file)
        .join(Submission.team)
        .where(
            StoredFile.removed_at.is_(None),
            Submission.created_at < before,
            (Submission.status == Status.FINISHED) | was_refunded,
            ~Submission.evaluations.any(Evaluation.status.in_([Status.QUEUED, Status.RUNNING])),
            ~Submission.chosen,
            Submission.disqualified_reason.is_(None),
            Team.disqualified_reason.is_(None),
            ~Team.is_baseline,
        )
    )


def _spare_zips(db: Db, phase: Phase, old: Select[StoredFile], now: datetime) -> list[StoredFile]:
    # Where scores are hidden, the zip that stays would tell a team which of its uploads is best.
    is_undecided = phase.scores == ScoreVisibility.HIDDEN or phase.has_private_part
    if phase.pending_truth_id or (is_undecided and not phase.is_past_reveal):
        return []
    spare = old.where(Submission.phase_id == phase.id)
    if phase.ranking == Ranking.CHOSEN and phase.closes_at:
        if phase.closes_at > now:
            return []
        extended = select(Participation.team_id).filter_by(phase_id=phase.id)
        spare = spare.where(Team.id.not_in(extended.where(Participation.closes_at > now)))
    for sent_before in (None, now - _GRACE):
        entry = entries(phase, part=Part.LIVE, sent_before=sent_before).c
        spare = spare.where(Submission.id.not_in(select(entry.submission_id)))
    return list(db.scalars(spare.order_by(Submission.id).limit(_BATCH)))

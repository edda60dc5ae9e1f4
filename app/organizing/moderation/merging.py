"""Two teams become one. Attempts are counted from submissions, so moving those adds them up."""

from dataclasses import replace

from sqlalchemy import exists, update
from sqlalchemy.orm import aliased

from maskboard.app.accounts.models import User
from maskboard.app.audit.service import audit, give_names
from maskboard.app.challenges.models import Phase
from maskboard.app.kit.backend import Db
from maskboard.app.kit.database import lock, utcnow
from maskboard.app.kit.errors import AppError, Conflict, InvalidInput
from maskboard.app.organizing.disclosure.comparing import comparing
from maskboard.app.site.teams import views
from maskboard.app.submissions.models import Submission, TeamReport
from maskboard.app.submissions.quota import quota_of
from maskboard.app.teams import service
from maskboard.app.teams.models import Approval, Membership, Participation, Team
from maskboard.app.teams.schemas import MergedPhaseOut, MergePreviewOut
from maskboard.app.teams.viewers import Viewer


def preview(db: Db, viewer: Viewer, kept_id: int, absorbed_id: int) -> MergePreviewOut:
    viewer.require_organizer()
    kept, absorbed = _pair(db, viewer, kept_id, absorbed_id)
    obstacle = None
    try:
        _check(kept, absorbed)
    except AppError as refusal:
        obstacle = refusal.detail
    return MergePreviewOut(
        kept=views.present(db, kept),
        absorbed=views.present(db, absorbed),
        approval=_decision(kept.approval, absorbed.approval) or kept.approval,
        phases=[_preview_phase(db, phase, kept, absorbed) for phase in viewer.challenge.phases],
        obstacle=obstacle,
    )


def merge(db: Db, viewer: Viewer, kept_id: int, absorbed_id: int) -> Team:
    """Merge two teams, under locks that hold off uploads and results meanwhile."""
    actor, challenge = viewer.require_organizer(), viewer.challenge
    with comparing(db, challenge):
        kept, absorbed = _pair(db, viewer, kept_id, absorbed_id)
        _absorb(db, actor, kept, absorbed)
    return kept


def _absorb(db: Db, actor: User, kept: Team, absorbed: Team) -> None:
    challenge = kept.challenge
    lock(db, kept)
    lock(db, absorbed)
    _check(kept, absorbed)
    members = [member.user for member in absorbed.members]
    audit(db, actor, challenge, "team.merged", kept, absorbed=absorbed, members=members)
    if len(members) == 1:
        give_names(db, absorbed, members[0])

    kept.approval = _decision(kept.approval, absorbed.approval) or kept.approval
    # Nobody is named on the board whose own team had not chosen that.
    kept.show_members &= absorbed.show_members
    kept.show_affiliation &= absorbed.show_affiliation
    for phase in challenge.phases:
        both, standing = _combined(db, phase, kept, absorbed), service.participation(db, phase, kept)
        standing.approval, standing.closes_at = both.approval, both.closes_at
        standing.extra_attempts = both.extra_attempts
        db.add(standing)
    _move_submissions(db, kept, absorbed)
    db.execute(update(TeamReport).filter_by(team_id=absorbed.id).values(team_id=kept.id))
    db.execute(update(Membership).where(Membership.team_id == absorbed.id).values(team_id=kept.id))
    for team in (kept, absorbed):
        db.expire(team, ["members"])
    db.delete(absorbed)


def _pair(db: Db, viewer: Viewer, kept_id: int, absorbed_id: int) -> tuple[Team, Team]:
    kept, absorbed = (service.get_team(db, viewer.challenge, id_) for id_ in (kept_id, absorbed_id))
    if kept is absorbed:
        raise InvalidInput.at("other", "Choose a different team to merge with.")
    return kept, absorbed


def _check(kept: Team, absorbed: Team) -> None:
    for team in (kept, absorbed):
        # A merge would either disqualify the other team too, or undo the disqualification.
        if team.disqualified_reason is not None:
            message = f"The team {team.name!r} is disqualified. Undo that before merging."
            raise Conflict(message, code="team_disqualified")
    service.require_room(kept.challenge, len(kept.members) + len(absorbed.members))


def _decision(kept: Approval | None, absorbed: Approval | None) -> Approval | None:
    """The merged team's approval: the kept team's decision, or else the absorbed team's."""
    return kept if kept in (Approval.APPROVED, Approval.REJECTED) else absorbed or kept


def _combined(db: Db, phase: Phase, kept: Team, absorbed: Team) -> Participation:
    """The merged team's standing in a phase. Of two grants it gets the larger, not their sum."""
    first, second = (service.participation(db, phase, team) for team in (kept, absorbed))
    return Participation(
        phase_id=phase.id,
        team_id=kept.id,
        approval=_decision(first.approval, second.approval),
        extra_attempts=max(first.extra_attempts, second.extra_attempts),
        closes_at=max(filter(None, (first.closes_at, second.closes_at)), default=None),
    )


def _preview_phase(db: Db, phase: Phase, kept: Team, absorbed: Team) -> MergedPhaseOut:
    both, now = _combined(db, phase, kept, absorbed), utcnow()
    own = quota_of(db, phase, both, now)
    brought = quota_of(db, phase, service.participation(db, phase, absorbed), now)
    total = replace(own, used=own.used + brought.used, used_today=own.used_today + brought.used_today)
    return MergedPhaseOut(
        phase=phase.reference,
        used=total.used,
        limit=total.limit,
        used_today=total.used_today,
        daily_limit=total.daily_limit,
        remaining=total.remaining,
        resets_at=None if total.limit and total.used >= total.limit else total.resets_at,
        closes_at=total.closes_at,
        approval=both.approval,
    )


def _move_submissions(db: Db, kept: Team, absorbed: Team) -> None:
    """Move the submissions. Where both teams have a chosen entry or a key, the kept one's stays."""
    moving = update(Submission).where(Submission.team_id == absorbed.id)
    moving = moving.execution_options(synchronize_session=False)
    staying = aliased(Submission)
    clash = exists().where(staying.team_id == kept.id, staying.phase_id == Submission.phase_id)
    same_key = clash.where(staying.idempotency_key == Submission.idempotency_key)
    db.execute(moving.where(same_key).values(idempotency_key=None))
    db.execute(moving.where(Submission.chosen, clash.where(staying.chosen)).values(chosen=False))
    db.execute(moving.values(team_id=kept.id))

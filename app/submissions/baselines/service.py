"""A baseline is a team with no members. It has no limits, no window and no rank."""

from fastapi import Request
from pydantic import Field
from sqlalchemy import Select, select, update

from maskboard.app.accounts.dependencies import identify
from maskboard.app.accounts.models import User
from maskboard.app.accounts.uploads import ReceivedFile
from maskboard.app.audit.service import audit
from maskboard.app.challenges.models import Challenge, Phase
from maskboard.app.kit import files
from maskboard.app.kit.backend import Db
from maskboard.app.kit.database import lock
from maskboard.app.kit.errors import Conflict, NotFound
from maskboard.app.kit.text import Input, Name, name_key
from maskboard.app.submissions import views
from maskboard.app.submissions.models import Submission
from maskboard.app.submissions.queue.settling import lock_submission
from maskboard.app.submissions.receiving import as_upload, receive_zip
from maskboard.app.submissions.schemas import Description, SubmissionOut
from maskboard.app.submissions.service import (
    Upload,
    check_lengths,
    commit_upload,
    repeated,
    require_truth,
    require_zip_phase,
)
from maskboard.app.submissions.standings import entries
from maskboard.app.teams.dependencies import PhaseAddress
from maskboard.app.teams.models import Approval, Team
from maskboard.app.teams.service import find_team
from maskboard.app.teams.viewers import Viewer
from maskboard.app.web.pages import parse_form
from maskboard.app.web.sessions import sessions


class NewBaseline(Description):
    name: Name = Field(description="Stands on the leaderboard where a team's name would.")


class BaselineListing(Input):
    listed: bool


def baselines(challenge: Challenge) -> Select[Submission]:
    """Every upload of a baseline, newest first."""
    query = views.submissions().join(Submission.team).order_by(Submission.id.desc())
    return query.where(Team.challenge_id == challenge.id, Team.is_baseline, ~Team.is_past_entry)


def on_boards(db: Db, challenge: Challenge) -> set[str]:
    """The public ids of the uploads that stand for their baselines. Each phase's `ranking` picks them."""
    shown: set[str] = set()
    for phase in eligible_phases(challenge):
        entry = entries(phase).c
        standing = select(entry.submission_id).where(entry.is_baseline)
        shown.update(db.scalars(select(Submission.public_id).where(Submission.id.in_(standing))))
    return shown


def eligible_phases(challenge: Challenge) -> list[Phase]:
    return [phase for phase in challenge.phases if phase.truth_id and phase.protocol.takes_uploads]


def precheck(phase: Phase, viewer: Viewer) -> None:
    """Refuse what can be refused before the body is read."""
    viewer.require_organizer()
    require_zip_phase(phase)
    require_truth(phase)


def add(db: Db, phase: Phase, viewer: Viewer, name: str, upload: Upload) -> Submission:
    organizer = viewer.require_organizer()
    check_lengths(db, upload.about)
    with files.storing(db, "submissions", upload.content) as file:
        lock(db, phase.challenge)
        lock(db, phase)
        precheck(phase, viewer)
        team = _baseline_team(db, phase.challenge, name)
        if team.id is not None and (earlier := repeated(db, phase, team, file, upload.idempotency_key)):
            db.commit()
            return earlier
        submission = Submission(phase=phase, team=team, user=organizer, created_at=upload.arrived_at)
        db.add(submission)
        audit(db, organizer, phase.challenge, "baseline.added", team, phase=phase.reference)
        commit_upload(db, submission, file, upload)
    return submission


def sent_with_key(db: Db, phase: Phase, key: str) -> Submission | None:
    in_phase = baselines(phase.challenge).where(Submission.phase_id == phase.id)
    return db.scalar(in_phase.where(Submission.idempotency_key == key).limit(1))


def set_listed(db: Db, viewer: Viewer, public_id: str, listed: bool) -> Submission:
    """Show this upload as its baseline's only entry, or hide the baseline with all its older uploads."""
    organizer = viewer.require_organizer()
    submission = db.scalar(baselines(viewer.challenge).where(Submission.public_id == public_id))
    if submission is None:
        raise NotFound("This challenge has no baseline with that id.")
    lock_submission(db, submission)
    phase, team = submission.phase, submission.team
    wanted = (Submission.id == submission.id) & listed
    changed = db.scalars(
        update(Submission)
        .where(Submission.team_id == team.id, Submission.phase_id == phase.id, Submission.listed != wanted)
        .values(listed=wanted)
        .returning(Submission.id),
        execution_options={"synchronize_session": False},
    ).all()
    if changed:
        action = "baseline.listed" if listed else "baseline.unlisted"
        audit(db, organizer, viewer.challenge, action, team, phase=phase.reference, submission=public_id)
    db.refresh(submission)
    db.commit()
    return submission


def _baseline_team(db: Db, challenge: Challenge, name: str) -> Team:
    team = find_team(db, challenge, name)
    if team is None:
        team = Team(
            challenge=challenge,
            name=name,
            name_key=name_key(name),
            approval=Approval.APPROVED,
            is_baseline=True,
        )
        db.add(team)
    elif not team.is_baseline:
        message = f"A team is named {team.name!r}. Give the baseline another name."
        raise Conflict(message, code="name_taken", fields={"name": message})
    return team


async def receive(request: Request, address: PhaseAddress, key: str | None = None) -> SubmissionOut:
    def permitted(db: Db, user: User) -> None:
        precheck(*address.look_up(db, user))

    def store(db: Db, user: User, file: ReceivedFile) -> SubmissionOut:
        name, upload = parse_form(NewBaseline, file.fields).name, as_upload(file, key)
        phase, viewer = address.look_up(db, user)
        return views.present(db, add(db, phase, viewer, name, upload), viewer)

    def recall(db: Db, upload_id: str) -> SubmissionOut | None:
        phase, viewer = address.look_up(db, identify(db, request))
        viewer.require_organizer()
        if earlier := sent_with_key(db, phase, key or upload_id):
            return views.present(db, earlier, viewer)
        return None

    max_bytes = sessions(request).backend.settings.max_upload_bytes
    return await receive_zip(request, address, max_bytes, permitted, store, recall)

"""What is a user's own, and what their erasure makes of it. Every row is found by id, never by its text."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import exists, select

from maskboard.app.accounts.models import User
from maskboard.app.audit.models import AuditEvent, AuditName
from maskboard.app.kit.backend import Db
from maskboard.app.kit.database import Base
from maskboard.app.kit.files import StoredFile
from maskboard.app.submissions.answers import FIELD
from maskboard.app.submissions.models import Evaluation, Status, Submission, TeamReport
from maskboard.app.submissions.storage import without_a_score
from maskboard.app.teams.models import Membership, Team
from maskboard.app.teams.viewers import teams_of

REMOVED = "[removed]"


@dataclass(frozen=True)
class Edit:
    """New values for some columns of one row."""

    row: Base
    values: dict[str, Any]

    @property
    def changes(self) -> dict[str, Any]:
        return {name: new for name, new in self.values.items() if getattr(self.row, name) != new}


def is_alone(team: Team, user: User) -> bool:
    return [member.user_id for member in team.members] == [user.id]


def teams_with_their_name(db: Db, user: User) -> Sequence[Team]:
    """Return the teams in which they are alone, and those that are still named after them."""
    alone = Team.id.in_(team.id for team in teams_of(db, user) if is_alone(team, user))
    owned = select(AuditName.team_id).filter_by(owner_id=user.id)
    named = Team.id.in_(owned) & Team.id.in_(owned.where(AuditName.name == Team.name))
    return db.scalars(select(Team).where(alone | named).order_by(Team.id)).all()


def reports(db: Db, user: User, *, of_teammates_too: bool = False) -> Sequence[TeamReport]:
    """Return the PDFs that they filed. A PDF names its authors, and cannot be edited."""
    theirs = TeamReport.user_id == user.id
    if of_teammates_too:
        theirs |= exists().where(Membership.team_id == TeamReport.team_id, Membership.user_id == user.id)
    return db.scalars(select(TeamReport).where(theirs).order_by(TeamReport.id)).all()


def needless_zips(db: Db, user: User) -> Iterator[StoredFile]:
    """Yield their zips that have no score. Teammates may still want one that failed to be retried."""
    for team in teams_of(db, user):
        zips = without_a_score(team).where(Submission.user_id == user.id)
        yield from db.scalars(
            zips if is_alone(team, user) else zips.where(Submission.status != Status.FAILED)
        )


def texts(db: Db, user: User, *, keep_methods: bool) -> list[Edit]:
    """Return the edits that clear what they sent, and the copies that the server made of it."""
    sent = select(Submission).filter_by(user_id=user.id).order_by(Submission.id)
    submissions = {row.public_id: _cleared(row, keep_methods) for row in db.scalars(sent)}
    runs = select(Evaluation).join(Evaluation.submission).where(Submission.user_id == user.id)
    history = select(AuditEvent).where(AuditEvent.subject.in_(sent.with_only_columns(Submission.public_id)))
    edits = [
        *submissions.values(),
        *map(_without_findings, db.scalars(runs)),
        *(
            _without_earlier_values(event, submissions[event.subject])
            for event in db.scalars(history)
            if event.action == "submission.edited"
        ),
    ]
    return [edit for edit in edits if edit.changes]


def _cleared(submission: Submission, keep_methods: bool) -> Edit:
    values: dict[str, Any] = {"filename": "", "idempotency_key": None}
    if not submission.team.is_baseline:  # A baseline's description is the challenge's, like its pages.
        options = {question.key: question.options for question in submission.phase.asked}
        values |= dict.fromkeys(
            ["description", "paper_url", "code_url"] + ["method"] * (not keep_methods), ""
        )
        values["answers"] = {
            key: one for key, one in submission.answers.items() if one in options.get(key, ())
        }
    return Edit(submission, values)


def _without_findings(run: Evaluation) -> Edit:
    """Keep only the findings' codes, because their words can quote the folders in a zip."""
    names = ["notes", "problems"] if run.status == Status.INVALID else ["notes"]
    return Edit(
        run,
        {name: [{"code": one["code"], "message": REMOVED} for one in getattr(run, name)] for name in names},
    )


def _without_earlier_values(event: AuditEvent, cleared: Edit) -> Edit:
    kept = {FIELD + key for key in cleared.values.get("answers", ())}
    details = {
        name: [value and REMOVED for value in old_and_new]
        for name, old_and_new in event.details.items()
        if ("answers" if name.startswith(FIELD) else name) in cleared.values and name not in kept
    }
    return Edit(event, {"details": event.details | details})

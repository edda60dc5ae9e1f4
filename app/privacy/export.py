"""All that the server holds about one person, as a file that the API and the pages both serve."""

from collections.abc import Callable
from typing import Any

from fastapi import APIRouter, Response
from sqlalchemy import ColumnElement, select

from maskboard.app.accounts.dependencies import CurrentUser, ManagedUser
from maskboard.app.accounts.models import User
from maskboard.app.audit.models import AuditEvent, AuditName
from maskboard.app.audit.views import with_names
from maskboard.app.challenges.models import Challenge, Phase
from maskboard.app.kit.backend import Db
from maskboard.app.kit.database import Base, utcnow
from maskboard.app.kit.errors import Forbidden, NotFound
from maskboard.app.organizing.announcements.models import Announcement
from maskboard.app.privacy.inventory import ACCOUNT_EXPORTED, USER_LINKS
from maskboard.app.privacy.schemas import PersonalDataOut
from maskboard.app.submissions.models import Submission
from maskboard.app.submissions.visibility import global_scores, sight
from maskboard.app.teams.models import Team
from maskboard.app.teams.viewers import Viewer, viewer_of
from maskboard.app.web.paths import API
from maskboard.app.web.sessions import DbDep

# An id means nothing to the reader, so these are given by name.
_NAMED: dict[str, tuple[type[Base], str]] = {
    "challenge_id": (Challenge, "slug"),
    "phase_id": (Phase, "reference"),
    "team_id": (Team, "name"),
    "announcement_id": (Announcement, "path"),
}


def personal_data(db: Db, user: User) -> PersonalDataOut:
    records: dict[str, list[dict[str, Any]]] = {}
    results = _results_as_seen_by(db, user)
    for link in USER_LINKS:
        model = link.column.class_
        rows = db.scalars(select(model).where(link.column == user.id).order_by(model.id))
        records.setdefault(model.__tablename__, []).extend(
            _columns(db, row, link.exported) | (results(row) if model is Submission else {}) for row in rows
        )
    them = (AuditName.owner_id == user.id) & ~AuditName.is_team
    records["audit_events"] = _events(db, AuditEvent.actor_name.has(them), "challenge_id at action")
    about_them = AuditEvent.challenge_id.is_(None) & AuditEvent.subject_name.has(them)
    records["account_changes"] = _events(db, about_them, "at action")
    return PersonalDataOut(
        exported_at=utcnow(), account=_columns(db, user, ACCOUNT_EXPORTED), records=records
    )


def _events(db: Db, condition: ColumnElement[bool], names: str) -> list[dict[str, Any]]:
    events = db.scalars(select(AuditEvent).where(condition).order_by(AuditEvent.id)).all()
    return [
        _columns(db, event, names) | {"subject": shown.subject, "details": shown.details}
        for event, shown in zip(events, with_names(db, events), strict=True)
    ]


def _columns(db: Db, row: Base, names: str) -> dict[str, Any]:
    values = {}
    for name in names.split():
        value = getattr(row, name)
        if name in _NAMED:
            model, attribute = _NAMED[name]
            values[name.removesuffix("_id")] = value and getattr(db.get_one(model, value), attribute)
        else:
            values[name] = value
    return values


def _results_as_seen_by(db: Db, user: User) -> Callable[[Submission], dict[str, Any]]:
    viewers: dict[int, Viewer | None] = {}

    def results(submission: Submission) -> dict[str, Any]:
        challenge = submission.phase.challenge
        if challenge.id not in viewers:
            try:
                viewers[challenge.id] = viewer_of(db, challenge, user)
            except (NotFound, Forbidden):  # It is unpublished, or they organize it and lack a second factor.
                viewers[challenge.id] = None
        viewer = viewers[challenge.id]
        return {
            "scores": viewer
            and global_scores(submission, sight(submission.phase, viewer, submission.team_id)),
            "file": f"{API}{submission.path}/file" if submission.file_id else None,
        }

    return results


downloads = APIRouter()


@downloads.get("/account/export", response_model=PersonalDataOut)
def export_own_data(db: DbDep, user: CurrentUser) -> Response:
    """All that this server holds about you, but no secret, and no score that is still hidden from you."""
    return _as_file(personal_data(db, user))


@downloads.get("/admin/users/{id}/export", response_model=PersonalDataOut)
def export_users_data(db: DbDep, user: ManagedUser) -> Response:
    """The file that this user would get, to pass on to them. For admins."""
    return _as_file(personal_data(db, user))


def _as_file(data: PersonalDataOut) -> Response:
    saved_as = {"Content-Disposition": f'attachment; filename="maskboard-account-{data.account["id"]}.json"'}
    return Response(data.model_dump_json(indent=2), media_type="application/json", headers=saved_as)

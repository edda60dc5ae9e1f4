from typing import Protocol

from pydantic_core import to_jsonable_python
from sqlalchemy import insert, select, update

from maskboard.app.audit.models import NAME_ID, AuditEvent, AuditName
from maskboard.app.kit.backend import Db
from maskboard.app.kit.database import Base


class Named(Protocol):
    """A user or a team."""

    __tablename__: str

    @property
    def id(self) -> int: ...

    @property
    def name(self) -> str: ...


def audit(
    db: Db,
    actor: Named | None,
    challenge: Base | None,
    action: str,
    subject: str | Named,
    /,
    **details: object,
) -> None:
    """Record a change in the caller's transaction, so that both are committed or neither is.

    Pass a user or a team as its row, here and in `details`. A name that is passed as text is never erased.
    """
    db.add(
        AuditEvent(
            challenge_id=challenge.id if challenge else None,
            actor_name_id=_name_id(db, actor) if actor else None,
            action=action,
            subject_name_id=None if isinstance(subject, str) else _name_id(db, subject),
            subject=subject if isinstance(subject, str) else "",
            details=to_jsonable_python(details, fallback=lambda row: reference(db, row)),
        )
    )


def reference(db: Db, row: Named) -> dict[str, int]:
    """Return what stands in `details` for a user or a team, under the name that it has at this moment."""
    return {NAME_ID: _name_id(db, row)}


def give_names(db: Db, team: Named, user: Named) -> None:
    """Make the names that a team has had so far the user's own, so that they are erased with the account."""
    _name_id(db, team)
    db.execute(update(AuditName).filter_by(team_id=team.id, owner_id=None).values(owner_id=user.id))


def _name_id(db: Db, row: Named) -> int:
    if row in db.new:
        db.flush()
    is_team = row.__tablename__ == "teams"
    values = {"name": row.name, "is_team": is_team, "team_id" if is_team else "owner_id": row.id}
    with db.no_autoflush:  # The caller's change may be half made.
        known = db.scalar(select(AuditName.id).filter_by(**values).limit(1))
        return known or db.execute(insert(AuditName).values(values).returning(AuditName.id)).scalar_one()

"""Close sessions that their client has left."""

from datetime import timedelta

from sqlalchemy import select

from maskboard.app.interactive import closing, service
from maskboard.app.interactive.models import Session, SessionState
from maskboard.app.kit.backend import Db
from maskboard.app.kit.database import utcnow

AFTER_DEADLINE = timedelta(seconds=30)  # for masks that arrived in time, and are still being scored


def close_abandoned(db: Db) -> None:
    """Workers call this on their rounds, any number of them at once."""
    for session in db.scalars(select(Session).filter_by(state=SessionState.OPEN)).all():
        if _is_over(db, session) and closing.lock_if_open(db, session) and _is_over(db, session):
            closing.close(db, session, SessionState.ABANDONED)
        db.commit()


def _is_over(db: Db, session: Session) -> bool:
    if session.expires_at <= utcnow():
        return True
    return session.submission_id is not None and service.is_too_late(db, session, utcnow() - AFTER_DEADLINE)

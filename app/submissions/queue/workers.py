"""Which workers are alive."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from sqlalchemy import delete, select
from sqlalchemy.orm import Mapped, mapped_column

from maskboard.app.kit.backend import Db
from maskboard.app.kit.database import Base, utcnow


class WorkerPresence(Base):
    __tablename__ = "workers"

    name: Mapped[str] = mapped_column(unique=True)
    started_at: Mapped[datetime] = mapped_column(default=utcnow)
    seen_at: Mapped[datetime] = mapped_column(default=utcnow)


def announce(db: Db, name: str) -> None:
    presence = db.scalar(select(WorkerPresence).filter_by(name=name)) or WorkerPresence(name=name)
    presence.seen_at = utcnow()
    db.add(presence)
    db.execute(delete(WorkerPresence).where(WorkerPresence.seen_at < utcnow() - timedelta(days=1)))
    db.commit()


def leave(db: Db, name: str) -> None:
    db.execute(delete(WorkerPresence).filter_by(name=name))
    db.commit()


def live_workers(db: Db) -> Sequence[WorkerPresence]:
    recent = WorkerPresence.seen_at > utcnow() - timedelta(seconds=db.settings.lease_seconds)
    return db.scalars(select(WorkerPresence).where(recent).order_by(WorkerPresence.name)).all()

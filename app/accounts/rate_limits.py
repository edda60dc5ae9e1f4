"""Fixed-window counters that every web process shares."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import case, delete, literal, update
from sqlalchemy.dialects import postgresql, sqlite

from maskboard.app.accounts.models import RateCounter
from maskboard.app.kit.backend import Db
from maskboard.app.kit.database import UtcDateTime, utcnow
from maskboard.app.kit.errors import RateLimited


@dataclass(frozen=True)
class Limit:
    key: str
    tries: int
    window: timedelta


def spend(db: Db, key: str, *, limit: int, window: timedelta, what: str) -> None:
    """Count one try before it is made, so that parallel tries cannot slip under the limit. Commits."""
    now = utcnow()
    insert = postgresql.insert if db.backend.engine.dialect.name == "postgresql" else sqlite.insert
    lapsed = RateCounter.expires_at <= now
    count, expires_at = db.execute(
        insert(RateCounter)
        .values(key=_hashed(key), count=1, expires_at=now + window)
        .on_conflict_do_update(
            index_elements=["key"],
            set_={
                "count": case((lapsed, 1), else_=RateCounter.count + 1),
                "expires_at": case(
                    (lapsed, literal(now + window, UtcDateTime)), else_=RateCounter.expires_at
                ),
            },
        )
        .returning(RateCounter.count, RateCounter.expires_at)
    ).one()
    db.commit()
    if count > limit:
        wait = (expires_at - now).total_seconds()
        raise RateLimited(f"Too many {what}. Try again in {int(wait // 60) + 1} min.", retry_after=wait)


def spend_all(db: Db, limits: Iterable[Limit], *, what: str) -> None:
    """A try that one limit refuses is not made, so it does not count against the others."""
    spent: list[str] = []
    try:
        for limit in limits:
            spend(db, limit.key, limit=limit.tries, window=limit.window, what=what)
            spent.append(limit.key)
    except RateLimited:
        for key in spent:
            give_back(db, key)
        db.commit()
        raise


def give_back(db: Db, key: str) -> None:
    db.execute(update(RateCounter).where(RateCounter.key == _hashed(key)).values(count=RateCounter.count - 1))


def forget_lapsed(db: Db) -> None:
    db.execute(delete(RateCounter).where(RateCounter.expires_at < utcnow()))
    db.commit()


def _hashed(key: str) -> str:
    """Keys are stored hashed, because they hold IP addresses, and passwords typed as a name by mistake."""
    return hashlib.sha256(key.encode()).hexdigest()

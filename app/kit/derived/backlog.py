"""A worker's side: make what is wanted, and forget what no longer is."""

from datetime import timedelta

from sqlalchemy import delete, select, update

from maskboard.app.kit.backend import Db
from maskboard.app.kit.database import utcnow
from maskboard.app.kit.derived import store
from maskboard.app.kit.derived.models import Derivation
from maskboard.app.kit.derived.recipes import RECIPES, Outdated, from_key
from maskboard.scoring.problems.protocols import MissingProtocol

# Other workers leave a task alone for this long, times its tries. Making one twice does no harm.
HEAD_START = timedelta(minutes=1)
KEPT_UNWANTED = timedelta(days=7)


def make_next(db: Db, *, only_urgent: bool = False, passed_over: set[int] | None = None) -> bool:
    """Make the next batch, or return False if none is due. What a request has missed comes first.

    `passed_over` collects the ids of those whose protocol this worker lacks. They are left to another.
    """
    passed_over = set() if passed_over is None else passed_over
    due = (~Derivation.ready, Derivation.not_before <= utcnow(), Derivation.kind.in_(RECIPES))
    waiting = select(Derivation.id, Derivation.kind, Derivation.tries).where(*due).order_by(Derivation.id)
    waiting = waiting.where(Derivation.id.not_in(passed_over))
    for urgent in (True,) if only_urgent else (True, False):
        if first := db.execute(waiting.where(Derivation.urgent == urgent).limit(1)).first():
            break
    else:
        return False
    ids = [first.id]
    if not first.tries:  # One that has failed goes alone, so that it cannot hold up others.
        alike = (Derivation.kind == first.kind, Derivation.urgent == urgent, Derivation.tries == 0)
        ids = list(db.scalars(waiting.where(*alike).limit(RECIPES[first.kind].made_together)))
    tries = first.tries + 1
    claim = update(Derivation).where(Derivation.id.in_(ids), *due)
    claim = claim.values(tries=tries, not_before=utcnow() + HEAD_START * tries)
    keys = db.scalars(claim.returning(Derivation.key)).all()
    db.commit()
    try:
        store.make(db, [from_key(key) for key in keys])
    except Outdated:
        db.execute(delete(Derivation).where(Derivation.key.in_(keys), ~Derivation.ready))
        db.commit()
    except MissingProtocol:
        db.execute(update(Derivation).where(Derivation.id.in_(ids)).values(tries=1, not_before=utcnow()))
        db.commit()
        if len(ids) == 1:  # Of a batch, each is now tried alone.
            passed_over.update(ids)
    return True


def forget_unwanted(db: Db) -> None:
    """Delete what nobody has wanted for a week, such as tests against an earlier leader."""
    db.execute(delete(Derivation).where(Derivation.wanted_at < utcnow() - KEPT_UNWANTED))
    db.commit()

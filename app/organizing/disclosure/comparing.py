"""The one way to commit a change to a challenge: compare before and after, and have the result confirmed."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from sqlalchemy import event, inspect
from sqlalchemy.orm import ORMExecuteState, Session, object_session

from maskboard.app.challenges.access import lock_challenge
from maskboard.app.challenges.content.models import ChallengeImage, ChallengePage
from maskboard.app.challenges.downloads.models import HostedFile
from maskboard.app.challenges.models import Challenge, Phase, Track
from maskboard.app.kit.backend import Confirm, Db
from maskboard.app.kit.database import Base
from maskboard.app.kit.errors import NeedsConfirmation
from maskboard.app.organizing.disclosure.facts import Fact, consequences
from maskboard.app.organizing.disclosure.hosting import hosting_facts
from maskboard.app.organizing.disclosure.listing import disclosures
from maskboard.app.organizing.disclosure.state import read_answers, read_phase
from maskboard.app.teams.models import Participation

_COMPARED_ROWS = (Challenge, Track, Phase, ChallengePage, ChallengeImage, HostedFile)
# Every other column of those rows, including any that is added later, changes only inside `comparing`.
_FREE_COLUMNS = {"title", "description", "data", "rules", "terms", "text", "invite_code"}


@dataclass
class Comparison:
    confirm: Confirm  # The caller may put a fuller question in its place.


def name_settings(db: Db, *names: str) -> None:
    """Say that this request asks for these settings by name, which confirms them and nothing else."""
    db.info["named"] = {*db.info.get("named", ()), *names}


@contextmanager
def comparing(db: Db, challenge: Challenge) -> Iterator[Comparison]:
    """Lock the challenge, and commit the block's changes once their consequences are confirmed."""
    comparison = db.info["comparison"] = Comparison(db.confirm or _refuse_any)
    try:
        is_new = challenge.id is None
        if not is_new:
            lock_challenge(db, challenge)
        # These are read once: no change touches them, and an upload that arrives meanwhile is no change.
        answers = {} if is_new else read_answers(db, challenge)

        def facts(*, all_rules: bool) -> list[Fact]:
            db.flush()
            phases = [read_phase(db, phase, answers.get(phase.id, {})) for phase in challenge.phases]
            return [*disclosures(challenge, phases, all_rules=all_rules), *hosting_facts(db, challenge)]

        before = [] if is_new else facts(all_rules=True)
        yield comparison
        comparison.confirm(consequences(before, facts(all_rules=False), db.info.get("named", ())))
    finally:
        del db.info["comparison"]
    db.commit()


def _refuse_any(found: list[str]) -> None:
    if found:
        raise NeedsConfirmation(found)


# The listeners below make a route or a command fail if it changes a challenge without the comparison.


@event.listens_for(Base, "before_insert", propagate=True)
@event.listens_for(Base, "before_delete", propagate=True)
def _guard_whole_row(_mapper: object, _connection: object, row: Base) -> None:
    if isinstance(row, _COMPARED_ROWS):
        _require_comparison(row)


@event.listens_for(Base, "before_update", propagate=True)
def _guard_columns(_mapper: object, _connection: object, row: Base) -> None:
    if isinstance(row, _COMPARED_ROWS) and _changed_columns(row) - _FREE_COLUMNS:
        _require_comparison(row)


@event.listens_for(Participation, "before_insert")
@event.listens_for(Participation, "before_update")
def _guard_grant(_mapper: object, _connection: object, row: Participation) -> None:
    if any(getattr(row, name) for name in _changed_columns(row) & {"extra_attempts", "closes_at"}):
        _require_comparison(row)


@event.listens_for(Db, "do_orm_execute")
def _guard_statement(run: ORMExecuteState) -> None:
    """Refuse an SQL statement that changes a compared row, since `comparing` would miss it."""
    if run.is_select or run.execution_options.get("uncompared") or not _serves_a_user(run.session):
        return
    if run.bind_mapper and issubclass(run.bind_mapper.class_, _COMPARED_ROWS):
        raise RuntimeError(f"A {run.bind_mapper.class_.__name__} may change only through its attributes.")


@event.listens_for(Db, "before_commit")
def _guard_commit(db: Db) -> None:
    if "comparison" in db.info and not db.in_nested_transaction():
        raise RuntimeError("Nothing may commit inside `comparing`, because nothing is confirmed yet.")


def _require_comparison(row: Base) -> None:
    db = object_session(row)
    if db and _serves_a_user(db) and "comparison" not in db.info:
        raise RuntimeError(f"A {type(row).__name__} may change only inside `comparing`.")


def _serves_a_user(db: Session) -> bool:
    return isinstance(db, Db) and db.confirm is not None


def _changed_columns(row: Base) -> set[str]:
    state = inspect(row)
    return {
        column.key for column in state.mapper.column_attrs if state.attrs[column.key].history.has_changes()
    }

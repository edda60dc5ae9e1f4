"""The one way to commit a change to a challenge: compare before and after, and have the result confirmed."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from sqlalchemy import event, inspect

from maskboard.app.backend import Confirm, Db
from maskboard.app.challenges.face_models import ChallengeImage, ChallengePage
from maskboard.app.challenges.locks import lock_challenge
from maskboard.app.challenges.models import Challenge, Phase, Track
from maskboard.app.database import Base
from maskboard.app.disclosure.facts import Fact, consequences
from maskboard.app.disclosure.listing import disclosures
from maskboard.app.disclosure.state import read_answers, read_phase
from maskboard.app.errors import NeedsConfirmation

_COMPARED_ROWS = (Challenge, Track, Phase, ChallengePage, ChallengeImage)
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
            return disclosures(challenge, phases, all_rules=all_rules)

        before = [] if is_new else facts(all_rules=True)
        yield comparison
        comparison.confirm(consequences(before, facts(all_rules=False), db.info.get("named", ())))
        db.commit()
    finally:
        del db.info["comparison"]


def _refuse_any(found: list[str]) -> None:
    if found:
        raise NeedsConfirmation(found)


@event.listens_for(Db, "before_flush")
def _require_comparison(db: Db, *_flush: object) -> None:
    """Make a route or a command fail if it changes a challenge outside `comparing`."""
    if db.confirm is None or "comparison" in db.info:
        return
    changed = (row for row in db.dirty if isinstance(row, _COMPARED_ROWS) and _has_compared_change(row))
    for row in (*db.new, *db.deleted, *changed):
        if isinstance(row, _COMPARED_ROWS):
            raise RuntimeError(f"A {type(row).__name__} may change only inside `comparing`.")


def _has_compared_change(row: Base) -> bool:
    state = inspect(row)
    # Setting a phase's truth changes its column only during the flush.
    references = [link for link in state.mapper.relationships if not link.uselist]
    names = {attribute.key for attribute in (*state.mapper.column_attrs, *references)} - _FREE_COLUMNS
    return any(state.attrs[name].history.has_changes() for name in names)

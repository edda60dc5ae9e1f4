"""Put past results on a phase's leaderboard, and take them off again.

Each is a submission of a memberless team of its own, so the leaderboard's query ranks it like any other,
and a live team may have the same name.
"""

import hashlib
from collections import Counter
from collections.abc import Sequence

from sqlalchemy import Select, delete, exists, select
from sqlalchemy.orm import contains_eager

from maskboard.app.accounts.models import User
from maskboard.app.audit.service import audit
from maskboard.app.challenges.models import Phase
from maskboard.app.imports.past_results.reading import read_entries
from maskboard.app.imports.past_results.schemas import PastEntry, PastResultsOut, ReadingChoices
from maskboard.app.kit.backend import Db
from maskboard.app.kit.database import lock, utcnow
from maskboard.app.kit.errors import Conflict
from maskboard.app.kit.text import name_key
from maskboard.app.submissions.models import PastImport, Status, Submission
from maskboard.app.submissions.queue.settling import list_one_past_entry, rank_score
from maskboard.app.submissions.schemas import Description
from maskboard.app.teams.models import Approval, Team


def imports(db: Db, phase: Phase) -> Sequence[PastImport]:
    """The phase's imports: the one on the board, and then the one before it."""
    return db.scalars(select(PastImport).filter_by(phase_id=phase.id).order_by(PastImport.id.desc())).all()


def past_submissions(phase: Phase) -> Select[Submission]:
    """The imported entries, and the zips that were sent for them."""
    joined = select(Submission).join(Submission.team).options(contains_eager(Submission.team))
    return joined.where(Submission.phase_id == phase.id, Team.is_past_entry)


def preview(db: Db, phase: Phase, content: bytes, choices: ReadingChoices) -> PastResultsOut:
    if not phase.protocol.takes_uploads:
        raise Conflict("Only a phase that takes zips can take past results.", code="interactive_phase")
    read, earlier = read_entries(db, phase, content, choices), imports(db, phase)
    read.replaces = len(earlier[0].entries) if earlier else 0
    return read


def import_results(
    db: Db, actor: User | None, phase: Phase, content: bytes, choices: ReadingChoices
) -> PastResultsOut:
    _lock(db, phase)
    read, earlier = preview(db, phase, content, choices), imports(db, phase)
    entries = [entry.model_dump(mode="json") for entry in read.entries]
    if not earlier or earlier[0].entries != entries:  # A repeat must not use up the undo.
        for old in earlier[1:]:
            db.delete(old)
        db.add(PastImport(phase_id=phase.id, entries=entries))
        _show(db, phase, read.entries)
    details = {
        "entries": len(entries),
        "replaced": read.replaces,
        "sha256": hashlib.sha256(content).hexdigest(),
    }
    audit(db, actor, phase.challenge, "past_results.imported", phase.reference, **details)
    db.commit()
    return read


def undo(db: Db, actor: User | None, phase: Phase, import_id: int | None = None) -> int:
    """Go back to the import before, or to none. Returns how many entries that has."""
    _lock(db, phase)
    if not (kept := imports(db, phase)):
        raise Conflict("This phase has no imported results.", code="nothing_to_undo")
    if import_id not in (None, kept[0].id):
        raise Conflict("The imported results have changed since this page was drawn. Look again.")
    db.delete(kept[0])
    entries = [PastEntry.model_validate(entry) for entry in kept[1].entries] if kept[1:] else []
    _show(db, phase, entries)
    details = {"removed": len(kept[0].entries), "restored": len(entries)}
    audit(db, actor, phase.challenge, "past_results.undone", phase.reference, **details)
    db.commit()
    return len(entries)


def _lock(db: Db, phase: Phase) -> None:
    lock(db, phase.challenge)
    lock(db, phase)


def _show(db: Db, phase: Phase, entries: Sequence[PastEntry]) -> None:
    """Put these entries on the board. A known one keeps its id, and no scored zip is removed."""
    existing = db.scalars(past_submissions(phase)).all()
    teams = {submission.team.name_key: submission.team for submission in existing}
    imported = {submission.team.name_key: submission for submission in existing if submission.is_imported}
    for key, entry in _by_key(phase, entries).items():
        team = teams.get(key) or Team(
            challenge_id=phase.challenge.id,
            name_key=key,
            approval=Approval.APPROVED,
            is_baseline=True,
            is_past_entry=True,
        )
        team.name = entry.team
        submission = imported.pop(key, None) or Submission(
            phase_id=phase.id, team=team, status=Status.FINISHED, holds_attempt=False
        )
        for name in Description.model_fields:
            setattr(submission, name, getattr(entry, name))
        submission.created_at, submission.is_dated = entry.date or utcnow(), entry.date is not None
        submission.imported_scores = {c.name: entry.scores.get(c.name) for c in phase.protocol.columns}
        submission.rank_score = rank_score(phase, submission.imported_scores)
        db.add(submission)
    for submission in imported.values():
        db.delete(submission)
    db.flush()
    emptied = Team.id.in_([team.id for team in teams.values()]) & ~exists().where(
        Submission.team_id == Team.id
    )
    db.execute(delete(Team).where(emptied), execution_options={"synchronize_session": False})
    for team in {submission.team for submission in existing if not submission.is_imported}:
        list_one_past_entry(db, team)


def _by_key(phase: Phase, entries: Sequence[PastEntry]) -> dict[str, PastEntry]:
    """Key the entries so that a later file finds them. No live team's key has capitals, as these do."""
    seen, keyed = Counter[tuple[str, str]](), {}
    for entry in entries:
        identity = name_key(entry.team), entry.old_id or name_key(entry.method)
        seen[identity] += 1
        digest = hashlib.sha256(ascii((identity, seen[identity])).encode()).hexdigest()
        keyed[f"PAST {phase.id} {digest[:32]}"] = entry
    return keyed

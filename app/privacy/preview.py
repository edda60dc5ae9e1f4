"""What deleting an account would do, to show before it is done."""

from collections import Counter
from collections.abc import Iterator

from sqlalchemy import select

from maskboard.app.accounts.models import User
from maskboard.app.audit.models import AuditEvent, AuditName
from maskboard.app.challenges.models import Phase
from maskboard.app.interactive.models import Session, SessionState
from maskboard.app.kit.backend import Db
from maskboard.app.kit.database import Base
from maskboard.app.privacy import belongings, erasure, mentions
from maskboard.app.privacy.schemas import AdminDeletionOut, DeletionOut
from maskboard.app.submissions.models import Evaluation, Submission, TeamReport
from maskboard.app.teams.viewers import teams_of

_FIELDS = {
    "filename": "file name",
    "paper_url": "paper link",
    "code_url": "code link",
    "answers": "typed answers",
}


def for_user(db: Db, user: User, keep_methods: bool = False) -> DeletionOut:
    ending = [team for team in teams_of(db, user) if erasure.ends_without(db, team, user)]
    return DeletionOut(
        obstacles=[refusal.detail for refusal in erasure.obstacles(db, user)],
        renamed_teams=[
            team.name for team in belongings.teams_with_their_name(db, user) if team not in ending
        ],
        deleted_reports=[_phase_of(db, report) for report in belongings.reports(db, user)],
        other_changes=[
            *(
                f"The team {team.name!r} ends, as it has no other member and no submission."
                for team in ending
            ),
            *_other_changes(db, user, keep_methods),
        ],
    )


def for_admin(db: Db, user: User, keep_methods: bool = False) -> AdminDeletionOut:
    own = for_user(db, user, keep_methods)
    return AdminDeletionOut(**dict(own), mentioned_elsewhere=list(_elsewhere(db, user, keep_methods)))


def _other_changes(db: Db, user: User, keep_methods: bool) -> Iterator[str]:
    edits = belongings.texts(db, user, keep_methods=keep_methods)
    for edit in edits:
        if isinstance(edit.row, Submission):
            fields = ", ".join(_FIELDS.get(name, name.replace("_", " ")) for name in edit.changes)
            yield f"Submission {edit.row.public_id} to {edit.row.phase.reference} loses its {fields}."
    rows = Counter(type(edit.row) for edit in edits)
    open_sessions = select(Session.id).filter_by(user_id=user.id, state=SessionState.OPEN)
    counts = {
        "Edits of these submissions, whose text is removed from the audit log": rows[AuditEvent],
        "Scoring runs whose problems and notes lose their words, which can quote a zip": rows[Evaluation],
        "Zips without a score, which are deleted": len(list(belongings.needless_zips(db, user))),
        "Open interactive sessions, which are closed": len(db.scalars(open_sessions).all()),
    }
    yield from (f"{what}: {count:,}." for what, count in counts.items() if count)


def _elsewhere(db: Db, user: User, keep_methods: bool) -> Iterator[str]:
    """Yield each match that the erasure of their own rows would leave, with its place."""
    words, teams = mentions.Words(user), belongings.teams_with_their_name(db, user)
    alone = [team.id for team in teams if belongings.is_alone(team, user)]
    names = select(AuditName).where((AuditName.owner_id == user.id) | AuditName.team_id.in_(alone))
    cleared = {edit.row: edit.values for edit in belongings.texts(db, user, keep_methods=keep_methods)}
    cleared |= {row: {"name": ""} for row in (*teams, *db.scalars(names))}
    for found in list(mentions.search(db, words)):
        if row := db.get(found.model, found.row_id):
            left = cleared.get(row, {}).get(found.column, getattr(row, found.column))
            excerpts: list[str] = []
            words.struck_from(left, found.column, found.spared, excerpts)
            yield from (
                f"{_place(row, found.column)}: “{' '.join(text.split())}”" for text in dict.fromkeys(excerpts)
            )
    for report in belongings.reports(db, user, of_teammates_too=True):
        if report.user_id != user.id:
            yield f"Their team's report for {_phase_of(db, report)}, which would be deleted"


def _phase_of(db: Db, report: TeamReport) -> str:
    return db.get_one(Phase, report.phase_id).reference


def _place(row: Base, column: str) -> str:
    kind = row.__tablename__.removesuffix("s").replace("_", " ").capitalize()
    return f"{kind} {getattr(row, 'path', row.id)}, {column.replace('_', ' ')}"

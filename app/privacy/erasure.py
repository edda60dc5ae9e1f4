"""Delete an account, in one transaction. Its teams keep their entries, and their used attempts."""

from collections.abc import Iterable
from itertools import count

from sqlalchemy import delete, select, union, update

from maskboard.app.accounts.administration import is_last_admin, last_admin
from maskboard.app.accounts.models import Organizer, User
from maskboard.app.accounts.service import confirm_password
from maskboard.app.audit.models import AuditEvent, AuditName
from maskboard.app.audit.service import audit, give_names
from maskboard.app.challenges.access import lock_challenge
from maskboard.app.challenges.models import Challenge, Phase, Track
from maskboard.app.interactive import closing
from maskboard.app.interactive.models import Session, SessionState
from maskboard.app.kit import files
from maskboard.app.kit.backend import Db
from maskboard.app.kit.database import lock
from maskboard.app.kit.errors import Conflict
from maskboard.app.kit.logs import log
from maskboard.app.kit.text import name_key
from maskboard.app.privacy import belongings, mentions
from maskboard.app.privacy.inventory import USER_LINKS, Fate
from maskboard.app.privacy.schemas import Farewell
from maskboard.app.submissions.models import Submission, TeamReport
from maskboard.app.submissions.reports import service as reports
from maskboard.app.submissions.resumable import collect_expired
from maskboard.app.teams.models import Membership, Team
from maskboard.app.teams.service import find_team, why_locked
from maskboard.app.teams.viewers import teams_of


def erase(
    db: Db, actor: User | None, user: User, *, everywhere: bool = False, keep_methods: bool = False
) -> None:
    """Erase what is the user's own. `everywhere` also strikes their name from what others wrote."""
    user_id, words = user.id, mentions.Words(user)
    found = list(mentions.search(db, words)) if everywhere else []
    _hold(db, user, everywhere)
    require_handed_over(db, user)
    _end_interactive_sessions(db, user)
    _remove_files(db, actor, user, everywhere)
    _apply(db, belongings.texts(db, user, keep_methods=keep_methods))
    audit(db, actor, None, "user.deleted", user, everywhere=everywhere)
    _leave_teams(db, user)
    _strike(db, found, words)
    for link in USER_LINKS:
        model, theirs = link.column.class_, link.column == user_id
        if link.fate is Fate.DELETED:
            db.execute(delete(model).where(theirs))
        else:
            db.execute(update(model).where(theirs).values({link.column: None}))
    db.execute(delete(User).where(User.id == user_id))
    db.commit()
    log.info("account_deleted", user_id=user_id)
    files.delete_removed(db)
    collect_expired(db)
    _empty_write_ahead_log(db)


def require_handed_over(db: Db, user: User) -> None:
    if refusals := obstacles(db, user):
        raise Conflict(" ".join(refusal.detail for refusal in refusals), code=refusals[0].code)


def obstacles(db: Db, user: User) -> list[Conflict]:
    """What the user has to hand over first."""
    refusals = []
    if is_last_admin(db, user):
        refusals.append(last_admin(user))
    successor = Organizer.user.has((User.id != user.id) & ~User.is_disabled)
    theirs_alone = Challenge.organizers.any(user_id=user.id) & ~Challenge.organizers.any(successor)
    for slug in db.scalars(select(Challenge.slug).where(theirs_alone).order_by(Challenge.id)):
        message = f"{user.name} is the last organizer of the challenge {slug}. Add another organizer first."
        refusals.append(Conflict(message, code="last_organizer"))
    return refusals


def ends_without(db: Db, team: Team, user: User) -> bool:
    """Say whether the team ends when they go. One that has submitted stays, even with no members."""
    return belongings.is_alone(team, user) and not why_locked(db, team)


def _hold(db: Db, user: User, everywhere: bool) -> None:
    """Lock all that will change, so that nothing new can become the user's."""
    sent_to = union(*(select(model.phase_id).filter_by(user_id=user.id) for model in (Submission, Session)))
    challenge_ids = union(
        select(Organizer.challenge_id).filter_by(user_id=user.id),
        select(Membership.challenge_id).filter_by(user_id=user.id),
        select(Team.challenge_id).join(AuditName).where(AuditName.owner_id == user.id),
        select(Track.challenge_id).join(Phase).where(Phase.id.in_(sent_to)),
    )
    challenges = select(Challenge).order_by(Challenge.id)
    held = db.scalars(challenges if everywhere else challenges.where(Challenge.id.in_(challenge_ids))).all()
    for challenge in held:
        lock_challenge(db, challenge)
    for team in teams_of(db, user):
        lock(db, team)
    # Of two admins who leave at once, the second must find that they are the last.
    # On Postgres, FOR UPDATE also makes every new row that refers to the user wait.
    accounts = (User.id == user.id) | User.is_admin if user.is_admin else User.id == user.id
    db.execute(select(User.id).where(accounts).order_by(User.id).with_for_update())
    lock(db, user)
    db.expire_all()
    if not set(db.scalars(challenge_ids)) <= {challenge.id for challenge in held}:
        raise Conflict("The account joined a challenge a moment ago. Try again.")


def _end_interactive_sessions(db: Db, user: User) -> None:
    """Close their sessions. One that has used an attempt is scored on what it did."""
    db.execute(delete(Session).filter_by(user_id=user.id, submission_id=None))
    for session in db.scalars(select(Session).filter_by(user_id=user.id)).all():
        if session.state == SessionState.OPEN and closing.lock_if_open(db, session):
            closing.close(db, session, SessionState.ABANDONED)
        session.key, session.about, session.user = "", {}, None


def _remove_files(db: Db, actor: User | None, user: User, everywhere: bool) -> None:
    for file in list(belongings.needless_zips(db, user)):
        files.remove(file)
    for report in belongings.reports(db, user, of_teammates_too=everywhere):
        team, phase = db.get_one(Team, report.team_id), db.get_one(Phase, report.phase_id)
        audit(db, actor, team.challenge, "report.erased", team, phase=phase.reference)
        reports.remove_all(db, TeamReport.id == report.id)


def _apply(db: Db, edits: Iterable[belongings.Edit]) -> None:
    for edit in edits:
        if changes := edit.changes:
            if isinstance(edit.row, AuditEvent):  # The database allows only a change that is counted.
                changes["redactions"] = edit.row.redactions + 1
            model = type(edit.row)
            rewrite = update(model).where(model.id == edit.row.id).values(changes)
            db.execute(rewrite.execution_options(uncompared=True))  # Erasure has a preview of its own.


def _leave_teams(db: Db, user: User) -> None:
    """Take the user out of their teams, and put neutral names in place of those that are theirs."""
    to_rename = list(belongings.teams_with_their_name(db, user))
    for team in teams_of(db, user):
        audit(db, user, team.challenge, "team.member_left", team, user=user)
        if belongings.is_alone(team, user):
            give_names(db, team, user)
        if ends_without(db, team, user):
            audit(db, user, team.challenge, "team.dissolved", team)
            db.delete(team)
            to_rename.remove(team)
    db.flush()
    names = select(AuditName).filter_by(owner_id=user.id).execution_options(populate_existing=True)
    for name in db.scalars(names):
        team_name = f"Team {name.team_id}" if name.team_id else "Deleted team"
        name.name = team_name if name.is_team else f"Deleted user {user.id}"
    for team in to_rename:
        _rename(db, team)


def _rename(db: Db, team: Team) -> None:
    stem = f"{'Baseline' if team.is_unranked else 'Team'} {team.id}"
    names = (stem if number == 1 else f"{stem} ({number})" for number in count(1))
    team.name = next(name for name in names if find_team(db, team.challenge, name) in (None, team))
    team.name_key = name_key(team.name)
    audit(db, None, team.challenge, "team.anonymized", team)


def _strike(db: Db, found: Iterable[mentions.Mention], words: mentions.Words) -> None:
    """Read each row again under the locks, because it may have changed since the search."""
    db.flush()
    for mention in found:
        row = db.get(mention.model, mention.row_id, populate_existing=True)
        if row is not None and (edit := mention.edit(row, words)).changes:
            if isinstance(row, Team) and mention.column == "name":
                _rename(db, row)
            else:
                _apply(db, [edit])


def _empty_write_ahead_log(db: Db) -> None:
    """SQLite's log file holds earlier copies of the rows. A long read can delay this to a later write."""
    if db.backend.engine.dialect.name == "sqlite":
        connection = db.connection()
        patience = connection.exec_driver_sql("PRAGMA busy_timeout").scalar_one()
        # Writers wait while the checkpoint waits for readers, so it must give up soon.
        connection.exec_driver_sql("PRAGMA busy_timeout = 1000")
        try:
            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").all()
        finally:
            connection.exec_driver_sql(f"PRAGMA busy_timeout = {patience}")
        db.commit()


def delete_own(db: Db, user: User, farewell: Farewell, address: str) -> None:
    confirm_password(db, user, farewell.password, address)
    erase(db, user, user, keep_methods=farewell.keep_methods)


def delete_other(db: Db, admin: User, user: User, everywhere: bool, keep_methods: bool) -> None:
    if user is admin:
        require_handed_over(db, user)
        raise Conflict("Delete your own account from your account page.", code="own_account")
    erase(db, admin, user, everywhere=everywhere, keep_methods=keep_methods)

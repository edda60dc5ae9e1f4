"""What a team keeps on the server: its zips, and the full length of each upload that it has begun.

A count is binding only while the team's lock is held.
"""

from collections.abc import Sequence

from sqlalchemy import ColumnElement, Select, func, select, union_all

from maskboard.app.challenges.models import Challenge, Phase
from maskboard.app.kit import files
from maskboard.app.kit.backend import Db
from maskboard.app.kit.errors import Forbidden
from maskboard.app.kit.files import StoredFile
from maskboard.app.kit.text import byte_size
from maskboard.app.submissions.models import ResumableUpload, Status, Submission
from maskboard.app.submissions.resumable import is_live
from maskboard.app.teams.models import Membership, Team
from maskboard.app.teams.viewers import Viewer


def used_bytes(db: Db, viewer: Viewer, apart_from: str | None = None) -> int:
    """The bytes that a team keeps, `apart_from` the id of an upload that is about to become a zip."""
    team, user = viewer.team, viewer.require_user()
    members = select(Membership.user_id).filter_by(team_id=team.id) if team else [user.id]
    zips = _zips(team).with_only_columns(func.sum(StoredFile.size))
    begun = select(func.sum(ResumableUpload.length)).where(
        _counts_in(viewer.challenge),
        ResumableUpload.user_id.in_(members),
        ResumableUpload.public_id != (apart_from or ""),
    )
    sums = db.execute(select(zips.scalar_subquery(), begun.scalar_subquery())).one()
    return sum(int(size or 0) for size in sums)


def use_by_team(challenge: Challenge) -> Select[str, int]:
    """The name and bytes of each team that keeps anything, largest first."""
    sizes = union_all(
        select(Submission.team_id, StoredFile.size)
        .join(Submission.file)
        .where(StoredFile.removed_at.is_(None), Submission.phase_id.in_(_phase_ids(challenge))),
        select(Membership.team_id, ResumableUpload.length)
        .join(ResumableUpload, ResumableUpload.user_id == Membership.user_id)
        .where(Membership.challenge_id == challenge.id, _counts_in(challenge)),
    ).subquery()
    total = func.sum(sizes.c.size)
    teams = select(Team.name, total).join(sizes, sizes.c.team_id == Team.id).where(~Team.is_baseline)
    return teams.group_by(Team.id).order_by(total.desc(), Team.id)


def require_space(db: Db, viewer: Viewer, size: int, apart_from: str | None = None) -> Sequence[StoredFile]:
    """Refuse unless `size` more bytes can fit. Returns the zips that would have to go, and removes none."""
    limit, used = db.settings.team_storage_bytes, used_bytes(db, viewer, apart_from)
    going: list[StoredFile] = []
    for file in db.scalars(without_a_score(viewer.team)).all() if used + size > limit else ():
        going.append(file)
        used -= file.size
        if used + size <= limit:
            break
    if used + size > limit:
        raise Forbidden(
            f"There is no room for this upload: a team may keep {byte_size(limit)} on this server, and yours "
            f"has {byte_size(used)} in scored zips, waiting zips and unfinished uploads. "
            "Discard an unfinished upload, or ask the organizers for more room.",
            code="storage_quota",
        )
    return going


def make_space(db: Db, viewer: Viewer, size: int, apart_from: str | None = None) -> None:
    """Remove unscored zips until `size` fits. Hold the team's lock, commit, then `files.delete_removed`."""
    for file in require_space(db, viewer, size, apart_from):
        files.remove(file)


def _zips(team: Team | None) -> Select[StoredFile]:
    return (
        select(StoredFile)
        .join_from(Submission, Submission.file)
        .where(Submission.team_id == (team.id if team else None), StoredFile.removed_at.is_(None))
    )


def without_a_score(team: Team | None) -> Select[StoredFile]:
    """A team's zips that never had a score, oldest first. One that lost it explains an earlier result."""
    was_scored = Submission.evaluations.any(status=Status.FINISHED)
    ended = Submission.status.in_([Status.INVALID, Status.FAILED, Status.CANCELLED])
    return _zips(team).where(ended, ~was_scored).order_by(Submission.id)


def _counts_in(challenge: Challenge) -> ColumnElement[bool]:
    return ResumableUpload.phase_id.in_(_phase_ids(challenge)) & ~ResumableUpload.by_organizer & is_live()


def _phase_ids(challenge: Challenge) -> Select[int]:
    return select(Phase.id).where(Phase.track.has(challenge_id=challenge.id))

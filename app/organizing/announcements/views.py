"""Reading announcements."""

from collections.abc import Sequence

from sqlalchemy import Select, func, select
from sqlalchemy.orm import defer, object_session

from maskboard.app.challenges.models import Challenge
from maskboard.app.kit.backend import Db
from maskboard.app.kit.errors import NotFound
from maskboard.app.organizing.announcements.models import Announcement, Delivery
from maskboard.app.organizing.announcements.schemas import AnnouncementOut, MailProgressOut
from maskboard.app.teams.viewers import Viewer


def newest_first(challenge: Challenge) -> Select[Announcement]:
    return select(Announcement).filter_by(challenge_id=challenge.id).order_by(Announcement.id.desc())


def get_announcement(db: Db, challenge: Challenge, announcement_id: int) -> Announcement:
    if announcement := db.scalar(newest_first(challenge).filter_by(id=announcement_id)):
        return announcement
    raise NotFound("This challenge has no such announcement. The organizers may have removed it.")


def latest_announcement(challenge: Challenge) -> Announcement | None:
    """For the template that all of a challenge's pages share, which is given no session."""
    db = object_session(challenge)
    return db.scalar(newest_first(challenge).options(defer(Announcement.text)).limit(1)) if db else None


def present_all(db: Db, listed: Sequence[Announcement], viewer: Viewer) -> list[AnnouncementOut]:
    progress: dict[int, MailProgressOut] = {}
    if viewer.is_organizer:
        counts = select(Delivery.announcement_id, Delivery.state, func.count())
        counts = counts.where(Delivery.announcement_id.in_([announcement.id for announcement in listed]))
        for announcement_id, state, count in db.execute(
            counts.group_by(Delivery.announcement_id, Delivery.state)
        ):
            setattr(progress.setdefault(announcement_id, MailProgressOut()), state, count)
    return [
        AnnouncementOut(
            id=announcement.id,
            title=announcement.title,
            text=announcement.text,
            created_at=announcement.created_at,
            edited_at=announcement.edited_at,
            mail=progress.get(announcement.id),
        )
        for announcement in listed
    ]


def present(db: Db, announcement: Announcement, viewer: Viewer) -> AnnouncementOut:
    return present_all(db, [announcement], viewer)[0]

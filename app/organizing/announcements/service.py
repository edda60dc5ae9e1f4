"""Posting, correcting and mailing announcements. A request only queues mail, and a worker sends it."""

from sqlalchemy import Select, select, update

from maskboard.app.accounts.models import User
from maskboard.app.audit.service import audit
from maskboard.app.challenges.models import Challenge
from maskboard.app.kit.backend import Db
from maskboard.app.kit.database import lock, utcnow
from maskboard.app.kit.errors import Conflict
from maskboard.app.organizing.announcements import audiences, views
from maskboard.app.organizing.announcements.models import (
    MISSED,
    Announcement,
    Delivery,
    DeliveryState,
    Subscription,
)
from maskboard.app.organizing.announcements.schemas import AnnouncementText, NewAnnouncement
from maskboard.app.teams.models import Membership

NO_MAIL = "This server has no mail set up, so announcements appear only on its pages and in the feed."


def post(db: Db, actor: User, challenge: Challenge, new: NewAnnouncement) -> tuple[Announcement, bool]:
    """Post an announcement, and say whether it is new. A repeat of the latest adds nothing."""
    lock(db, challenge)
    announcement = db.scalar(views.newest_first(challenge).limit(1))
    is_new = False
    if announcement is None or (announcement.title, announcement.text) != (new.title, new.text):
        announcement, is_new = Announcement(challenge=challenge, title=new.title, text=new.text), True
        db.add(announcement)
        db.flush()
        _audit(db, actor, announcement, "posted")
    if new.mail_to:
        _queue(db, actor, announcement, new.mail_to)
    db.commit()
    return announcement, is_new


def edit(db: Db, actor: User, announcement: Announcement, wanted: AnnouncementText) -> None:
    """Replace the title and the text. Nobody is mailed again, but waiting mail takes the new text."""
    lock(db, announcement)
    if (announcement.title, announcement.text) != (wanted.title, wanted.text):
        announcement.title, announcement.text, announcement.edited_at = wanted.title, wanted.text, utcnow()
        _audit(db, actor, announcement, "edited")
    db.commit()


def remove(db: Db, actor: User, announcement: Announcement) -> None:
    """Remove an announcement, with any of its mail that is still waiting."""
    lock(db, announcement)
    _audit(db, actor, announcement, "removed")
    db.delete(announcement)
    db.commit()


def mail(db: Db, actor: User, announcement: Announcement, audience: str) -> int:
    """Queue an announcement's mail, and return for how many people."""
    lock(db, announcement.challenge)
    lock(db, announcement)
    queued = _queue(db, actor, announcement, audience)
    db.commit()
    return queued


def why_no_mail(db: Db, challenge: Challenge) -> Conflict | None:
    if not db.settings.smtp_url:
        return Conflict(f"{NO_MAIL} Its admin can set MASKBOARD_SMTP_URL.", code="mail_not_set_up")
    if not challenge.published:
        return Conflict("Teams cannot open a draft, so publish the challenge before you mail.", code="draft")
    return None


def still_to_reach(challenge: Challenge, announcement: Announcement | None, audience: str) -> Select[int]:
    """The ids of the recipients who neither have the mail nor wait for it."""
    served = select(Delivery.user_id).where(
        Delivery.announcement_id == (announcement.id if announcement else None),
        Delivery.state.not_in(MISSED),
    )
    return audiences.recipients(challenge, audience).where(User.id.not_in(served))


def _queue(db: Db, actor: User, announcement: Announcement, audience: str) -> int:
    """Queue the mail, and return for how many people. The caller holds the challenge's lock."""
    challenge = announcement.challenge
    if refusal := why_no_mail(db, challenge):
        raise refusal
    users = still_to_reach(challenge, announcement, audience)
    ids = set(db.scalars(users))
    have_a_code = set(db.scalars(select(Subscription.user_id).filter_by(challenge_id=challenge.id)))
    failed = update(Delivery).where(Delivery.announcement_id == announcement.id, Delivery.user_id.in_(users))
    again = failed.values(state=DeliveryState.WAITING, tries=0, send_after=utcnow())
    retried = set(db.scalars(again.returning(Delivery.user_id)))
    db.add_all(Subscription(challenge=challenge, user_id=user_id) for user_id in ids - have_a_code)
    db.add_all(
        Delivery(announcement_id=announcement.id, user_id=user_id) for user_id in sorted(ids - retried)
    )
    listed = select(Delivery.user_id).filter_by(announcement_id=announcement.id)
    others = audiences.members(challenge, audience).where(Membership.user_id.not_in(listed))
    db.add_all(
        Delivery(announcement_id=announcement.id, user_id=user_id, state=DeliveryState.UNREACHABLE)
        for user_id in set(db.scalars(others)) - ids
    )
    if ids:
        _audit(db, actor, announcement, "mailed", to=audience, mails=len(ids))
    return len(ids)


def _audit(db: Db, actor: User, announcement: Announcement, verb: str, **details: object) -> None:
    action, subject = f"announcement.{verb}", f"Announcement {announcement.id}"
    audit(db, actor, announcement.challenge, action, subject, title=announcement.title, **details)

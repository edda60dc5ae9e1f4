"""Reading announcements: as a list, and as an Atom feed (RFC 4287)."""

from collections.abc import Sequence
from datetime import datetime
from xml.etree.ElementTree import Element, SubElement, tostring

from sqlalchemy import Select, func, select
from sqlalchemy.orm import defer, object_session

from maskboard.app.accounts.models import User
from maskboard.app.challenges.models import Challenge
from maskboard.app.kit.backend import Db
from maskboard.app.kit.errors import NotFound
from maskboard.app.organizing.announcements.models import MISSED, Announcement, Delivery, DeliveryState
from maskboard.app.organizing.announcements.schemas import AnnouncementOut, MailProgressOut, MissedOut
from maskboard.app.teams.viewers import Viewer
from maskboard.app.web.prose import markdown


def newest_first(challenge: Challenge) -> Select[Announcement]:
    return select(Announcement).filter_by(challenge_id=challenge.id).order_by(Announcement.id.desc())


def get_announcement(db: Db, challenge: Challenge, announcement_id: int) -> Announcement:
    if announcement := db.scalar(newest_first(challenge).filter_by(id=announcement_id)):
        return announcement
    raise NotFound("This challenge has no such announcement. The organizers may have removed it.")


def latest_announcement(challenge: Challenge) -> Announcement | None:
    """The newest announcement, for the shared template, which is given no session."""
    db = object_session(challenge)
    return db.scalar(newest_first(challenge).options(defer(Announcement.text)).limit(1)) if db else None


def present_all(db: Db, listed: Sequence[Announcement], viewer: Viewer) -> list[AnnouncementOut]:
    progress: dict[int, MailProgressOut] = {}
    if viewer.is_organizer:
        counts = select(Delivery.announcement_id, Delivery.state, func.count())
        counts = counts.where(Delivery.state != DeliveryState.UNREACHABLE)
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
    shown = present_all(db, [announcement], viewer)[0]
    if viewer.is_organizer:
        missed = select(User.name, Delivery.state).join(User).order_by(User.name_key)
        missed = missed.where(Delivery.announcement_id == announcement.id, Delivery.state.in_(MISSED))
        shown.missed = [MissedOut(user=name, cause=state.value) for name, state in db.execute(missed)]
    return shown


ATOM = "application/atom+xml"
_ENTRIES = 50
_NOT_IN_XML = dict.fromkeys((0xFFFE, 0xFFFF), "\ufffd")  # Control characters were refused on input.


def atom(db: Db, challenge: Challenge, origin: str) -> bytes:
    listed = db.scalars(newest_first(challenge).limit(_ENTRIES)).all()
    changes = [announcement.edited_at or announcement.created_at for announcement in listed]
    page = f"{origin}{challenge.path}/announcements"
    feed = Element("feed", {"xmlns": "http://www.w3.org/2005/Atom", "xml:base": page})
    _describe(feed, page, f"{challenge.title}: announcements", max(changes, default=challenge.created_at))
    SubElement(feed, "link", rel="self", type=ATOM, href=f"{page}.atom")
    SubElement(SubElement(feed, "author"), "name").text = f"The organizers of {challenge.title}"
    for announcement, changed_at in zip(listed, changes, strict=True):
        entry = SubElement(feed, "entry")
        _describe(entry, origin + announcement.path, announcement.title, changed_at)
        SubElement(entry, "published").text = announcement.created_at.isoformat(timespec="seconds")
        SubElement(entry, "content", type="html").text = str(
            markdown(announcement.text, challenge.asset_urls)
        )
    document = tostring(feed, encoding="unicode").translate(_NOT_IN_XML)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{document}'.encode()


def _describe(element: Element, url: str, title: str, changed_at: datetime) -> None:
    SubElement(element, "id").text = url
    SubElement(element, "title").text = title
    SubElement(element, "updated").text = changed_at.isoformat(timespec="seconds")
    SubElement(element, "link", rel="alternate", type="text/html", href=url)

from typing import Annotated

from fastapi import APIRouter, Depends, Response
from fastapi.responses import RedirectResponse

from maskboard.app.organizing.announcements import audiences, service, views
from maskboard.app.organizing.announcements.models import Announcement
from maskboard.app.organizing.announcements.schemas import (
    AnnouncementOut,
    AnnouncementText,
    Mailing,
    NewAnnouncement,
    SubscriptionChoice,
)
from maskboard.app.teams.dependencies import AnyViewer, KnownViewer, OrganizerViewer
from maskboard.app.web.paging import Items, PagingDep
from maskboard.app.web.paths import CHALLENGE, RowId
from maskboard.app.web.sessions import DbDep

router = APIRouter(tags=["Announcements"])
ANNOUNCEMENTS = CHALLENGE + "/announcements"
ANNOUNCEMENT = ANNOUNCEMENTS + "/{id}"
UNSUBSCRIBE = "/unsubscribe/{code}"


def _announcement(db: DbDep, viewer: AnyViewer, announcement_id: RowId) -> Announcement:
    return views.get_announcement(db, viewer.challenge, announcement_id)


AnnouncementDep = Annotated[Announcement, Depends(_announcement)]


@router.get(ANNOUNCEMENTS)
def list_announcements(db: DbDep, viewer: AnyViewer, paging: PagingDep) -> Items[AnnouncementOut]:
    """Newest first. They need no token."""
    return paging.items(views.present_all(db, paging.fetch(db, views.newest_first(viewer.challenge)), viewer))


@router.post(
    ANNOUNCEMENTS,
    status_code=201,
    responses={200: {"model": AnnouncementOut, "description": "It repeats the latest announcement."}},
)
def post_announcement(
    db: DbDep, response: Response, viewer: OrganizerViewer, new: NewAnnouncement
) -> AnnouncementOut:
    """Post it for everyone to read, and perhaps mail it. 409 `mail_not_set_up` posts nothing."""
    announcement, is_new = service.post(db, viewer.require_user(), viewer.challenge, new)
    response.status_code = 201 if is_new else 200
    return views.present(db, announcement, viewer)


@router.get(ANNOUNCEMENT)
def get_announcement(db: DbDep, viewer: AnyViewer, announcement: AnnouncementDep) -> AnnouncementOut:
    """One announcement. Organizers also see how far its mail has got."""
    return views.present(db, announcement, viewer)


@router.put(ANNOUNCEMENT)
def edit_announcement(
    db: DbDep, viewer: OrganizerViewer, announcement: AnnouncementDep, wanted: AnnouncementText
) -> AnnouncementOut:
    """Replace its title and text. Nobody is mailed again."""
    service.edit(db, viewer.require_user(), announcement, wanted)
    return views.present(db, announcement, viewer)


@router.delete(ANNOUNCEMENT, status_code=204)
def remove_announcement(db: DbDep, viewer: OrganizerViewer, announcement: AnnouncementDep) -> None:
    """Remove it, with any of its mail that is still waiting."""
    service.remove(db, viewer.require_user(), announcement)


@router.post(ANNOUNCEMENT + "/mail")
def mail_announcement(
    db: DbDep, viewer: OrganizerViewer, announcement: AnnouncementDep, mailing: Mailing
) -> AnnouncementOut:
    """Mail it to those who have not had it. That includes those for whom it failed."""
    service.mail(db, viewer.require_user(), announcement, mailing.mail_to)
    return views.present(db, announcement, viewer)


@router.get(CHALLENGE + "/subscription")
def get_subscription(db: DbDep, viewer: KnownViewer) -> SubscriptionChoice:
    """Whether this challenge's announcements may be mailed to you."""
    return SubscriptionChoice(subscribed=audiences.is_subscribed(db, viewer.challenge, viewer.require_user()))


@router.put(CHALLENGE + "/subscription")
def set_subscription(db: DbDep, viewer: KnownViewer, choice: SubscriptionChoice) -> SubscriptionChoice:
    """Opt out of this challenge's mail, or back in."""
    audiences.choose(db, viewer.challenge, viewer.require_user(), choice.subscribed)
    return choice


@router.post(UNSUBSCRIBE, status_code=204)
def unsubscribe(db: DbDep, code: str) -> None:
    """What a mail program's Unsubscribe button calls (RFC 8058). The mail's code is all that it needs."""
    audiences.choose_by_code(db, code, False)


@router.get(UNSUBSCRIBE, include_in_schema=False)
def open_unsubscribe_page(db: DbDep, code: str) -> Response:
    """Some mail programs open the header's link in a browser instead."""
    return RedirectResponse(UNSUBSCRIBE.format(code=audiences.by_code(db, code).code), 303)

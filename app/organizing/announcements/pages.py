from fastapi import Request, Response

from maskboard.app.accounts.dependencies import MaybeUser, PageDep
from maskboard.app.challenges.models import Challenge
from maskboard.app.organizing.announcements import audiences, service, views
from maskboard.app.organizing.announcements.api import (
    ANNOUNCEMENT,
    ANNOUNCEMENTS,
    UNSUBSCRIBE,
    AnnouncementDep,
)
from maskboard.app.organizing.announcements.models import Announcement
from maskboard.app.organizing.announcements.schemas import (
    AnnouncementText,
    Mailing,
    NewAnnouncement,
    SubscriptionChoice,
)
from maskboard.app.teams.dependencies import AnyViewer, KnownViewer, OrganizerViewer
from maskboard.app.teams.viewers import Viewer
from maskboard.app.web.pages import Page, page_router
from maskboard.app.web.paging import PagingDep
from maskboard.app.web.paths import CHALLENGE
from maskboard.app.web.questions import Question
from maskboard.app.web.rendering import environment
from maskboard.app.web.sessions import DbDep
from maskboard.app.web.urls import origin

router = page_router()
environment.globals["latest_announcement"] = views.latest_announcement


@router.get(ANNOUNCEMENTS)
def announcements_page(page: PageDep, viewer: AnyViewer, paging: PagingDep) -> Response:
    listed = paging.fetch(page.db, views.newest_first(viewer.challenge))
    return page.render(
        "organizing/announcements/list.html",
        viewer=viewer,
        announcements=views.present_all(page.db, listed, viewer),
        paging=paging,
        subscribed=viewer.user and audiences.is_subscribed(page.db, viewer.challenge, viewer.user),
        **_about_mail(page, viewer),
    )


@router.get(ANNOUNCEMENTS + ".atom")
def announcements_feed(request: Request, db: DbDep, viewer: AnyViewer) -> Response:
    return Response(views.atom(db, viewer.challenge, origin(request)), media_type=views.ATOM)


@router.post(ANNOUNCEMENTS)
def post(page: PageDep, viewer: OrganizerViewer, paging: PagingDep) -> Response:
    with page.attempt():
        new = page.parse(NewAnnouncement)
        if new.mail_to:
            _ask_before_mailing(page, viewer.challenge, None, new.title, new.mail_to)
        announcement, _ = service.post(page.db, viewer.require_user(), viewer.challenge, new)
        return page.redirect(announcement.path, "Posted.")
    return announcements_page(page, viewer, paging)


@router.get(ANNOUNCEMENT)
def announcement_page(page: PageDep, viewer: AnyViewer, announcement: AnnouncementDep) -> Response:
    shown = views.present(page.db, announcement, viewer)
    return page.render(
        "organizing/announcements/one.html", viewer=viewer, announcement=shown, **_about_mail(page, viewer)
    )


@router.post(ANNOUNCEMENT)
def edit(page: PageDep, viewer: OrganizerViewer, announcement: AnnouncementDep) -> Response:
    with page.attempt():
        service.edit(page.db, viewer.require_user(), announcement, page.parse(AnnouncementText))
        return page.redirect(announcement.path, "Saved.")
    return announcement_page(page, viewer, announcement)


@router.post(ANNOUNCEMENT + "/mail")
def mail(page: PageDep, viewer: OrganizerViewer, announcement: AnnouncementDep) -> Response:
    with page.attempt():
        audience = page.parse(Mailing).mail_to
        _ask_before_mailing(page, viewer.challenge, announcement, announcement.title, audience)
        queued = service.mail(page.db, viewer.require_user(), announcement, audience)
        nobody = "Nobody there is left to mail."
        return page.redirect(
            announcement.path, f"It is on its way to {_people(queued)}." if queued else nobody
        )
    return announcement_page(page, viewer, announcement)


@router.post(ANNOUNCEMENT + "/remove")
def remove(page: PageDep, viewer: OrganizerViewer, announcement: AnnouncementDep) -> Response:
    service.remove(page.db, viewer.require_user(), announcement)
    return page.redirect(f"{viewer.challenge.path}/announcements", "The announcement is removed.")


@router.post(CHALLENGE + "/subscription")
def set_subscription(page: PageDep, viewer: KnownViewer) -> Response:
    subscribed = page.parse(SubscriptionChoice).subscribed
    audiences.choose(page.db, viewer.challenge, viewer.require_user(), subscribed)
    return page.redirect(f"{viewer.challenge.path}/announcements", "Saved.")


@router.get(UNSUBSCRIBE)
def unsubscribe_page(page: PageDep, _user: MaybeUser, code: str) -> Response:
    """Offer to unsubscribe. Opening the link changes nothing, because mail filters open links."""
    return page.render(
        "organizing/announcements/unsubscribe.html", subscription=audiences.by_code(page.db, code)
    )


@router.post(UNSUBSCRIBE)
def unsubscribe(page: PageDep, code: str) -> Response:
    audiences.choose_by_code(page.db, code, page.parse(SubscriptionChoice).subscribed)
    return page.redirect(page.request.url.path, "Saved.")


def _about_mail(page: Page, viewer: Viewer) -> dict[str, object]:
    return {
        "sends_mail": bool(page.db.settings.smtp_url),
        "no_mail": service.why_no_mail(page.db, viewer.challenge),
        "audiences": {
            name: teams.title
            for name, teams in (audiences.audiences(viewer.challenge) if viewer.is_organizer else {}).items()
        },
    }


def _ask_before_mailing(
    page: Page, challenge: Challenge, announcement: Announcement | None, title: str, audience: str
) -> None:
    if refusal := service.why_no_mail(page.db, challenge):
        raise refusal
    mails = audiences.count(page.db, service.still_to_reach(challenge, announcement, audience))
    members = audiences.count(page.db, audiences.members(challenge, audience))
    teams = audiences.named(challenge, audience).title
    warnings = [f"{teams}: “{title}” goes to {_people(mails)}. A mail cannot be taken back."]
    if missed := members - audiences.count(page.db, audiences.recipients(challenge, audience)):
        warnings.append(f"{_people(missed)} in these teams cannot be mailed: no address, or opted out.")
    page.ask(Question("Mail this announcement?", "Mail it", warnings, {}))


def _people(count: int) -> str:
    return "1 person" if count == 1 else f"{count:,} people"

"""The audit log of a challenge and of the server, as JSON and as pages."""

from datetime import date
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response
from pydantic import BeforeValidator

from maskboard.app.accounts.dependencies import AdminUser, PageDep
from maskboard.app.audit import views
from maskboard.app.audit.views import AuditEventOut
from maskboard.app.kit.backend import Db
from maskboard.app.kit.text import Line
from maskboard.app.teams.dependencies import OrganizerViewer
from maskboard.app.web.pages import Page, page_router
from maskboard.app.web.paging import Items, Paging, PagingDep
from maskboard.app.web.paths import CHALLENGE
from maskboard.app.web.sessions import DbDep

router = APIRouter(tags=["Audit log"])
Day = Annotated[date | None, BeforeValidator(lambda day: day or None)]  # a form sends its blank fields too


async def _filter(
    actor: Annotated[Line, Query(max_length=200, description="Part of a user's name.")] = "",
    action: Annotated[Line, Query(max_length=200, description="`team.created`, or all of `team`.")] = "",
    subject: Annotated[Line, Query(max_length=200, description="Part of what was changed.")] = "",
    since: Annotated[Day, Query(description="The first day, in UTC.")] = None,
    until: Annotated[Day, Query(description="The last day, in UTC.")] = None,
    q: Annotated[Line, Query(max_length=200, description="Part of any name or text in an event.")] = "",
) -> views.Filter:
    return views.Filter(actor, action, subject, since, until, q)


def page_of_events(
    db: Db, challenge_id: int | None, wanted: views.Filter, paging: Paging
) -> list[AuditEventOut]:
    events = views.events(db, challenge_id, wanted, paging.offset, paging.limit + 1)
    paging.has_more = len(events) > paging.limit
    return events[: paging.limit]


FilterDep = Annotated[views.Filter, Depends(_filter)]


@router.get(CHALLENGE + "/audit")
def list_audit_events(
    db: DbDep, viewer: OrganizerViewer, wanted: FilterDep, paging: PagingDep
) -> Items[AuditEventOut]:
    """Who changed what in this challenge, newest first."""
    return paging.items(page_of_events(db, viewer.challenge.id, wanted, paging))


@router.get("/admin/audit")
def list_server_audit_events(
    db: DbDep, _admin: AdminUser, wanted: FilterDep, paging: PagingDep
) -> Items[AuditEventOut]:
    """Changes that belong to no challenge, such as to accounts. Newest first."""
    return paging.items(page_of_events(db, None, wanted, paging))


pages_router = page_router()


@pages_router.get(CHALLENGE + "/audit")
def audit_page(page: PageDep, viewer: OrganizerViewer, wanted: FilterDep, paging: PagingDep) -> Response:
    return page.render(
        "organizing/dashboard/audit.html", viewer=viewer, **_log(page, viewer.challenge.id, wanted, paging)
    )


@pages_router.get("/admin/audit")
def server_audit_page(page: PageDep, _admin: AdminUser, wanted: FilterDep, paging: PagingDep) -> Response:
    return page.render("organizing/dashboard/server_audit.html", **_log(page, None, wanted, paging))


def _log(page: Page, challenge_id: int | None, wanted: views.Filter, paging: Paging) -> dict[str, object]:
    events = page_of_events(page.db, challenge_id, wanted, paging)
    actions = views.actions(page.db, challenge_id)
    kinds = {kind: f"{kind}: all" for kind in (action.partition(".")[0] for action in actions)}
    choices = kinds | {action: action.replace(".", ": ").replace("_", " ") for action in actions}
    return {
        "events": [(event, views.facts(event)) for event in events],
        "actions": {"": "Anything"} | dict(sorted(choices.items())),
        "wanted": wanted,
        "filtered": wanted != views.Filter(),
        "paging": paging,
    }

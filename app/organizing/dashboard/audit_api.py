from datetime import date
from typing import Annotated

from fastapi import APIRouter, Depends, Query
from pydantic import BeforeValidator

from maskboard.app.accounts.dependencies import AdminUser
from maskboard.app.audit import views
from maskboard.app.audit.views import AuditEventOut
from maskboard.app.kit.backend import Db
from maskboard.app.kit.text import Line
from maskboard.app.teams.dependencies import OrganizerViewer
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

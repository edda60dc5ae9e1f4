"""What each team keeps on the server, as JSON and as a page."""

from typing import Annotated

from fastapi import APIRouter, Depends, Response

from maskboard.app.accounts.dependencies import PageDep
from maskboard.app.kit.text import byte_size
from maskboard.app.organizing.dashboard.schemas import TeamStorageOut
from maskboard.app.submissions.storage import use_by_team
from maskboard.app.teams.dependencies import OrganizerViewer
from maskboard.app.web.pages import page_router
from maskboard.app.web.paging import Items, PagingDep
from maskboard.app.web.paths import CHALLENGE
from maskboard.app.web.sessions import DbDep

api_router = APIRouter(tags=["Dashboard"])
pages_router = page_router()


def _teams(db: DbDep, viewer: OrganizerViewer, paging: PagingDep) -> list[TeamStorageOut]:
    rows = db.execute(use_by_team(viewer.challenge).offset(paging.offset).limit(paging.limit + 1)).all()
    paging.has_more = len(rows) > paging.limit
    return [TeamStorageOut(team=name, used_bytes=size) for name, size in rows[: paging.limit]]


TeamsDep = Annotated[list[TeamStorageOut], Depends(_teams)]


@api_router.get(CHALLENGE + "/storage")
async def list_storage(teams: TeamsDep, paging: PagingDep) -> Items[TeamStorageOut]:
    """What each team keeps on the server. Largest first."""
    return paging.items(teams)


@pages_router.get(CHALLENGE + "/storage")
def storage_page(page: PageDep, viewer: OrganizerViewer, teams: TeamsDep, paging: PagingDep) -> Response:
    limit = page.db.settings.team_storage_bytes
    return page.render(
        "organizing/dashboard/storage.html",
        viewer=viewer,
        teams=teams,
        limit=limit,
        byte_size=byte_size,
        paging=paging,
    )

from fastapi import Response

from maskboard.app.accounts.dependencies import AdminUser, PageDep
from maskboard.app.audit import views
from maskboard.app.organizing.dashboard.audit_api import FilterDep, page_of_events
from maskboard.app.teams.dependencies import OrganizerViewer
from maskboard.app.web.pages import Page, page_router
from maskboard.app.web.paging import Paging, PagingDep
from maskboard.app.web.paths import CHALLENGE

router = page_router()


@router.get(CHALLENGE + "/audit")
def audit_page(page: PageDep, viewer: OrganizerViewer, wanted: FilterDep, paging: PagingDep) -> Response:
    return page.render(
        "organizing/dashboard/audit.html", viewer=viewer, **_log(page, viewer.challenge.id, wanted, paging)
    )


@router.get("/admin/audit")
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

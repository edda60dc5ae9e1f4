"""The organizers' editor of overall boards. The API and the file set the whole list at once."""

from fastapi import Response

from maskboard.app.accounts.dependencies import PageDep
from maskboard.app.challenges.content.spec import free_slug
from maskboard.app.challenges.overall import OverallSpec
from maskboard.app.kit.errors import InvalidInput
from maskboard.app.organizing.changes import editing
from maskboard.app.organizing.settings.schemas import ChallengeChanges
from maskboard.app.organizing.settings.service import change_challenge
from maskboard.app.teams.dependencies import OrganizerViewer
from maskboard.app.teams.viewers import Viewer
from maskboard.app.web.pages import Page, page_router, parse_form
from maskboard.app.web.paths import CHALLENGE

router = page_router()


@router.get(CHALLENGE + "/overall")
def boards_page(page: PageDep, viewer: OrganizerViewer, edit: str = "") -> Response:
    edited = next((board for board in viewer.challenge.overall_boards if board.slug == edit), None)
    return page.render("organizing/settings/overall.html", viewer=viewer, edited=edited)


@router.post(CHALLENGE + "/overall")
def save_board(page: PageDep, viewer: OrganizerViewer) -> Response:
    challenge, edit = viewer.challenge, page.form.get("edit", "")
    with page.attempt():
        if not (ticked := [phase.key for phase in challenge.phases if f"phase.{phase.key}" in page.form]):
            raise InvalidInput("Tick the phases that the board combines.")
        with editing(page.db, challenge):
            boards = {board.slug: board for board in challenge.overall_boards}
            slug = edit or free_slug(page.form.get("title", ""), {*boards}, kind="overall")
            boards[slug] = parse_form(OverallSpec, {**page.form, "slug": slug, "phases": ticked})
            _save(page, viewer, list(boards.values()))
        return page.redirect(f"{challenge.path}/overall", "Saved.")
    return boards_page(page, viewer, edit)


@router.post(CHALLENGE + "/overall/{slug}/remove")
def remove_board(page: PageDep, viewer: OrganizerViewer, slug: str) -> Response:
    with page.attempt():
        with editing(page.db, viewer.challenge, "overall"):
            _save(page, viewer, [board for board in viewer.challenge.overall_boards if board.slug != slug])
        return page.redirect(f"{viewer.challenge.path}/overall", "The board is removed.")
    return boards_page(page, viewer)


def _save(page: Page, viewer: Viewer, boards: list[OverallSpec]) -> None:
    changes = parse_form(ChallengeChanges, {"overall": [board.model_dump() for board in boards]})
    change_challenge(page.db, viewer.require_user(), viewer.challenge, changes)

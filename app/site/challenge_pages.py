from fastapi import Response

from maskboard.app.accounts.dependencies import PageDep
from maskboard.app.challenges.access import get_page
from maskboard.app.challenges.outlines import outline_of
from maskboard.app.interactive.views import leaderboard_charts
from maskboard.app.kit.errors import NotFound
from maskboard.app.results.leaderboards.api import BoardDep
from maskboard.app.results.leaderboards.pages import board_page
from maskboard.app.site.challenge_api import get_challenge_image, get_sample
from maskboard.app.submissions.answers import last_given
from maskboard.app.submissions.views import present_quota
from maskboard.app.teams.dependencies import AnyViewer, PhaseDep
from maskboard.app.teams.service import why_locked
from maskboard.app.web.pages import page_router
from maskboard.app.web.paging import PagingDep
from maskboard.app.web.paths import CHALLENGE, PHASE, TRACK
from maskboard.app.web.sessions import ONE_AT_A_TIME

router = page_router()


@router.get(CHALLENGE + "/data")
def data(page: PageDep, viewer: AnyViewer) -> Response:
    return page.render("site/text.html", viewer=viewer, heading="Data", text=viewer.challenge.data)


@router.get(CHALLENGE + "/rules")
def rules(page: PageDep, viewer: AnyViewer) -> Response:
    return page.render("site/text.html", viewer=viewer, heading="Rules", text=viewer.challenge.rules)


@router.get(TRACK)
def track_page(page: PageDep, viewer: AnyViewer, track: str) -> Response:
    if all(known.slug != track for known in viewer.challenge.tracks):
        raise NotFound("This challenge has no such track.")
    return page.redirect(f"{viewer.challenge.path}#track-{track}")


@router.get(PHASE)
def phase_page(page: PageDep, viewer: AnyViewer, phase: PhaseDep) -> Response:
    quota = present_quota(page.db, phase, viewer) if viewer.user else None
    return page.render(
        "site/phase.html",
        viewer=viewer,
        phase=phase,
        quota=quota,
        last_answers=last_given(page.db, phase, viewer.team),
        team_is_locked=viewer.team is not None and why_locked(page.db, viewer.team) is not None,
        outline=outline_of(page.db, phase.truth_id) if phase.truth_id and phase.track.is_installed else None,
        settings=page.db.settings,
    )


@router.get(CHALLENGE + "/pages/{slug}")
def further_page(page: PageDep, viewer: AnyViewer, slug: str) -> Response:
    return page.render("site/page.html", viewer=viewer, shown=get_page(viewer.challenge, slug))


@router.get(PHASE + "/leaderboard", dependencies=ONE_AT_A_TIME)
def leaderboard_page(
    page: PageDep, viewer: AnyViewer, phase: PhaseDep, board: BoardDep, paging: PagingDep
) -> Response:
    return board_page(page, viewer, phase, board, paging, leaderboard_charts(page.db, phase, viewer, board))


router.add_api_route(CHALLENGE + "/images/{image}", get_challenge_image)
router.add_api_route(PHASE + "/sample.zip", get_sample)

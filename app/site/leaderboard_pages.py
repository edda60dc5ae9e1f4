from contextlib import suppress

from fastapi import Response

from maskboard.app.accounts.dependencies import PageDep
from maskboard.app.interactive import sections as interactive
from maskboard.app.kit.derived.store import NotReady
from maskboard.app.results.analysis.sections import style_of
from maskboard.app.results.leaderboards.api import BoardDep, Sort
from maskboard.app.results.leaderboards.attributes import by_attribute
from maskboard.app.results.leaderboards.history import history, history_chart
from maskboard.app.results.leaderboards.own_row import own_row_link
from maskboard.app.results.leaderboards.service import best_first
from maskboard.app.submissions.visibility import is_revealed, sight
from maskboard.app.teams.dependencies import AnyViewer, PhaseDep
from maskboard.app.web.pages import page_router
from maskboard.app.web.paging import PagingDep
from maskboard.app.web.paths import PHASE
from maskboard.app.web.turns import ONE_AT_A_TIME

router = page_router()


@router.get(PHASE + "/leaderboard", dependencies=ONE_AT_A_TIME)
def leaderboard_page(
    page: PageDep, viewer: AnyViewer, phase: PhaseDep, board: BoardDep, paging: PagingDep, sort: Sort = None
) -> Response:
    seen, records = sight(phase, viewer), history(page.db, phase, viewer, board)
    attributes = None  # until a worker has them
    with suppress(NotReady):
        attributes = by_attribute(page.db, phase, viewer, board)
    return page.render(
        "results/leaderboards/leaderboard.html",
        viewer=viewer,
        phase=phase,
        board=board,
        paging=paging,
        own_row=own_row_link(page.db, phase, viewer, board, paging.limit),
        sort=sort or best_first(phase.ranking_column),
        best_first=best_first,
        decimals=seen.decimals,
        style=style_of(phase, seen),
        history=history_chart(phase, records) if records.records else None,
        attributes=attributes,
        revealed=is_revealed(phase),
        interactive=interactive.of_leaderboard(page.db, phase, viewer, board),
    )

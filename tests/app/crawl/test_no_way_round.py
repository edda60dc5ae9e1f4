"""A route that changes a challenge without the comparison fails, and so does any test that calls it."""

import pytest
from sqlalchemy import delete, update

from maskboard.app.challenges.content.models import ChallengePage
from maskboard.app.challenges.models import Phase
from maskboard.app.organizing.disclosure.comparing import comparing
from maskboard.app.teams.dependencies import OrganizerViewer, PhaseDep
from maskboard.app.teams.models import Participation, Team
from maskboard.app.web import paths
from maskboard.app.web.sessions import DbDep
from tests.app.web.test_permissions import all_rows
from tests.support.samples import PHASE


def set_a_column(db, phase):
    phase.scores = "public"


def update_in_bulk(db, phase):
    db.execute(update(Phase).values(max_submissions=None))


def delete_in_bulk(db, phase):
    db.execute(delete(ChallengePage))


def remove_from_a_list(db, phase):
    phase.challenge.pages.clear()


def grant_attempts(db, phase):
    db.add(Participation(phase_id=phase.id, team_id=db.query(Team).one().id, extra_attempts=5))


CHANGES, STATEMENTS = [set_a_column, remove_from_a_list, grant_attempts], [update_in_bulk, delete_in_bulk]


@pytest.fixture
def call_new_route(site, monkeypatch):
    """Adds a route that does the given thing, and calls it. Returns the status, having seen no row change."""
    site.apply(scores="hidden", max_submissions=1, challenge={"pages": [{"title": "Prizes", "text": "None"}]})
    site.team("Ours", site.user("member"))
    organizer = site.organizer()
    organizer.get("/account")  # The first use of a token is recorded.
    monkeypatch.setattr(site.app.router, "routes", list(site.app.router.routes))

    def call(action):
        @site.app.post(f"{paths.API}{paths.PHASE}/new-route")
        def new_route(db: DbDep, _viewer: OrganizerViewer, phase: PhaseDep) -> None:
            action(db, phase)
            db.commit()

        before = all_rows(site)
        status = organizer.api.post(f"{PHASE}/new-route").status_code
        assert all_rows(site) == before
        return status

    return call


@pytest.mark.parametrize("change", CHANGES + STATEMENTS)
def test_without_the_comparison_a_route_fails(call_new_route, change):
    assert call_new_route(change) == 500


@pytest.mark.parametrize("change", CHANGES + STATEMENTS)
def test_with_the_comparison_the_same_route_asks_unless_it_bypasses_the_rows(call_new_route, change):
    def compared(db, phase):
        with comparing(db, phase.challenge):
            change(db, phase)

    assert call_new_route(compared) == (409 if change in CHANGES else 500)


def test_a_route_that_commits_before_the_comparison_fails(call_new_route):
    def too_early(db, phase):
        with comparing(db, phase.challenge):
            set_a_column(db, phase)
            db.commit()

    assert call_new_route(too_early) == 500

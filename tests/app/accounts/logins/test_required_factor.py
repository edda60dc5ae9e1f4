"""MASKBOARD_REQUIRE_SECOND_FACTOR."""

import pytest
from sqlalchemy import update

from maskboard.app.accounts.service import get_user
from maskboard.app.challenges.models import Challenge
from maskboard.app.submissions.models import Submission
from tests.app.web.test_permissions import all_rows, calls
from tests.support.logins import add_second_factor
from tests.support.site import PASSWORD
from tests.support.world import World


@pytest.mark.slow
def test_no_route_honours_rights_until_there_is_a_second_factor(site):
    world = World(site)
    site.backend.settings = site.settings.model_copy(update={"require_second_factor": True})
    allowed, before = set(calls(site, allowed=True)), all_rows(site)
    by_rights = [
        (role, method, pattern)
        for role, method, pattern in sorted(allowed)
        if role in ("admin", "organizer") and ("rival", method, pattern) not in allowed
    ]
    answers = {call: world.call(*call) for call in by_rights}
    assert len(answers) > 200
    assert [call for call, answer in answers.items() if "requires a second factor" not in answer.text] == []
    assert all_rows(site) == before
    # An organizer who has also submitted can still take their data away.
    with site.db() as db:
        db.execute(update(Submission).values(user_id=get_user(db, "organizer").id))
        db.commit()
    exported = world.people["organizer"].get("/account/export")["records"]["submissions"]
    assert [submission["scores"] for submission in exported] == [None] * 3
    assert world.people["member"].get(f"/submissions/{world.submission}")["status"] == "finished"


def test_setting_one_up_gives_the_rights_back_for_good(make_site):
    site = make_site(require_second_factor=True)
    site.apply()
    with site.db() as db:
        db.execute(update(Challenge).values(published=False))
        db.commit()
    for person in (site.organizer(), site.user("admin", is_admin=True)):
        assert person.get("/challenges")["items"] == []
        assert 'href="/account/second-factor"' in person.browser.get("/challenges/davis/settings").text
        assert person.get("/account/second-factor")["required"]

        app = add_second_factor(person)
        assert len(person.get("/challenges")["items"]) == 1
        assert person.get("/challenges/davis/settings")
        proof = {"password": PASSWORD, "code": app.next_code()}
        assert person.api.post("/account/second-factor/remove", json=proof).status_code == 409
    assert not site.user("member").get("/account/second-factor")["required"]


def test_it_binds_those_who_may_create_challenges(make_site):
    creator = make_site(require_second_factor=True).user("creator", may_create_challenges=True)
    answer = creator.api.post("/challenges", json={"slug": "new", "title": "New"})
    assert (answer.status_code, answer.json()["code"]) == (403, "second_factor_required")

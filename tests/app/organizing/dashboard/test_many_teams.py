"""What an organizer needs once the lists grow long."""

import pytest
from sqlalchemy import update

from maskboard.app.accounts.service import get_user
from maskboard.app.audit.service import audit
from maskboard.app.challenges.access import get_challenge, new_challenge
from maskboard.app.challenges.models import Challenge
from maskboard.app.kit.errors import Conflict
from maskboard.app.organizing.changes import editing
from maskboard.app.submissions.models import Evaluation, Status, Submission
from tests.support.pages import words
from tests.support.planted import plant
from tests.support.samples import PHASE, REFERENCE

DAVIS = "/challenges/davis"


def cases(organizer, kind, **query):
    return [case["case"] for case in organizer.get(f"{DAVIS}/{kind}", **query)["items"]]


def test_a_flag_that_is_dealt_with_stays_away_until_another_team_joins_it(site):
    site.apply()
    site.apply(challenge={"slug": "other"})
    organizer, outsider = site.organizer(), site.organizer("outsider", challenge="other")
    for name in ("team-a", "team-b"):
        site.user(name).upload()
    (case,) = cases(organizer, "flags")
    assert f'name="case" value="{case}"' in organizer.browser.get(f"{DAVIS}/dashboard").text
    assert outsider.api.post("/challenges/other/reviews", json={"case": case}).status_code == 404
    for _double_click in range(2):
        answer = organizer.post_form(f"{DAVIS}/reviews", case=case, next=f"{DAVIS}/flags")
        assert "Marked as dealt with" in answer.text and "No open flags" in answer.text
    assert organizer.get(f"{DAVIS}/dashboard")["flags_total"] == 0
    assert cases(organizer, "flags", dealt_with=True) == [case]
    assert len(organizer.get(f"{DAVIS}/audit", action="flag.dealt_with")["items"]) == 1

    site.user("team-c").upload()
    (reopened,) = organizer.get(f"{DAVIS}/flags")["items"]
    assert len(reopened["submissions"]) == 3
    assert "has changed or is gone" in organizer.post_form(f"{DAVIS}/reviews", case=case).text


def test_a_failure_can_be_dealt_with_and_reopened(site):
    site.apply()
    organizer = site.organizer()
    site.user("team-a").upload()
    with site.db() as db:
        db.execute(update(Evaluation).values(status=Status.FAILED))
        db.execute(update(Submission).values(status=Status.FAILED))
        db.commit()
    (case,) = cases(organizer, "failures")
    assert organizer.api.post(f"{DAVIS}/reviews", json={"case": case}).status_code == 204
    assert organizer.get(f"{DAVIS}/dashboard")["failures_total"] == 0
    assert "Reopen" in organizer.browser.get(f"{DAVIS}/failures?dealt_with=true").text
    organizer.post_form(f"{DAVIS}/reviews", case=case, dealt_with="false")
    assert cases(organizer, "failures") == [case]


def test_the_audit_log_is_searched_by_any_name_in_it(site):
    site.apply()
    organizer = site.organizer()
    with site.db() as db:
        challenge = get_challenge(db, "davis")
        audit(db, None, challenge, "team.created", "first", members=["Åsa", "Bo"])
        audit(db, None, challenge, "team.renamed", "second", name=['The "ÅSA" lab', "second"])
        audit(db, get_user(db, organizer.name), challenge, "team.created", "åsa's team")
        db.commit()

    def found(text, **paging):
        return [event["subject"] for event in organizer.get(f"{DAVIS}/audit", q=text, **paging)["items"]]

    assert found("åsa") == ["åsa's team", "second", "first"]
    assert found("åsa", offset=1, limit=1) == found('"åsa"') == ["second"]
    assert found("ORGANIZER") == ["åsa's team"]
    assert found("members") == []
    assert "Team created: first" in words(organizer.browser.get(f"{DAVIS}/audit", params={"q": "bo"}))


def test_the_teams_list_shows_each_phases_decision(site):
    site.apply(phases={"dev": {"registration": "approval"}, "final": {"registration": "invite"}})
    organizer, team = site.organizer(), site.team("Ours", site.user("member"))
    for phase, approval in (("dev", "rejected"), ("final", "approved")):
        path = f"{PHASE.removesuffix('dev')}{phase}/teams/{team}/approval"
        organizer.api.put(path, json={"approval": approval}).raise_for_status()
    assert "Main · Dev : declined Main · Final : approved" in words(organizer.browser.get(f"{DAVIS}/teams"))
    assert organizer.get(f"{DAVIS}/teams")["items"][0]["phase_approvals"][REFERENCE] == "rejected"


def test_the_baselines_list_says_where_each_is_and_which_is_shown(site):
    site.apply()
    organizer = site.organizer()
    plant(site, "Flow", 0.6, baseline=True, method="better")
    worse = plant(site, "Flow", 0.5, baseline=True, method="worse")
    page = words(organizer.browser.get(f"{DAVIS}/baselines"))
    assert "on the board In Main / Dev · better" in page and "not shown In Main / Dev · worse" in page
    page = words(organizer.post_form(f"{DAVIS}/baselines/{worse}", listed="true"))
    assert "off the board In Main / Dev · better" in page and "on the board In Main / Dev · worse" in page


def test_a_new_challenge_cannot_differ_from_another_by_case_alone(site):
    site.apply()
    refused = site.user("admin", is_admin=True).api.post(
        "/challenges", json={"slug": "DAVIS", "title": "Twin"}
    )
    assert (refused.status_code, refused.json()["code"]) == (409, "slug_taken")
    with pytest.raises(Conflict, match="by letter case alone"):
        site.apply(challenge={"slug": "Davis"})

    with site.db() as db:  # Both pass the check before either is saved.
        late = new_challenge(db, "Youtube")
        late.title = "Late"
        db.rollback()
        site.apply(challenge={"slug": "youtube"})
        with pytest.raises(Conflict, match="came first"), editing(db, late):
            db.add(late)


def test_older_challenges_that_differ_by_case_alone_keep_working(site):
    for slug in ("davis", "twin"):
        site.apply(challenge={"slug": slug})
    with site.db() as db:
        db.execute(update(Challenge).filter_by(slug="twin").values(slug="DAVIS", slug_key="davis 2"))
        db.commit()
    for slug in ("davis", "DAVIS"):
        site.apply(challenge={"slug": slug, "title": f"Still {slug}"})
    for slug in ("davis", "DAVIS"):
        assert site.anonymous.get(f"/challenges/{slug}")["title"] == f"Still {slug}"
    with pytest.raises(Conflict, match="by letter case alone"):
        site.apply(challenge={"slug": "Davis"})


def test_submissions_are_filtered_by_team_and_status(site):
    site.apply()
    organizer, team = site.organizer(), site.user("team-1")
    team.api.post(f"/submissions/{team.upload().json()['id']}/cancel").raise_for_status()
    team.upload(site.samples.results(seed=1))
    site.user("team-10").upload()

    def found(person, **query):
        return [(one["team"], one["status"]) for one in person.get(f"{PHASE}/submissions", **query)["items"]]

    assert found(organizer, team="TEAM-1") == [("team-1", "queued"), ("team-1", "cancelled")]
    assert found(organizer, team="m-1", status="queued") == [("team-10", "queued"), ("team-1", "queued")]
    assert found(team, team="team-10", status="queued") == [("team-1", "queued")]
    page = words(organizer.browser.get(f"{PHASE}/submissions?team=team-10&status="))
    assert "queued – team-10" in page and "no attempt used" not in page

import base64
import io
import re

import numpy as np
import pytest
from PIL import Image

from maskboard.worker.deriving import Deriver
from tests.support.pages import words
from tests.support.planted import member, plant

CHALLENGE = "/challenges/davis"
PAST, FUTURE = "2001-01-01T00:00:00Z", "2099-01-01T00:00:00Z"


def covers(site):
    """The pictures that a visitor gets, once a worker has had its turn."""
    visitor = site.anonymous.browser
    visitor.get("/")
    Deriver(site.backend).drain()
    return re.findall(r'data:image/png;base64,([^"]+)', visitor.get("/").text + visitor.get(CHALLENGE).text)


def change_phase(site, **columns):
    with site.db() as db:
        phase = site.phase(db)
        for name, value in columns.items():
            setattr(phase, name, value)
        db.commit()


def test_visitors_see_masks_only_while_the_truth_is_public(site):
    site.apply()
    assert covers(site) == []

    change_phase(site, truth_is_public=True)
    home, overview = covers(site)
    assert home == overview
    frames = np.hsplit(np.array(Image.open(io.BytesIO(base64.b64decode(home)))), 8)
    assert frames[0].any()
    assert (frames[0] != frames[-1]).any(), "the masks move"

    change_phase(site, allow_shared_truth=True)
    assert covers(site) == []
    change_phase(site, allow_shared_truth=False, truth_is_public=False)
    assert covers(site) == []


def test_a_phase_that_has_not_opened_shows_no_masks(site):
    site.apply(opens_at=FUTURE)
    change_phase(site, truth_is_public=True)
    assert covers(site) == []


@pytest.mark.parametrize("path", ["/", CHALLENGE])
def test_a_podium_names_its_score_and_leaves_baselines_out(site, path):
    site.apply()
    for team, score in {"first": 0.8, "second": 0.7, "third": 0.6, "fourth": 0.5}.items():
        plant(site, team, score)
    plant(site, "oracle", 0.9, baseline=True)
    page = words(site.anonymous.browser.get(path))
    assert "1 first 0.800 J&F 2 second 0.700 J&F 3 third 0.600 J&F" in page
    assert "4 teams" in page
    assert "oracle" not in page
    assert "fourth" not in page


def test_a_blind_board_has_no_leader_on_the_home_page(site):
    site.apply(scores="hidden")
    plant(site, "secret", 0.8)
    assert "secret" not in site.organizer().browser.get("/").text
    assert "secret" not in site.anonymous.browser.get(CHALLENGE).text


@pytest.mark.both_databases
def test_running_challenges_come_first(site):
    for slug, dates in {"running": {}, "coming": {"opens_at": FUTURE}, "ended": {"closes_at": PAST}}.items():
        site.apply(challenge={"slug": slug, "description": f"# Task\n\nAll *{slug}*.\n\nMore."}, **dates)
    page = words(site.anonymous.browser.get("/"))
    assert re.findall(r"All (\w+)\.", page) == ["running", "coming", "ended"]
    assert "More." not in page


def test_the_timeline_starts_with_what_is_over(site):
    site.apply(phases={"going": {}, "gone": {"closes_at": PAST}})
    timeline = words(site.anonymous.browser.get(CHALLENGE)).partition("Timeline")[2]
    assert timeline.index("Gone") < timeline.index("Going")


def test_each_viewer_gets_their_own_next_step(site):
    site.apply(max_submissions=3)
    steps = {
        "Join the challenge": site.anonymous,
        "Form a team": site.user("newcomer"),
        "you have 3 attempts left": member(site, "ready"),
        "Open the dashboard": site.organizer(),
    }
    for step, person in steps.items():
        page = words(person.browser.get(CHALLENGE))
        assert [shown for shown in steps if shown in page] == [step]

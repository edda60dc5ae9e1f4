"""What a result's page puts first: the score that ranks, or what to mend."""

import re
from html import unescape

import pytest
from sqlalchemy import update

from maskboard.app.submissions.models import Evaluation
from maskboard.scoring import synthetic
from tests.support.pages import words
from tests.support.planted import member, plant


@pytest.mark.parametrize(
    ("rank_by", "expected"),
    [
        (None, [("J&F", "0.600"), ("J", "0.800"), ("F", "0.400")]),
        ("J-Recall", [("J recall", "1.000"), ("J&F", "0.600"), ("J", "0.800"), ("F", "0.400")]),
    ],
)
def test_the_column_that_ranks_has_the_first_tile(site, rank_by, expected):
    site.apply(track={"rank_by": rank_by})
    team = member(site, "Ours")
    page = unescape(team.browser.get(f"/submissions/{plant(site, 'Ours', 0.8, 0.4)}").text)
    assert re.findall(r'"stat-label">(.*?)</div>\s*<div class="stat-value">(.*?)</div>', page) == expected


def test_a_problem_is_a_list_of_places_with_its_fix_and_what_went_unchecked(site, tmp_path):
    site.apply()
    too_wide = synthetic.make_scene(1, sequences=4, frames=6, width=100, height=64)
    synthetic.write_results(too_wide, tmp_path / "wide.zip", quality=1, seed=0)
    team = site.user("team-a")
    submission = team.submit(tmp_path / "wide.zip")
    (problem,) = submission["problems"]
    assert len(problem["places"]) == 4 and problem["fix"] and problem["unchecked"]
    path = f"/submissions/{submission['id']}"
    for answer in (team.browser.get(path), site.organizer().browser.get(f"{path}/evaluations")):
        assert re.findall(r"<li><bdi>(.*?)</bdi></li>", unescape(answer.text)) == problem["places"]
        assert f"What to do: {problem['fix']} {problem['unchecked']}" in words(answer)

    with site.db() as db:  # as the first release stored it
        db.execute(update(Evaluation).values(problems=[{"code": "wrong_size", "message": "One text."}]))
        db.commit()
    assert "One text." in words(team.browser.get(path))

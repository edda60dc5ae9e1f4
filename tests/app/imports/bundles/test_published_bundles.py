"""Real bundles of both platforms."""

import json

import pytest

from maskboard.app.organizing.settings.apply import apply_file
from tests.support.bundles import convert
from tests.support.needs import real_data

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("name", ["iris-v15.zip", "iris-v2.zip", "four-tasks-v2.zip"])
def test_it_matches_its_platform_applies_and_scores(site, tmp_path, name):
    expected = json.loads((real_data() / "moving-in/expected.json").read_text())[name]
    made = convert(real_data() / "moving-in" / name, tmp_path / "out")
    assert (made.file["title"], [page["title"] for page in made.file["pages"]]) == (
        expected["title"],
        expected["pages"],
    )
    keys = "title", "opens_at", "closes_at", "max_submissions", "max_per_day"
    wanted = [[phase[key] for key in keys] for phase in expected["phases"] for _ in range(phase["tasks"])]
    assert [[phase.get(key) for key in keys] for phase in made.phases] == wanted

    with site.db() as db:
        challenge = apply_file(db, made.folder / "challenge.yaml")
        for phase in challenge.phases:
            phase.opens_at = phase.closes_at = None
        db.commit()
        slug, paths = challenge.slug, [phase.path for phase in challenge.phases]
    person = site.user("team-a")
    site.team("team-a", person, challenge=slug)
    assert person.api.post(f"/challenges/{slug}/team/terms", json={"accept_terms": True}).is_success
    for path in paths:
        scores = person.submit(real_data() / "uploads/clean.zip", path)["scores"]["global"]
        assert scores["J&F-Mean"] == round(0.9276, made.phases[0]["decimals"])

"""Real bundles of both platforms."""

import json

import pytest
import yaml

from maskboard.app.kit.errors import Conflict
from maskboard.app.organizing.settings.apply import apply_file
from tests.support.bundles import convert
from tests.support.needs import real_data

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("name", "freer"),
    [("iris-v15.zip", "development"), ("iris-v2.zip", "final"), ("four-tasks-v2.zip", None)],
)
def test_it_matches_its_platform_applies_and_scores(site, tmp_path, name, freer):
    expected = json.loads((real_data() / "moving-in/expected.json").read_text())[name]
    made = convert(real_data() / "moving-in" / name, tmp_path / "out")
    assert (made.file["title"], [page["title"] for page in made.file["pages"]]) == (
        expected["title"],
        expected["pages"],
    )
    keys = "title", "opens_at", "closes_at", "max_submissions", "max_per_day"
    wanted = [[phase[key] for key in keys] for phase in expected["phases"] for _ in range(phase["tasks"])]
    assert [[phase.get(key) for key in keys] for phase in made.phases] == wanted

    named = "semi-supervised/development and semi-supervised/final have the same reference data"
    assert (named in made.said, "allow_shared_truth" in made.said) == (bool(freer), bool(freer))
    if freer:
        fix = rf"settings of iris/semi-supervised/{freer} \(allow_shared_truth\)"
        with site.db() as db, pytest.raises(Conflict, match=fix):
            apply_file(db, made.folder / "challenge.yaml")
        file = made.file
        (phase,) = (phase for phase in file["tracks"][0]["phases"] if phase["slug"] == freer)
        phase["allow_shared_truth"] = True
        (made.folder / "challenge.yaml").write_text(yaml.safe_dump(file))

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

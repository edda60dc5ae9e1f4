import re

import pytest
import yaml
from sqlalchemy import select

from maskboard.app.audit.models import AuditEvent
from maskboard.app.challenges.access import get_challenge
from maskboard.app.challenges.challenge_file import write_challenge_file
from maskboard.app.kit.database import Base
from maskboard.app.kit.errors import Conflict, InvalidInput
from maskboard.app.organizing.settings.apply import apply_file
from maskboard.scoring import synthetic
from tests.support.needs import PROJECT
from tests.support.samples import PHASE

DOCS = PROJECT / "docs" / "reference"


def every_row(site):
    with site.db() as db:
        return {
            table.name: sorted(map(repr, db.execute(select(table)))) for table in Base.metadata.sorted_tables
        }


def exported(site):
    with site.db() as db:
        return write_challenge_file(get_challenge(db, "davis"))


def apply_text(site, folder, text):
    (folder / "challenge.yaml").write_text(text, encoding="utf-8")
    with site.db() as db:
        apply_file(db, folder / "challenge.yaml")


@pytest.fixture
def example(site, samples, tmp_path):
    """The manual's example, with synthetic files beside it."""
    synthetic.write_truth(samples.scene(1), tmp_path / "DAVIS-trainval.zip")
    synthetic.write_truth(samples.scene(2), tmp_path / "DAVIS-test.zip", subset="test-challenge")
    (tmp_path / "db_info.yaml").write_text(synthetic.attributes_yaml(samples.scene(1)))
    return re.search(r"```yaml\n(.*?)```", (DOCS / "challenge-file.md").read_text(encoding="utf-8"), re.S)[1]


def test_the_manuals_example_applies_and_again_changes_nothing(site, example, tmp_path):
    apply_text(site, tmp_path, example)
    phase = site.anonymous.get("/challenges/davis/tracks/semi-supervised/phases/test-challenge")
    assert (phase["max_submissions"], phase["closes_at"]) == (5, "2027-05-17T23:59:00Z")
    before = every_row(site)
    assert before["audit_events"]

    apply_text(site, tmp_path, example)
    assert every_row(site) == before
    apply_text(site, tmp_path, exported(site))
    assert every_row(site) == before


def test_a_change_is_audited_with_its_old_value(site):
    site.apply(max_submissions=5)
    site.apply(max_submissions=6)
    with site.db() as db:
        last = db.scalar(select(AuditEvent).order_by(AuditEvent.id.desc()))
    assert (last.action, last.details) == ("phase.changed", {"max_submissions": [5, 6]})


def test_phases_are_reordered_and_removed(site):
    site.apply(phases={"a": {}, "b": {}, "c": {}})
    site.apply(phases={"c": {}, "a": {}})
    assert [phase["slug"] for phase in site.anonymous.get("/challenges/davis")["tracks"][0]["phases"]] == [
        "c",
        "a",
    ]


def test_nothing_that_submissions_rest_on_is_changed(site, samples):
    site.apply()
    site.user("team-a").submit()
    before = exported(site)
    for keys, expected in [
        ({"phases": {"other": {}}}, "has submissions, so it cannot be removed"),
        ({"track": {"slug": "other"}}, "has submissions, so it cannot be removed"),
        ({"track": {"protocol": "unsupervised"}}, "protocol cannot change"),
        (
            {"truth": {"path": str(samples.truth(2))}},
            f"through a rescore. Upload the new truth at {PHASE}/truth",
        ),
    ]:
        with pytest.raises(Conflict, match=expected):
            site.apply(challenge={"title": "Renamed"}, **keys)
        assert exported(site) == before


def test_the_same_masks_packed_otherwise_need_no_rescore(site, samples, tmp_path):
    site.apply()
    site.user("team-a").submit()
    synthetic.write_truth(samples.scene(), tmp_path / "bare.zip", images=False)
    site.apply(truth={"path": str(tmp_path / "bare.zip")})
    assert not site.organizer().get(f"{PHASE}/truth")["current"]["sequences"][0]["images"]


def test_a_null_truth_leaves_the_phases_own(site, tmp_path):
    site.apply(truth={"public": True})
    before = exported(site)
    document = yaml.safe_load(before)
    document["tracks"][0]["phases"][0]["truth"] = None
    apply_text(site, tmp_path, yaml.safe_dump(document))
    assert exported(site) == before


def test_every_unusable_truth_is_listed_and_nothing_is_made(site):
    with pytest.raises(InvalidInput) as raised:
        site.apply(
            phases={
                "a": {"truth": {"path": "~nobody-at-all/x.zip"}},
                "b": {"truth": {"set": "test-dev"}},
                "c": {"truth": {"path": None, "digest": "0" * 64}},
                "d": {"truth": {"digest": "0" * 64}},
            }
        )
    for expected in (
        "x.zip does not exist",
        "test-dev.txt",
        "no truth with that digest",
        "has another digest",
    ):
        assert expected in raised.value.detail
    assert site.anonymous.get("/challenges")["items"] == []


def test_new_decimals_rerank_the_board(site, samples):
    site.apply(decimals=6)
    for name, quality in (("team-a", 1), ("team-b", 0.99)):
        site.user(name).submit(samples.results(quality))

    def ranks():
        return [entry["rank"] for entry in site.anonymous.get(f"{PHASE}/leaderboard")["entries"]]

    assert ranks() == [1, 2]
    site.apply(decimals=1)
    assert ranks() == [1, 1]

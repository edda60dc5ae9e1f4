import hashlib

import pytest
from sqlalchemy import select, update

from benchmarks import chaos
from benchmarks.chaos_counts import Counts, Sent, count, note_every_ending
from maskboard.app.submissions.models import Evaluation, Submission

pytestmark = pytest.mark.both_databases


@pytest.mark.slow
def test_a_short_seeded_run(database):
    report = chaos.run(30, seed=1, embedded=database == "sqlite")

    assert report.counts == Counts()
    assert report.accepted >= 30
    assert report.resumed > 0
    assert report.statuses["finished"] > report.accepted / 2


def test_each_count_notices_its_fault(site):
    site.apply(decimals="full")
    team, acknowledged = site.user("team-a"), {}
    with site.db() as db:
        note_every_ending(db)
    for seed in (0, 1):
        path = site.samples.results(seed=seed)
        seen = team.submit(path)
        acknowledged[seen["id"]] = Sent(
            hashlib.sha256(path.read_bytes()).hexdigest(), seen["scores"]["global"]
        )
    first, second = acknowledged

    def counted(*changes, told=acknowledged, quota=2):
        with site.db() as db:
            for change in changes:
                db.execute(change)
            return count(db, told, quota)  # and the changes are rolled back

    that = update(Submission).filter_by(public_id=first)
    assert counted() == Counts()
    assert counted(told=acknowledged | {"unknown": acknowledged[first]}) == Counts(lost=1)
    assert counted(that.values(status="running")) == Counts(stuck=1)
    assert counted(update(Evaluation).filter_by(id=1).values(status="finished")) == Counts(scored_twice=1)
    other_file = select(Submission.file_id).filter_by(public_id=second).scalar_subquery()
    assert counted(that.values(file_id=other_file)) == Counts(lost=1, scored_twice=1)
    assert counted(quota=1) == Counts(over_quota=1)
    misjudged = Sent(acknowledged[first].sha256, acknowledged[second].scores)
    assert counted(told=acknowledged | {first: misjudged}) == Counts(wrong_result=1)
    no_private_part = Sent(acknowledged[first].sha256, acknowledged[first].scores, acknowledged[first].scores)
    assert counted(told=acknowledged | {first: no_private_part}) == Counts(wrong_result=1)
    assert counted(that.values(status="failed")) == Counts(wrong_charge=1)
    assert counted(told={second: acknowledged[second]}) == Counts(wrong_charge=1)
    next(site.settings.data_dir.glob("files/submissions/*")).unlink()
    assert counted() == Counts(lost=1)

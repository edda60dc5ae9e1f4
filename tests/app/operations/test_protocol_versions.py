"""What the releases stored has no protocol version, and no facts of its protocol."""

import pytest
from sqlalchemy import select

from maskboard.app.challenges.models import Track
from maskboard.app.challenges.protocols import remember_protocols
from maskboard.app.operations.backups.restore import restore
from maskboard.app.submissions.models import Evaluation, Submission
from tests.support.needs import FORMAT_1, FORMAT_2

pytestmark = [pytest.mark.slow, pytest.mark.both_databases]


@pytest.mark.parametrize("backup", [FORMAT_1, FORMAT_2], ids=["format 1", "format 2"])
def test_released_results_are_version_1_and_keep_their_columns_without_a_protocol(site, backup):
    restore(site.backend, backup)
    with site.db() as db:
        assert set(db.scalars(select(Evaluation.protocol_version))) == {1}
        scored = db.scalars(
            select(Submission).join(Submission.evaluation).where(Evaluation.scores.is_not(None))
        )
        submission = scored.first()
        track, installed = submission.phase.track, submission.phase.protocol
        name, track.protocol_name = track.protocol_name, "removed"
        assert [column.name for column in track.protocol.columns] == list(submission.evaluation.scores)
        assert track.protocol.ranked_by.name == installed.ranked_by.name
        db.rollback()

        remember_protocols(db)
        track = db.scalar(select(Track).filter_by(protocol_name=name))
        track.protocol_name = "removed"
        assert (track.protocol.title, track.protocol.ranked_by.help) == (
            installed.title,
            installed.ranked_by.help,
        )

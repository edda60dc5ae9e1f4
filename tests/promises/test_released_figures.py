"""Results that a release stored keep their scores and intervals to the last bit, with no rescore."""

import json
import os
import subprocess
import sys

import pytest
from sqlalchemy import select

from maskboard.app.challenges.models import Phase
from maskboard.app.operations.backups.restore import restore
from maskboard.app.results.analysis.intervals import EntryStanding
from maskboard.app.results.analysis.states import stored_states
from maskboard.app.submissions.models import Evaluation, Submission
from tests.support.needs import PROJECT
from tests.support.releases import LAST_RELEASE, source_of

pytestmark = [pytest.mark.slow, pytest.mark.both_databases]

RELEASED_INTERVALS = """
import json, sys
from maskboard.scoring.analysis.bootstrap import interval
from maskboard.scoring.analysis.means import weighted_means
from maskboard.scoring.protocols import BENCHMARKS

found = [weighted_means(rows, BENCHMARKS[name].column(column)) for name, column, rows in json.load(sys.stdin)]
print(json.dumps([interval(means).to_json() if means.parts else None for means in found]))
"""


@pytest.mark.parametrize("backup", ["format-1.zip", "format-2.zip"])
def test_stored_results_keep_their_exact_figures_and_intervals(site, backup):
    restore(site.backend, PROJECT / "tests/app/operations" / backup)
    asked, intervals = [], []
    with site.db() as db:
        runs = select(Evaluation, Phase).join(Evaluation.submission).join(Submission.phase)
        for run, phase in db.execute(runs.where(Evaluation.scores.is_not(None))).all():
            if not (protocol := phase.protocol).has_states:
                continue
            ((_, states),) = stored_states(db, protocol, [run.id], None, *protocol.columns)
            assert protocol.figures(states) == run.scores
            if protocol.name == "mevis-v2":  # Its rule has changed, so its intervals wait for a rescore.
                assert (run.protocol_version, protocol.version) == (1, 2)
                continue
            for column in protocol.columns:
                asked.append((protocol.name, column.name, run.objects))
                ((_, parts),) = EntryStanding.make_all(db, [EntryStanding(run.id, run.id, column.name, None)])
                intervals.append(parts["standing"]["interval"] if parts else None)
    released = subprocess.check_output(
        [sys.executable, "-P", "-c", RELEASED_INTERVALS],
        input=json.dumps(asked).encode(),
        env=os.environ | {"PYTHONPATH": str(source_of(LAST_RELEASE))},
    )
    assert any(intervals) and intervals == json.loads(released)

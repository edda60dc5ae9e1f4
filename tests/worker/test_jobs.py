"""The time that a free, invalid upload takes must not depend on secret targets."""

import zipfile

import pytest

from maskboard.scoring.evaluation import evaluate
from maskboard.scoring.problems.findings import InvalidSubmission
from maskboard.scoring.problems.limits import DEFAULT_LIMITS
from maskboard.scoring.truth.importing import import_truth
from maskboard.worker.jobs import Job
from tests.support.clips import write_zip
from tests.support.downloads import results_files, truth_files


def read_zip(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@pytest.mark.parametrize("protocol", ["unsupervised", "ref-davis", "mevis-v2"])
def test_nothing_of_an_invalid_upload_is_measured(protocol, samples, tmp_path, monkeypatch):
    if protocol == "unsupervised":
        truth, files = samples.truth(), read_zip(samples.results(proposals=True))
    else:
        truth, files = write_zip(tmp_path / "truth.zip", truth_files(protocol)), results_files(protocol)
    stored, upload = tmp_path / "stored.zip", tmp_path / "upload.zip"
    summary = import_truth(truth, stored, protocol)
    job = Job(upload, stored, summary.digest, tmp_path / "prepared", summary.manifest, DEFAULT_LIMITS, 1)
    measured, shares, measure_batch = [], [], evaluate.measure_batch
    monkeypatch.setattr(evaluate, "measure_batch", lambda *args: measured.append(1) or measure_batch(*args))

    write_zip(upload, files | {sorted(files)[-2]: b"no image"})
    with pytest.raises(InvalidSubmission):
        job.score(lambda *_: None)
    assert not measured

    write_zip(upload, files)
    assert job.score(lambda done, total: shares.append(done / total)).global_scores
    assert measured
    assert shares == sorted(shares) and shares[-1] == 1

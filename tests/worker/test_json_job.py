"""A protocol with no PNGs, from importing its truth to a worker's result."""

import json

from maskboard import Limits
from maskboard.scoring.protocols import PROTOCOLS
from maskboard.scoring.truth.importing import import_truth
from maskboard.scoring.truth.manifest import Manifest
from maskboard.worker.jobs import Job
from tests.support.pooled import THINGS, Pooled, write_results, write_truth


def test_an_imported_truth_is_scored_by_a_worker_and_its_manifest_tells_nothing(tmp_path, monkeypatch):
    monkeypatch.setitem(PROTOCOLS, "pooled", Pooled())
    truth, results = (
        write_truth(tmp_path / "truth.zip"),
        write_results(tmp_path / "ours.zip", missed=1, false=6),
    )
    summary = import_truth(truth, tmp_path / "stored.zip", "pooled")
    published = json.loads(json.dumps(summary.manifest.to_json()))
    job = Job(
        results,
        tmp_path / "stored.zip",
        summary.digest,
        tmp_path / "none",
        Manifest.from_json(published),
        Limits(),
        1,
    )
    scored = job.score(lambda done, total: None)
    assert (scored.global_scores, scored.provenance) == (
        {"F1": 48 / 65, "Precision": 24 / 30, "Found": 24 / 35},
        None,
    )
    assert sum(sequence.objects for sequence in summary.sequences) == 35

    bare = import_truth(write_truth(tmp_path / "truth.json"), tmp_path / "bare.zip", "pooled")
    other = write_truth(tmp_path / "other.zip", THINGS | {"zoo/empty": [2]})
    changed = import_truth(other, tmp_path / "changed.zip", "pooled")
    assert bare.digest == summary.digest != changed.digest
    assert changed.manifest.to_json() == published

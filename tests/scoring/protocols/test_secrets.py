"""Two truths that differ only in what is secret must look the same to a team."""

import numpy as np
import pytest

from maskboard.scoring.evaluation.evaluate import evaluate
from maskboard.scoring.problems.findings import InvalidSubmission
from maskboard.scoring.truth.importing import import_truth
from maskboard.scoring.truth.stored import open_stored_truth
from tests.support.clips import predicted_clips, saved, true_clips, write_zip
from tests.support.downloads import LATER_PROTOCOLS, results_files, truth_files, with_json


def other_truth(protocol):
    """Objects are elsewhere, of other sizes, and hidden for a while. The first masks stay."""
    clips = true_clips()
    for clip in clips.values():
        clip[1:] = clip[1:, ::-1, ::-1]
        clip[1:, :, ::7] = 0
        clip[2] = 0
    if protocol in ("ref-davis", "multi-segment"):  # Here even the number of objects is secret.
        clips["swan"][:, :3, :3] = 2
    files = truth_files(protocol, clips)

    def move_the_target(metadata):
        first, second = metadata["videos"]["swan"]["expressions"].values()
        first["anno_id"], second["anno_id"] = second["anno_id"], first["anno_id"]

    if protocol == "lvos":
        return files | {"valid/unseen_videos.txt": b"swan\n"}
    return with_json(files, "_v2.json", move_the_target) if protocol == "mevis-v2" else files


def uploads(protocol):
    valid = results_files(protocol)
    paths, stray = sorted(valid), predicted_clips()
    stray["swan"][2, :4, :4] = 30
    yield valid
    yield results_files(protocol, {name: clip * 0 for name, clip in predicted_clips().items()})
    yield results_files(protocol, stray)
    yield dict.fromkeys(valid, saved(np.zeros((4, 4), np.uint8)))
    yield dict.fromkeys(valid, b"no image")
    yield {path: valid[path] for path in paths[::2]}
    for folder in sorted({path.rpartition("/")[0] for path in paths})[:4]:
        yield {path: data for path, data in valid.items() if not path.startswith(f"{folder}/")}


def what_a_team_learns(folder, protocol, files):
    folder.mkdir()
    summary = import_truth(write_zip(folder / "truth.zip", files), folder / "stored.zip", protocol)
    told, scores = [summary.manifest.to_json()], []
    with open_stored_truth(folder / "stored.zip", summary.manifest.protocol) as truth:
        for upload in uploads(protocol):
            try:
                result = evaluate(write_zip(folder / "results.zip", upload), truth, threads=1)
                told.append(("valid", [note.to_json() for note in result.notes]))
                scores.append(result.global_scores)
            except InvalidSubmission as invalid:
                told.append(("invalid", [problem.to_json() for problem in invalid.problems]))
    return told, scores


@pytest.mark.parametrize("protocol", LATER_PROTOCOLS)
def test_the_manifest_and_every_message_hold_public_facts_only(tmp_path, protocol):
    told, scores = what_a_team_learns(tmp_path / "one", protocol, truth_files(protocol))
    other_told, other_scores = what_a_team_learns(tmp_path / "other", protocol, other_truth(protocol))

    assert told == other_told
    assert {verdict for verdict, _ in told[1:]} == {"valid", "invalid"}
    assert scores[0] != other_scores[0]

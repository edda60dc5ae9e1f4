import numpy as np
import pytest

from maskboard.scoring.contract import batches
from maskboard.scoring.evaluation.evaluate import evaluate
from maskboard.scoring.evaluation.results import Result
from maskboard.scoring.problems.findings import InvalidSubmission, UnusableTruth
from maskboard.scoring.protocols.common.measures import decay, recall
from maskboard.scoring.truth.opening import open_truth
from tests.support.clips import (
    by_code,
    files_of,
    moving_boxes,
    predicted_clips,
    problems_of,
    saved,
    score_files,
    true_clips,
    without,
    write_zip,
)

T, Y, X = np.mgrid[:12, :96, :128]
A = (Y - 30) ** 2 + (X - 20 - 4 * T) ** 2 <= 100
B = (Y >= 60) & (Y < 78) & (X >= 100 - 3 * T) & (X < 118 - 3 * T)
C = (Y >= 84) & (Y < 94) & (X >= 10 + 2 * T) & (X < 40 + 2 * T)
VOID = (Y >= 10) & (Y < 50) & (X >= 56) & (X < 64)
BLOBS = [(abs(Y - y - 1) <= 1) & (abs(X - x - 1) <= 1) for y in (2, 8) for x in range(70, 125, 6)][:17]
WHOLE = [(A, 1), (B, 2), (C, 3)]


def painted(layers):
    clip = np.zeros(T.shape, np.uint8)
    for region, label in layers:
        clip[region] = label
    return {"clip": clip}


WORKED_CLIP = {
    "whole": (WHOLE, 1, 0.967752),
    "renumbered": ([(A, 3), (B, 1), (C, 2)], 1, 0),
    "split": ([*WHOLE, (A & (X >= 20 + 4 * T), 4)], 0.864702, None),
    "merged": ([(A, 1), (B | C, 2)], 0.528404, 0.494767),
    "blobs as proposals": ([*WHOLE, *zip(BLOBS, range(4, 21), strict=True)], 1, None),
    "blobs as id 1": ([*WHOLE, *((blob, 1) for blob in BLOBS)], 0.846887, 0.834956),
    "id 21": ([*WHOLE, (BLOBS[0], 21)], None, None),
    "greedy would lose": ([(np.where(T <= 6, A, B), 1), (A & (T >= 8), 2), (C, 3)], 21 / 36, 0.533333),
    "frame 0 empty": ([*WHOLE, (T == 0, 0)], 11 / 12, 0.967752),
}


@pytest.mark.parametrize("row", WORKED_CLIP)
@pytest.mark.parametrize(("column", "protocol"), [(1, "unsupervised"), (2, "semi-supervised")])
def test_the_worked_clip(tmp_path, row, column, protocol):
    arguments = tmp_path, files_of(painted(WORKED_CLIP[row][0])), protocol, painted([*WHOLE, (VOID, 255)])
    if (expected := WORKED_CLIP[row][column]) is None:
        assert list(problems_of(*arguments)) == ["id_too_high"]
    else:
        assert score_files(*arguments).global_scores["J&F-Mean"] == pytest.approx(expected, abs=5e-7)


@pytest.mark.parametrize(
    ("frames", "first", "last"),
    [(1, 0, 0), (2, 0, 1), (3, 0.5, 2), (7, 1, 5.5), (256, 32, 223), (257, 32, 224), (400, 50, 349)],
)
def test_decay_uses_the_true_bin_edges_at_any_length(frames, first, last):
    assert decay(np.arange(frames)) == first - last


def test_recall_counts_frames_strictly_above_a_half():
    assert recall(np.array([0.5, 0.51, 0, 1])) == 0.5


def test_global_figures_are_means_over_objects(tmp_path):
    clips = true_clips() | {"swan": moving_boxes(0)}
    assert score_files(tmp_path, files_of(clips)).global_scores["J&F-Mean"] == 0.75


def test_unsupervised_rows_are_named_by_object_and_give_their_proposal(tmp_path):
    clip = moving_boxes(3)
    predicted = np.array([0, 9, 4, 1], np.uint8)[clip]
    predicted[:2][clip[:2] == 1] = 0
    result = score_files(tmp_path, files_of({"dogs": predicted}), "unsupervised", {"dogs": clip})
    rows = {name: (row["proposal"], row["J-Mean"]) for name, row in result.to_json()["objects"].items()}
    assert rows == {"dogs_1": (9, 0.6), "dogs_2": (4, 1), "dogs_3": (1, 1)}


def test_an_object_left_over_gets_an_empty_mask_and_no_proposal(tmp_path):
    truth = moving_boxes(2)
    truth[1:][truth[1:] == 2] = 0
    result = score_files(tmp_path, files_of({"a": moving_boxes(1)}), "unsupervised", {"a": truth})
    assert [(o.proposal, o.j) for o in result.objects] == [(1, (1,) * 5), (None, (0, 1, 1, 1, 1))]


@pytest.mark.parametrize("protocol", ["semi-supervised", "unsupervised"])
@pytest.mark.parametrize("void", [0, 255])
def test_a_late_object_is_not_scored_and_only_the_truths_owner_is_told(tmp_path, protocol, void):
    truth = moving_boxes(2)
    truth[:2][truth[:2] == 2] = 0
    truth[:, -1, -1] = void
    result = score_files(tmp_path, files_of({"late": moving_boxes(1)}), protocol, {"late": truth})
    assert [(o.name, o.scores["J&F-Mean"]) for o in result.objects] == [("late_1", 1)]
    assert "late" in by_code(result.notes)["late_object"]
    with open_truth(tmp_path / "truth.zip", protocol) as opened:
        assert evaluate(tmp_path / "results.zip", opened).notes == ()


@pytest.mark.parametrize("fault", [saved(np.ones((9, 9), np.uint8)), b"\x89PNG\r\n"], ids=["size", "damage"])
def test_results_that_follow_a_faulty_truth_are_not_blamed(tmp_path, fault):
    both = write_zip(tmp_path / "both.zip", files_of(true_clips()) | {"swan/00002.png": fault})
    with open_truth(both, "semi-supervised") as truth, pytest.raises(UnusableTruth, match="00002"):
        evaluate(both, truth)


def test_threads_and_batches_change_nothing(tmp_path, monkeypatch):
    files = files_of(predicted_clips())
    whole = score_files(tmp_path, files, "unsupervised", threads=1)
    monkeypatch.setattr(batches, "BATCH_FRAMES", 2)
    assert score_files(tmp_path, files, "unsupervised", threads=4) == whole


def test_the_digest_tells_one_changed_pixel_but_not_an_unscored_frame(tmp_path):
    clips = predicted_clips()
    digest = score_files(tmp_path, files_of(clips)).mask_digest
    clips["swan"][0, -1, -1] = 1
    assert score_files(tmp_path, files_of(clips)).mask_digest == digest
    clips["swan"][1, -1, -1] = 1
    assert score_files(tmp_path, files_of(clips)).mask_digest != digest


def test_progress_counts_scored_frames_and_can_stop_the_run(tmp_path):
    seen = []
    score_files(tmp_path, files_of(predicted_clips()), progress=lambda *step: seen.append(step))
    assert seen == [(3, 6), (6, 6)]
    with pytest.raises(ZeroDivisionError):
        score_files(tmp_path, files_of(predicted_clips()), progress=lambda done, total: 1 / 0)


def test_a_stored_record_gives_the_same_result(tmp_path):
    result = score_files(tmp_path, files_of(predicted_clips(), saved), "unsupervised")
    assert Result.from_record(result.to_record()) == result


def test_the_error_reads_as_its_problems(tmp_path):
    with pytest.raises(InvalidSubmission, match=r"^swan: no folder"):
        score_files(tmp_path, without(files_of(predicted_clips()), "swan"))

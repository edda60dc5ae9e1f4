"""`maskboard.score` on arrays, and `maskboard.Scorer`."""

import gc
import pickle
import subprocess
import sys
import weakref

import numpy as np
import pytest

import maskboard
from maskboard import InvalidSubmission, Scorer, UnusableTruth
from maskboard.scoring.contract import batches
from maskboard.scoring.protocols import PROTOCOLS
from tests.support.clips import (
    by_code,
    files_of,
    moving_boxes,
    predicted_clips,
    problems_of,
    random_clip,
    score_files,
    true_clips,
    write_folder,
    write_zip,
)
from tests.support.downloads import results_files, truth_files
from tests.support.in_memory import Tensor, arrays_of
from tests.support.instances import PNG_PROTOCOLS

SEMI = {"protocol": "semi-supervised"}
SWAN, DOGS = predicted_clips().values()


def in_memory(results=None, truth=None, **options):
    return maskboard.score(results or predicted_clips(), truth or true_clips(), **SEMI | options)


def refusal(**changes):
    with pytest.raises(InvalidSubmission) as raised:
        in_memory(predicted_clips() | changes)
    return by_code(raised.value.problems)


def by_sequence(arrays, protocol):
    """Where a zip has a folder for each run, a sequence has {run: masks}."""
    runs = PROTOCOLS[protocol].masks.runs
    return {name: {run: arrays[run][name] for run in runs} for name in arrays[runs[0]]} if runs else arrays


def rough_clips(seed):
    """A truth and a prediction, in which nothing comes out as a round number."""
    rng = np.random.default_rng(seed)
    objects = {"swan": 1, "three-dogs": 3, "cat_2": 2}
    truth, predicted = ({n: random_clip(rng, 7, 40, 70, k) for n, k in objects.items()} for _ in range(2))
    for name, clip in truth.items():
        clip[:2] = moving_boxes(objects[name], frames=2)
        predicted[name][::2] = np.roll(clip[::2], 2, axis=2)
    return truth, predicted


@pytest.mark.parametrize("protocol", PNG_PROTOCOLS)
def test_scores_equal_those_of_the_files_to_the_last_bit(tmp_path, monkeypatch, protocol):
    truth, predicted = rough_clips(1)
    truth_zip = write_zip(tmp_path / "truth.zip", truth_files(protocol, truth))
    files = results_files(protocol, predicted, truth)
    expected = maskboard.score(write_zip(tmp_path / "results.zip", files), truth_zip, protocol=protocol)
    arrays = by_sequence(arrays_of(files), protocol)
    monkeypatch.setattr(batches, "BATCH_FRAMES", 2)

    whole, one, other = (Scorer(truth_zip, protocol=protocol) for _ in range(3))
    rows = {name: whole.add(name, arrays[name]) for name in reversed(whole.sequences)}
    for place, name in enumerate(arrays):
        (one, other)[place % 2].add(name, arrays[name])
    results = [
        maskboard.score(arrays, truth_zip, protocol=protocol),
        maskboard.score(arrays_of(files), truth_zip, protocol=protocol),
        whole.result(),
        pickle.loads(pickle.dumps(other)).merge(pickle.loads(pickle.dumps(one))).result(),
        whole.score(tmp_path / "results.zip"),
    ]
    for result in results:
        assert (result.objects, result.mask_digest) == (expected.objects, expected.mask_digest)
        assert result.to_saved() | {"notes": []} == expected.to_saved() | {"notes": []}
    assert tuple(row for name in whole.sequences for row in rows[name]) == expected.objects
    assert 0 < expected.global_scores[expected.protocol.ranked_by.name] < 1


@pytest.mark.parametrize("protocol_name", PNG_PROTOCOLS)
def test_a_truth_in_memory_is_the_same_truth_unless_it_needs_metadata(tmp_path, protocol_name):
    truth, predicted = rough_clips(2)
    protocol, results = PROTOCOLS[protocol_name], arrays_of(results_files(protocol_name, predicted, truth))
    # The truth, laid out as a perfect submission would be.
    arrays = arrays_of(
        results_files(protocol_name, truth, truth),
        f"{protocol.masks.runs[0]}/" if protocol.masks.runs else "",
    )
    if protocol_name in ("mose-v2", "youtube-vos", "lvos", "mevis-v2", "revos", "ref-sav", "long-rvos"):
        with pytest.raises(UnusableTruth, match="needs its metadata"):
            maskboard.score(results, arrays, protocol=protocol_name)
        return
    truth_zip = write_zip(tmp_path / "truth.zip", truth_files(protocol_name, truth))
    found, expected = (maskboard.score(results, one, protocol=protocol_name) for one in (arrays, truth_zip))
    assert (found.rows, found.global_scores) == (expected.rows, expected.global_scores)
    assert found.provenance.truth_digest == expected.provenance.truth_digest


FORMS = {
    **{kind: lambda clip, kind=kind: clip.astype(kind) for kind in ("i1", "u2", ">i4", "i8", "u8")},
    "list": list,
    "nested lists": lambda clip: clip.tolist(),
    "tensor": Tensor,
    "tensors": lambda clip: tuple(map(Tensor, clip)),
    "numbered": lambda clip: {np.int64(frame): clip[frame] for frame in reversed(range(len(clip)))},
    "named": lambda clip: {f"{frame:05d}.jpg": mask for frame, mask in enumerate(clip)},
    "channels last": lambda clip: np.ascontiguousarray(clip.transpose(1, 2, 0)).transpose(2, 0, 1),
    "read-only": lambda clip: np.broadcast_to(clip, clip.shape),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_every_form_of_masks(tmp_path, form):
    results, truth = (
        {n: form(clip) for n, clip in clips.items()} for clips in (predicted_clips(), true_clips())
    )
    assert in_memory(results, truth) == score_files(tmp_path, files_of(predicted_clips()))


def test_binary_masks_may_be_booleans_or_any_other_value_and_are_left_unchanged():
    expected = in_memory(protocol="single-object").objects
    for value in (True, np.uint8(255), np.int64(256)):
        clips = {name: (clip > 0) * value for name, clip in predicted_clips().items()}
        assert in_memory(clips, protocol="single-object").objects == expected
        assert clips["swan"].max() == value


def test_targets_are_found_whatever_their_padding_and_a_missing_one_is_named(tmp_path):
    scorer = Scorer(write_zip(tmp_path / "truth.zip", truth_files("sa-v")), protocol="sa-v")
    rows = scorer.add("three-dogs", {k: k + 1 == DOGS for k in range(3)})
    assert rows == scorer.add("three-dogs", arrays_of(results_files("sa-v"))["three-dogs"])
    assert scorer.frames("swan") == (0, 4, 8, 12, 16)
    for masks, words in (({"1": SWAN}, "swan/000: it has no masks"), (SWAN, "expected masks by target")):
        with pytest.raises(InvalidSubmission, match=words):
            scorer.add("swan", masks)


def test_a_missing_run_is_named():
    with pytest.raises(InvalidSubmission, match="no run anno_1, anno_2, anno_3"):
        in_memory({"anno_0": predicted_clips()}, protocol="ref-davis")


@pytest.mark.parametrize(
    "swan", [SWAN * 2, SWAN[:, :30], SWAN.transpose(0, 2, 1), np.where(DOGS == 2, 255, SWAN).astype("u1")]
)
def test_a_stray_id_or_a_wrong_size_gets_the_very_message_of_a_zip(tmp_path, swan):
    assert refusal(swan=swan.astype("i8")) == problems_of(
        tmp_path, files_of(predicted_clips() | {"swan": swan})
    )


@pytest.mark.parametrize(
    ("swan", "code", "words"),
    [
        (SWAN.astype("f4"), "not_integer", "swan, frames 00001-00003: found float32 values"),
        (SWAN.astype("i8") * 257, "id_too_high", "found the value 257"),
        (SWAN.astype("i1") - 1, "negative_id", "found the value -1"),
        (SWAN[:, None], "wrong_size", "found the shape (5, 1, 40, 70)"),
        (list(SWAN[:, None]), "wrong_size", "found the shape (1, 40, 70), expected (height, width)"),
        (SWAN[0], "wrong_size", "expected (frames, height, width)"),
        (SWAN[1:-1], "missing_frames", "found the shape (3, 40, 70), but the truth has 5 frames"),
        ([], "missing_frames", "found a list of 0"),
        (SWAN.transpose(1, 2, 0), "too_many_masks", "frames as the first axis"),
        ({1: SWAN[1], 2: None, 3: SWAN[3]}, "missing_frames", "swan, frame 00002: no mask"),
        (dict(enumerate(SWAN, 1)), "numbered_from_one", "its masks are frames 00001-00005"),
        ({1: SWAN[1], "01": SWAN[1]}, "duplicate_frames", "two keys"),
        ({1.5: SWAN[1]}, "ambiguous_frame_names", "the key 1.5"),
        (Tensor(SWAN, "cuda:0"), "not_an_array", "can't convert cuda:0"),
        (iter(SWAN), "not_an_array", "iterator"),
    ],
)
def test_what_only_arrays_can_get_wrong(swan, code, words):
    ((found, message),) = refusal(swan=swan).items()
    assert found == code and words in message


def test_every_problem_is_told_at_once():
    with pytest.raises(InvalidSubmission) as raised:
        in_memory({"Swan": SWAN, "three-dogs": DOGS / 2})
    problems = by_code(raised.value.problems)
    assert list(problems) == ["missing_sequences", "not_integer"]
    assert "is Swan meant?" in problems["missing_sequences"]
    with pytest.raises(TypeError, match="sequence: masks"):
        maskboard.score(SWAN, true_clips(), **SEMI)


@pytest.mark.parametrize(
    ("swan", "words"),
    [
        (SWAN / 2, "float64"),
        (SWAN[0], "shape"),
        ([], "no masks"),
        ([*SWAN[:2], SWAN[2, 1:], *SWAN[3:]], "70x39"),
    ],
)
def test_a_faulty_truth_is_never_blamed_on_the_results(swan, words):
    for use in (lambda truth: in_memory(truth=truth), lambda truth: Scorer(truth, **SEMI)):
        with pytest.raises(UnusableTruth, match=words):
            use(true_clips() | {"swan": swan})


def test_a_scorer_gives_the_notes_of_a_whole_run():
    truth = true_clips()
    truth["swan"][2:, -3:, -3:] = 2
    results = {"swan": dict(enumerate([*SWAN * 0, SWAN[0]])), "three-dogs": DOGS * 0}
    scorer = Scorer(truth, **SEMI)
    for name in reversed(results):
        scorer.add(name, results[name])
    assert scorer.result() == in_memory(results, truth)
    codes = ["extra_masks", "empty_sequence", "first_frame_mismatch", "late_object"]
    assert list(by_code(scorer.result().notes)) == codes


def test_stability_and_options(tmp_path):
    clips, options = (
        predicted_clips(),
        {"protocol": "single-object", "stability": True, "scored_frames": "all"},
    )
    clips["swan"][2, 5:30, 10:15] = 1
    scorer = Scorer(true_clips(), **options)
    for name, clip in clips.items():
        scorer.add(name, clip)
    expected = score_files(tmp_path, files_of(clips), **options)
    assert (
        scorer.result().global_scores == in_memory(clips, **options).global_scores == expected.global_scores
    )
    assert expected.global_scores["T-Mean"] > 0


def test_a_scorer_keeps_neither_the_masks_nor_the_truths_files(tmp_path):
    truth_zip = write_zip(tmp_path / "truth.zip", files_of(true_clips()))
    scorer, clips = Scorer(truth_zip, **SEMI), predicted_clips()
    truth_zip.write_bytes(b"")
    watched = [weakref.ref(clip) for clip in clips.values()]
    for name in scorer.sequences:
        scorer.add(name, clips.pop(name))
    gc.collect()
    assert [clip() for clip in watched] == [None, None]
    assert scorer.result() == in_memory()


def test_a_result_needs_every_sequence_and_a_mistake_loses_nothing():
    scorer = Scorer(true_clips(), **SEMI)
    with pytest.raises(InvalidSubmission, match="not added: swan, three-dogs"):
        scorer.result(partial=True)
    scorer.add("swan", SWAN)
    scorer.add("swan", SWAN.copy())  # as a sampler that pads its last round does
    for name, masks, error, words in (
        ("swan", SWAN * 0, ValueError, "Call reset"),
        ("three-dog", DOGS, InvalidSubmission, "is three-dogs meant"),
        ("three-dogs", DOGS * 2, InvalidSubmission, "found id 6"),
    ):
        with pytest.raises(error, match=words):
            scorer.add(name, masks)
    with pytest.raises(InvalidSubmission, match="not added: three-dogs"):
        scorer.result()
    assert scorer.result(partial=True).to_saved() == in_memory(sequences=["swan"]).to_saved()
    scorer.add("three-dogs", DOGS)
    assert scorer.result() == in_memory() and not scorer.result().partial

    scorer.reset()
    assert scorer.missing == scorer.sequences == ("swan", "three-dogs")
    assert scorer.add("swan", SWAN * 0)[0].scores["J-Mean"] == 0


def test_a_part_says_that_it_is_one(tmp_path):
    whole = in_memory()
    truth_zip = write_zip(tmp_path / "truth.zip", files_of(true_clips()))
    folder = write_folder(tmp_path / "results", files_of(predicted_clips()))
    for results in (folder, predicted_clips(), {"swan": SWAN}):
        part = maskboard.score(results, truth_zip, **SEMI, sequences=["swan"])
        assert part.objects == whole.objects[:1] and part.partial and part.to_saved()["partial"]
        ((code, message),) = by_code(part.notes).items()
        assert code == "partial_result" and "on 1 of 2 sequences: swan" in message
    assert in_memory(sequences=["three-dogs", "swan"]).to_saved() == whole.to_saved()
    for sequences, words in ((["swam"], "is swan meant"), ([], "at least one")):
        with pytest.raises(ValueError, match=words):
            in_memory(sequences=sequences)


def test_scorers_of_different_parts_merge_into_the_whole():
    parts = {name: Scorer(true_clips(), **SEMI, sequences=[name]) for name in ("three-dogs", "swan")}
    for name, scorer in parts.items():
        scorer.add(name, predicted_clips()[name])
    assert parts["three-dogs"].merge(*parts.values()).result().to_saved() == in_memory().to_saved()
    assert parts["swan"].result().partial


def test_scorers_that_disagree_are_not_merged():
    ours, good, other_masks = (Scorer(true_clips(), **SEMI) for _ in range(3))
    ours.add("swan", SWAN)
    good.add("three-dogs", DOGS)
    other_masks.add("swan", SWAN * 0)
    changed = true_clips()
    changed["swan"][2, 5, 20] = 0
    for other, words in (
        (other_masks, "different masks: swan"),
        (Scorer(changed, **SEMI), "different truths"),
        (Scorer(true_clips(), **SEMI, scored_frames="all"), "protocols or options"),
    ):
        with pytest.raises(ValueError, match=words):
            ours.merge(good, other)
    assert ours.missing == ("three-dogs",)


@pytest.mark.slow
def test_a_scorer_goes_to_another_process_and_back_with_no_server():
    program = (
        "import pickle, sys\n"
        "scorer, masks = pickle.load(sys.stdin.buffer)\n"
        "scorer.add('swan', masks)\n"
        "assert not {'maskboard.app', 'scipy'} & set(sys.modules)\n"
        "pickle.dump(scorer, sys.stdout.buffer)\n"
    )
    scorer = Scorer(true_clips(), **SEMI)
    sent = pickle.dumps((scorer, SWAN))
    back = subprocess.run([sys.executable, "-c", program], input=sent, stdout=subprocess.PIPE, check=True)
    scorer.add("three-dogs", DOGS)
    assert scorer.merge(pickle.loads(back.stdout)).result() == in_memory()

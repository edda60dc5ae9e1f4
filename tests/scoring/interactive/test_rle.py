import copy
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from maskboard.scoring.interactive.rle import encode_masks, open_masks
from maskboard.scoring.problems.findings import InvalidSubmission

SHAPE = (2, 4, 6)
MASKS = np.zeros(SHAPE, dtype=np.uint8)
MASKS[0, 0, 1:4], MASKS[0, 3, 5], MASKS[1] = 1, 3, 2
# What the official client sends for MASKS.
SENT = {
    "size": [2, 4, 6],
    "frames": [
        [{"object_id": id_, "counts": counts} for id_, counts in enumerate(frame, 1)]
        for frame in [("4130008", "h0", "g01"), ("h0", "0h0", "h0")]
    ],
}


def decode_masks(*sent):
    return open_masks(*sent)[:]


def with_first_frame(*entries):
    return SENT | {"frames": [[{"object_id": id_, "counts": counts} for id_, counts in entries], []]}


def test_both_directions_agree_with_the_official_client():
    assert encode_masks(MASKS, 3) == SENT
    assert np.array_equal(decode_masks(SENT, SHAPE, 3), MASKS)


@pytest.mark.parametrize("seed", range(30))
def test_random_masks_survive_the_round_trip(seed):
    rng = np.random.default_rng(seed)
    shape = (2, *map(int, rng.integers(1, 90, 2)))
    runs = rng.geometric(rng.choice([1, 0.3, 0.01, 0.001]), np.prod(shape))
    ids = rng.integers(0, 4, len(runs))[np.searchsorted(runs.cumsum(), np.arange(len(runs)), side="right")]
    masks = ids.reshape(2, shape[2], shape[1]).transpose(0, 2, 1)
    assert np.array_equal(decode_masks(json.loads(json.dumps(encode_masks(masks, 3))), shape, 3), masks)


def test_the_longest_real_string_is_within_the_bound():
    masks = (np.arange(1, 36).reshape(1, 5, 7) % 2).astype(np.uint8)
    assert np.array_equal(decode_masks(encode_masks(masks, 1), masks.shape, 1), masks)


def test_objects_left_out_and_empty_surplus_objects_are_empty():
    masks = decode_masks(with_first_frame((1, "4130008"), (9, "h0")), SHAPE, 3)
    assert np.array_equal(masks, MASKS == 1)


@pytest.mark.parametrize(
    ("sent", "code", "words"),
    [
        (None, "bad_masks", "must be an object"),
        (SENT | {"size": [2, 4.0, 6]}, "bad_masks", "whole numbers"),
        (SENT | {"size": [2, 6, 4]}, "wrong_size", "[2, 6, 4], not [2, 4, 6]"),
        (SENT | {"size": [10**9] * 3}, "wrong_size", "not [2, 4, 6]"),
        (SENT | {"frames": [[]]}, "wrong_size", "holds 1 frames"),
        (SENT | {"frames": [[], "h0"]}, "bad_masks", "Frame 1 must be a list"),
        (with_first_frame((0, "h0")), "bad_masks", "Leave the background out"),
        (with_first_frame((True, "h0")), "bad_masks", "object_id"),
        (with_first_frame((4, "0h0")), "too_many_objects", "object 4"),
        (with_first_frame((1, "h0"), (1, "h0")), "bad_masks", "twice"),
        (with_first_frame((3, "g01"), (1, "0h0")), "bad_masks", "objects 1 and 3 overlap"),
        (with_first_frame((1, [24])), "bad_masks", "must be a string"),
        (with_first_frame((1, "")), "bad_masks", "must be a string"),
        (with_first_frame((1, "0" * 100 + "h0")), "bad_masks", "longer than"),
        (with_first_frame((1, "h")), "bad_masks", "not a valid"),
        (with_first_frame((1, "h0 ")), "bad_masks", "not a valid"),
        (with_first_frame((1, "h0\ud800")), "bad_masks", "not a valid"),
        (with_first_frame((1, "o" * 13 + "0")), "bad_masks", "not a valid"),
        (with_first_frame((1, "g0")), "bad_masks", "24 pixels"),
        (with_first_frame((1, "oooooo?")), "bad_masks", "24 pixels"),
        (with_first_frame((1, "h0O1")), "bad_masks", "24 pixels"),  # 24, -1 and 1
    ],
)
def test_a_fault_is_named(sent, code, words):
    with pytest.raises(InvalidSubmission) as refusal:
        decode_masks(sent, SHAPE, 3)
    [problem] = refusal.value.problems
    assert problem.code == code
    assert words in problem.message


JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text()
    | st.text("0123489@HNOPgho", max_size=9),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["object_id", "counts"]), inner)
    ),
    max_leaves=4,
)
PLACES = [("size",), ("size", 1), ("frames",), ("frames", 0), ("frames", 0, 1)]
PLACES += [("frames", 0, 0, "object_id"), ("frames", 0, 0, "counts")]


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.sampled_from(PLACES), JSON)
def test_any_json_gives_masks_or_a_refusal(place, value):
    parent = sent = copy.deepcopy(SENT)
    for key in place[:-1]:
        parent = parent[key]
    parent[place[-1]] = value
    try:
        masks = decode_masks(sent, SHAPE, 3)
    except InvalidSubmission as refusal:
        assert len(str(refusal)) < 200
    else:
        assert masks.shape == SHAPE
        assert masks.max() <= 3


def read_plainly(counts):
    runs, number, shift = [], 0, 0
    for digit in (ord(character) - 48 for character in counts):
        number, shift = number + (digit % 32 << shift), shift + 5
        if digit < 32:
            runs.append(number - (digit // 16 << shift) + (runs[-2] if len(runs) > 2 else 0))
            number = shift = 0
    if shift or min(runs) < 0 or sum(runs) != 24:
        return None
    return np.repeat(np.arange(len(runs)) % 2, runs).reshape(6, 4).T


def test_random_strings_are_read_as_a_plain_decoder_reads_them():
    rng, accepted = np.random.default_rng(0), 0
    for _ in range(10_000):
        counts = "".join(rng.choice(list("00112345689<NOPh"), rng.integers(1, 8)))
        if (expected := read_plainly(counts)) is None:
            with pytest.raises(InvalidSubmission):
                decode_masks(with_first_frame((1, counts)), SHAPE, 1)
        else:
            assert np.array_equal(decode_masks(with_first_frame((1, counts)), SHAPE, 1)[0], expected)
            accepted += 1
    assert accepted > 30


@pytest.mark.parametrize("masks", [MASKS[0], MASKS * 2, MASKS / 2, -MASKS.astype(int)])
def test_encoding_refuses_what_is_not_a_stack_of_ids(masks):
    with pytest.raises(ValueError, match="Masks must"):
        encode_masks(masks, 3)

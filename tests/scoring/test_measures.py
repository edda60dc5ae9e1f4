"""The fast kernel against the plain one."""

import numpy as np
import pytest
from scipy.ndimage import distance_transform_edt

from maskboard.scoring.contract import batches
from maskboard.scoring.interactive.measuring import frame_scores
from maskboard.scoring.masks import bits
from maskboard.scoring.masks.bits import Geometry
from tests.support import plain_scorer
from tests.support.clips import files_of, random_clip, score_files

PROTOCOLS = ["semi-supervised", "unsupervised", "single-object"]


def assert_kernels_agree(truth, predicted, objects):
    plain = [plain_scorer.both_measures(truth == k, predicted == k) for k in range(1, objects + 1)]
    fast = np.stack(frame_scores(truth, predicted, objects), axis=1)
    np.testing.assert_allclose(fast, plain, rtol=0, atol=1e-12)


@pytest.mark.parametrize("width", [1, 2, 7, 63, 64, 65, 127, 128, 129, 191, 333])
@pytest.mark.parametrize("height", [1, 2, 37])
def test_any_size(width, height):
    rng = np.random.default_rng([width, height])
    truth = random_clip(rng, 12, height, width, 3)
    assert_kernels_agree(truth, random_clip(rng, 12, height, width, 3), 3)
    assert_kernels_agree(truth, np.roll(truth, (1, 2), (1, 2)), 3)


@pytest.mark.parametrize(("width", "height", "radius"), [(854, 480, 8), (1920, 90, 16), (40, 2500, 21)])
def test_boundaries_about_a_radius_apart(width, height, radius):
    assert Geometry(width, height).radius == radius
    rng = np.random.default_rng(width)
    truth = random_clip(rng, 4, height, width, 2)
    assert_kernels_agree(truth, np.roll(truth, (radius // 2, radius), (1, 2)), 2)


@pytest.mark.parametrize("radius", [*range(1, 20), 36, 47, 63, 64, 65, 93])
def test_growing_by_a_disk_of_any_radius(radius):
    def pixels_of(patch):
        return np.unpackbits(patch.words.view(np.uint8), axis=2, bitorder="little")

    dots = np.zeros((8, 3, 128), bool)
    for frame in range(8):  # at every place in a byte, and hard against the first and last rows and words
        dots[frame, frame % 3, [frame, 127 - frame]] = True
    patch = bits.crop(bits.Patch(0, 0, bits.pack(dots)), radius)
    expected = [distance_transform_edt(frame == 0) <= radius for frame in pixels_of(patch)]
    np.testing.assert_array_equal(pixels_of(bits.dilate(patch, bits.disk(radius))), expected)


def test_a_radius_wider_than_a_word():
    truth, predicted = np.zeros((2, 6, 3, 9000), np.uint8)
    truth[:, :, 4000:] = 1
    for frame, gap in enumerate((63, 64, 65, 72, 73, 74)):
        predicted[frame, :, 4000 + gap :] = 1
    assert Geometry(9000, 3).radius == 73
    assert frame_scores(truth, predicted, 1)[1].tolist() == [[1, 1, 1, 1, 1, 0]]


@pytest.mark.parametrize("width", [64, 70])
def test_single_pixels_at_edges_and_between_words(width):
    places = [(y, x) for y in (0, 1, 8, 9) for x in (0, 1, 62, 63, width - 2, width - 1)]
    dots = np.zeros((len(places), 10, width), np.uint8)
    for frame, place in enumerate(places):
        dots[frame][place] = 1
    truth, predicted = np.repeat(dots, len(dots), axis=0), np.tile(dots, (len(dots), 1, 1))
    assert_kernels_agree(truth, predicted, 1)
    assert_kernels_agree(1 - truth, 1 - predicted, 1)


def test_empty_and_full_frames_have_no_boundary():
    truth = np.array([0, 0, 1, 1], np.uint8).reshape(4, 1, 1) * np.ones((9, 70), np.uint8)
    j, f = frame_scores(truth, truth[[0, 2, 0, 2]], 1)
    assert (j.tolist(), f.tolist()) == ([[1, 0, 0, 1]], [[1, 1, 1, 1]])


@pytest.mark.parametrize("objects", [1, 4, 5, 8, 20, 40])
def test_any_number_of_objects(objects):
    rng = np.random.default_rng(objects)
    truth = random_clip(rng, 5, 50, 90, objects)
    assert_kernels_agree(truth, np.roll(truth, 1, 2), objects)


def assert_protocol_agrees(folder, protocol, seed, frames, height, width):
    rng = np.random.default_rng(seed)
    truth = random_clip(rng, frames, height, width, 3)
    truth[0, :3, 0] = 1, 2, 3
    predicted = np.roll(truth, (1, 2), (1, 2))
    if protocol == "unsupervised":
        clutter = random_clip(rng, frames, height, width, 5)
        predicted = np.where(predicted, rng.permutation(5).astype(np.uint8)[predicted] + 1, clutter)
    void = random_clip(rng, frames, height, width, 2) == 2
    void[0, :3, 0] = False
    truth[void] = 255

    result = score_files(folder, files_of({"clip": predicted}), protocol, {"clip": truth})
    plain = plain_scorer.score_sequence(truth, predicted, protocol)
    np.testing.assert_allclose([(o.j, o.f) for o in result.objects], plain, rtol=0, atol=1e-12)


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("seed", range(6))
def test_whole_protocols_with_void_across_batches(tmp_path, monkeypatch, protocol, seed):
    monkeypatch.setattr(batches, "BATCH_FRAMES", 1 + seed)
    assert_protocol_agrees(tmp_path, protocol, seed, 11, 61, 123 + seed)


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_clip_of_400_frames(tmp_path, protocol):
    assert_protocol_agrees(tmp_path, protocol, 400, 400, 21, 67)

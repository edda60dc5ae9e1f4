"""Each later protocol equals a plain implementation of its rules, on seeded random clips."""

import numpy as np
import pytest

import maskboard
from maskboard.scoring.contract import batches
from tests.support import plain_protocols
from tests.support.clips import random_clip, write_zip
from tests.support.downloads import LATER_PROTOCOLS, results_files, truth_files, with_json


def clips_for(rng, frames, height, width, objects):
    true = random_clip(rng, frames, height, width, objects)
    if height > 500:  # Noise at this size would keep the plain implementation busy for minutes.
        coarse = random_clip(rng, frames, 18, 32, objects).repeat(60, axis=1).repeat(60, axis=2)
        true = np.where((true[:, 1:] != true[:, :-1]).mean(axis=(1, 2))[:, None, None] > 0.1, coarse, true)
    true[-2] *= rng.random() < 0.5
    true[rng.integers(1, frames - 1), height // 2 :][: height // 40 + 1, 3 : width // 40 + 5] = objects
    for k in range(1, objects + 1):
        true[[0, frames // 2], k, 1] = k
    predicted = np.roll(true, (height // 150 + 1, -(width // 200) - 1), axis=(1, 2))
    if height <= 500:
        wrong = rng.random(frames) < 0.4
        predicted[wrong] = random_clip(rng, int(wrong.sum()), height, width, objects)
    return true, predicted


def with_own_frames(protocol, files, rng, truth):
    """Objects start late and end early, and on youtube-vos they skip a frame."""
    own = {}
    for video, clip in truth.items():
        for k in range(1, int(clip[0].max()) + 1):
            spare = (len(clip) - 3) // 2
            own[video, k] = list(range(rng.integers(spare + 1), len(clip) - rng.integers(spare + 1)))

    def change(metadata):
        for (video, k), places in own.items():
            about = metadata["videos"][video]["objects"][str(k)]
            if protocol == "youtube-vos":
                del places[1]
                about["frames"] = [f"{5 * place:05d}" for place in places]
            else:
                start, end = 5 * places[0] + 1, 5 * places[-1] + 1
                about["frame_range"] = {"start": f"{start:08d}", "end": end, "frame_nums": len(places)}

    if protocol in ("youtube-vos", "lvos"):
        return with_json(files, "meta.json", change), own
    if protocol == "sa-v":
        late = {
            f"sav_val/Annotations_6fps/{video}/{k - 1:03d}/{4 * place:05d}.png"
            for (video, k), places in own.items()
            for place in set(range(len(truth[video]))) - set(places)
        }
        return {path: data for path, data in files.items() if path not in late}, own
    return files, {}


def assert_same(tmp_path, protocol, seed, shapes):
    rng = np.random.default_rng([seed, LATER_PROTOCOLS.index(protocol)])
    pairs = {f"video_{place}": clips_for(rng, *shape) for place, shape in enumerate(shapes)}
    truth, predicted = ({video: pair[side] for video, pair in pairs.items()} for side in (0, 1))
    if protocol in ("mose-v2", "youtube-vos", "lvos", "vost", "mevis-v2", "multi-segment"):
        predicted["video_0"][1, :2, :3] = shapes[0][3] + 1  # No object has this id.
    runs, sent = [predicted], results_files(protocol, predicted, truth)
    if protocol == "ref-davis":
        for clip in truth.values():
            clip[1:, -3:, -9:] = 255
        other = {
            video: np.where(clip, clip.max() + 1 - clip, 0)[:, :, ::-1] for video, clip in predicted.items()
        }
        runs = [predicted, other, predicted, predicted]
        sent |= {
            p: data for p, data in results_files(protocol, other, truth).items() if p.startswith("anno_1")
        }
    files, own_frames = with_own_frames(protocol, truth_files(protocol, truth), rng, truth)

    scored = maskboard.score(
        write_zip(tmp_path / "results.zip", sent), write_zip(tmp_path / "truth.zip", files), protocol=protocol
    )

    rows, overall = plain_protocols.score(protocol, truth, runs, own_frames)
    assert {o.name: o.scores for o in scored.objects} == {
        name: pytest.approx(row, abs=1e-9) for name, row in rows.items()
    }
    assert scored.global_scores == pytest.approx(overall, abs=1e-9)


@pytest.mark.parametrize("protocol", LATER_PROTOCOLS)
@pytest.mark.parametrize("seed", range(2))
def test_at_odd_sizes(tmp_path, protocol, seed, monkeypatch):
    monkeypatch.setattr(batches, "BATCH_FRAMES", 4)
    assert_same(tmp_path, protocol, seed, [(9, 37, 65, 3), (6, 131, 63, 2), (5, 241, 427, 1), (7, 13, 17, 2)])


@pytest.mark.slow
@pytest.mark.parametrize("protocol", LATER_PROTOCOLS)
def test_at_1080p(tmp_path, protocol):
    assert_same(tmp_path, protocol, 2, [(4, 1080, 1920, 1), (4, 40, 70, 1)])


@pytest.mark.parametrize(("width", "height", "cells"), [(854, 480, 191), (1920, 1080, 971)])
def test_the_plain_fractional_disc_has_the_official_size(width, height, cells):
    assert len(plain_protocols.fractional_disc(0.008 * np.hypot(width, height))) == cells

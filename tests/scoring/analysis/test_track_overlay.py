"""The viewer's picture of a frame of tracks, against the pixels that the files were made from."""

import numpy as np
import pytest

from maskboard.scoring.analysis.overlay import paint, verdicts
from maskboard.scoring.analysis.track_overlay import draw_tracks
from maskboard.scoring.problems.limits import DEFAULT_LIMITS
from maskboard.scoring.submission.json_results import read_predictions
from maskboard.scoring.truth.opening import open_truth
from tests.support import hota, instances


def frames_of(video, tracks):
    return [
        [track["masks"][frame] for track in tracks if track["video_id"] == video["id"]]
        for frame in range(len(video["file_names"]))
    ]


def listed_tracks(protocol, path):
    if protocol == "sa-co":
        videos, truths, sent = hota.random_phrases(3)
        hota.write_phrases(path, videos, truths)
    else:
        videos, truths, sent = instances.random_tracks(3)
        instances.write_truth(path, instances.truth_document(videos, truths))
    confident = [track for track in sent if track["score"] >= 0.5]
    assert 0 < len(confident) < len(sent)
    return instances.as_json(sent), {
        video.get("video_name") or video["file_names"][0].rpartition("/")[0]: (
            frames_of(video, truths),
            frames_of(video, confident),
        )
        for video in videos
    }


def sequences(_protocol, path):
    truths, sent = hota.random_sequences(3)
    hota.write_sequences(path, truths)
    true, predicted = (
        {
            "{dataset}/{seq_name}".format(**one): {
                image: [mask["rle"] for mask in frame.values()]
                for image, frame in zip(one["annotated_image_paths"], one["segmentations"], strict=True)
            }
            for one in side
        }
        for side in (truths, sent)
    )
    return hota.sequences_json(sent), {
        name: (frames.values(), [predicted.get(name, {}).get(image, []) for image in frames])
        for name, frames in true.items()
    }


CASES = dict.fromkeys(("youtube-vis", "ovis", "sa-co"), listed_tracks)
CASES |= dict.fromkeys(("burst", "burst-exemplar"), sequences)


@pytest.mark.parametrize("protocol", CASES)
def test_each_frame_shows_the_true_and_the_predicted_pixels(tmp_path, protocol):
    results, masks = CASES[protocol](protocol, tmp_path / "truth.zip")
    truth, seen = open_truth(tmp_path / "truth.zip", protocol), set()
    sent = list(read_predictions(results, truth.protocol, truth.public_facts, DEFAULT_LIMITS))
    assert truth.protocol.draws_frames
    for name, facts in truth.sequences.items():
        predictions = [prediction for video, prediction in sent if video == name]
        blank = np.zeros((facts.height, facts.width), bool)
        for frame, sides in enumerate(zip(*masks[name], strict=True)):
            unions = (np.any([blank, *(m for m in side if m is not None)], axis=0) for side in sides)
            judged = verdicts(*(union.astype(np.uint8) for union in unions))
            assert draw_tracks(truth, predictions, name, frame, 1000) == paint(judged, None, 1000)
            seen.update(judged.flat)
    assert len(seen) == 4  # background, a miss, a false positive and a hit

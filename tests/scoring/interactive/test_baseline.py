import io

import numpy as np
from PIL import Image

from maskboard.scoring.interactive.baseline import segment
from maskboard.scoring.interactive.interaction import interact
from maskboard.scoring.interactive.rle import encode_masks
from maskboard.scoring.interactive.samples import CompressedMasks, read_starting_scribbles
from maskboard.scoring.synthetic import make_scene, write_truth
from maskboard.scoring.truth.opening import open_truth


def session(truth, name):
    facts, masks = truth.sequences[name], CompressedMasks(truth, name).open()[:]
    frames = np.stack([Image.open(io.BytesIO(truth.read_image(name, frame))) for frame in facts.frames])
    starts, drawn = read_starting_scribbles(truth, name)
    assert drawn
    scribbles, used = [starts[1]], []
    for _ in range(4):
        sent = encode_masks(segment(frames, scribbles), facts.objects)
        turn = interact(name, masks, facts.objects, sent, used_frames=used)
        scribbles.append(turn.scribble)
        used.append(turn.frame)
        yield (turn.j + turn.f).mean() / 2


def test_it_improves_with_each_scribble(tmp_path):
    write_truth(make_scene(1, sequences=3, frames=12), tmp_path / "truth.zip")
    with open_truth(tmp_path / "truth.zip", "interactive") as truth:
        curve = np.mean([list(session(truth, name)) for name in truth.sequences], axis=0)
    assert (np.diff(curve) > 0).all()
    assert curve[0] < 0.5
    assert curve[-1] > 0.85


def test_without_strokes_everything_is_background():
    assert not segment(np.zeros((2, 8, 8, 3), dtype=np.uint8), []).any()

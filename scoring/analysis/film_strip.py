"""A few frames of a truth's masks in one picture. It leaves out the video, which is seldom free to show."""

from io import BytesIO

import numpy as np
from PIL import Image, ImageFilter, ImageOps

from maskboard.scoring.contract.targets import SequenceFacts
from maskboard.scoring.masks.bits import Ids
from maskboard.scoring.truth.reading import Truth

FRAMES = 8  # front.css plays this many
SIZE = (640, 360)
COLOURS = ("#8f88ff", "#3ddbc0", "#ffc857", "#ff7d9c", "#5cb8ff")
LONGEST_STRIDE = 4  # in scored frames; a longer one would jump


def film_strip(truth: Truth) -> bytes:
    """A transparent PNG of the sequence with the most targets, with its frames from left to right."""
    facts = max(truth.sequences.values(), key=lambda sequence: min(sequence.objects, len(COLOURS)))
    scored = facts.scored_frames[: FRAMES * LONGEST_STRIDE]
    strip = Image.new("P", (SIZE[0] * FRAMES, SIZE[1]))
    strip.putpalette(bytes.fromhex("000000" + "".join(COLOURS).replace("#", "")))
    for place in range(FRAMES):
        frame = scored[place * len(scored) // FRAMES]
        for colour, mask in enumerate(_masks(truth, facts, frame), 1):
            strip.paste(colour, (place * SIZE[0], 0), _fitted(mask))
    file = BytesIO()
    strip.save(file, "PNG", transparency=0, optimize=True)
    return file.getvalue()


def _masks(truth: Truth, facts: SequenceFacts, frame: int) -> list[Ids]:
    if truth.protocol.per_target:
        blank = np.zeros((facts.height, facts.width), np.uint8)
        return [
            truth.read_mask(facts.name, frame, target.name) if frame in target.frames else blank
            for target in facts.targets[: len(COLOURS)]
        ]
    ids = truth.read_mask(facts.name, frame)
    return [(ids == id_).astype(np.uint8) for id_ in facts.ids[: len(COLOURS)]]


def _fitted(mask: Ids) -> Image.Image:
    """The mask at the cover's size. The blur rounds off the steps of one that is enlarged."""
    grey = ImageOps.pad(Image.fromarray((mask != 0) * np.uint8(255)), SIZE)
    blurred = grey.filter(ImageFilter.GaussianBlur(SIZE[1] / mask.shape[0]))
    return blurred.convert("1", dither=Image.Dither.NONE)

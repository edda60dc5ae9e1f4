"""Masks of ids, read as a binary mask for each target."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from io import BytesIO

import numpy as np

from maskboard.scoring.masks.bits import Geometry
from maskboard.scoring.masks.frames import Frames
from maskboard.scoring.masks.ids import PixelRule
from maskboard.scoring.masks.stores import MaskStore, Outcomes


class ObjectsInIds(MaskStore):
    """Each target is one id of `whole`. Several targets may be the same object."""

    def __init__(self, whole: MaskStore, ids: Mapping[str, int], frames: Sequence[int]) -> None:
        self._whole, self._ids, self._frames = whole, ids, frames

    def read(
        self, target: str, frames: Sequence[int], geometry: Geometry, rule: PixelRule
    ) -> tuple[Frames, Outcomes]:
        masks, outcomes = self._whole.read("", frames, geometry, PixelRule())
        return Frames(np.equal(masks.lines, self._ids[target]).view(np.uint8)), outcomes

    def content_key(self, target: str) -> Hashable:
        return self._ids[target]

    def end_sizes(self) -> list[Geometry]:
        return self._whole.end_sizes()

    def checksums(self) -> list[int]:
        return [*self._whole.checksums(), *self._ids.values()]

    def files_to_keep(self) -> Iterator[tuple[str, bytes]]:
        from PIL import Image  # Scoring starts sooner without it.

        geometry = self.end_sizes()[0]
        for frame in self._frames:
            masks, _ = self._whole.read("", [frame], geometry, PixelRule())
            files = {object_id: BytesIO() for object_id in self._ids.values()}
            for object_id, file in files.items():
                Image.fromarray(masks.ids[0] == object_id).save(file, "PNG")
            for target, object_id in self._ids.items():
                yield f"{target}/{frame:05d}.png", files[object_id].getvalue()

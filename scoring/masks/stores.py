"""One sequence's masks, wherever they are kept."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Mapping, Sequence

from maskboard.scoring.archives.sources import Entry, Source
from maskboard.scoring.masks import png
from maskboard.scoring.masks.bits import Geometry
from maskboard.scoring.masks.frames import Frames
from maskboard.scoring.masks.ids import Encoding, PixelRule, read_frames
from maskboard.scoring.problems.limits import Limits
from maskboard.scoring.problems.messages import Flaw

Outcomes = list[Encoding | Flaw | None]  # for each frame: how it was stored, its flaw, or None if absent


class MaskStore(ABC):
    """One sequence's masks. `target` names one with masks of its own, or is "" where a mask holds all."""

    @abstractmethod
    def read(
        self, target: str, frames: Sequence[int], geometry: Geometry, rule: PixelRule
    ) -> tuple[Frames, Outcomes]:
        """Read frames, from any thread. A flawed or absent frame is blank."""

    @abstractmethod
    def end_sizes(self) -> list[Geometry]:
        """The sizes of the first and the last mask. Raises Flaw."""

    @abstractmethod
    def checksums(self) -> list[int]:
        """Numbers that tell these very files from any others."""

    @abstractmethod
    def files_to_keep(self) -> Iterator[tuple[str, bytes]]:
        """A path within the sequence's folder and the content, for each file of a stored truth."""

    def content_key(self, target: str) -> Hashable:
        """A value that two targets share only if their masks are the same."""
        return target


class PngMasks(MaskStore):
    def __init__(self, source: Source, files: Mapping[str, Mapping[int, Entry]], limits: Limits) -> None:
        self._source, self._files, self._limits = source, files, limits

    def read(
        self, target: str, frames: Sequence[int], geometry: Geometry, rule: PixelRule
    ) -> tuple[Frames, Outcomes]:
        entries = list(map(self._files[target].get, frames))
        return read_frames(self._source, entries, geometry, self._limits, rule)

    def end_sizes(self) -> list[Geometry]:
        files = [item for by_frame in self._files.values() for item in by_frame.items()]
        return [self._size(*files[0]), self._size(*files[-1])]

    def checksums(self) -> list[int]:
        return [self._source.checksum(entry) for files in self._files.values() for entry in files.values()]

    def files_to_keep(self) -> Iterator[tuple[str, bytes]]:
        for target, files in self._files.items():
            for frame, entry in files.items():
                path = f"{target}/{frame:05d}.png".lstrip("/")
                yield path, self._source.read(entry, self._limits.max_frame_bytes)

    def _size(self, frame: int, entry: Entry) -> Geometry:
        try:
            image = png.parse(self._source.read(entry, self._limits.max_frame_bytes))
        except Flaw as flaw:
            raise Flaw(flaw.code, f"in frame {frame:05d}, {flaw.description}") from None
        return Geometry(image.width, image.height)

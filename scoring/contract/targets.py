"""What is scored: sequences, and the targets in them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from maskboard.scoring.masks.bits import Geometry

TARGET_NAME = "[A-Za-z0-9][A-Za-z0-9-]{0,39}"  # a pattern


@dataclass(frozen=True)
class Target:
    """One scored row. An object, a masklet and an expression are all targets."""

    name: str  # within its sequence. In masks of ids, it is the object's id.
    frames: tuple[int, ...]  # the frames that it is scored on
    group: str = ""  # such as "unseen". It is never public.
    sentence: str = ""
    # A number for each of its frames that its masks do not tell, for `finish` to use. They are never public.
    frame_values: tuple[float, ...] = field(default=(), repr=False)


class FrameNaming(NamedTuple):
    """How the truth spells a frame's number. Messages use it; a submission may spell it otherwise."""

    prefix: str = ""
    digits: int = 5

    def file_name(self, frame: int) -> str:
        return f"{self.prefix}{frame:0{self.digits}d}.png"


@dataclass(frozen=True)
class SequenceFacts:
    """A sequence's frames, size and targets. A truth holds them all, and a manifest the public ones."""

    name: str
    frames: tuple[int, ...]
    scored_frames: tuple[int, ...]  # those that are scored for some target
    width: int
    height: int
    targets: tuple[Target, ...] = ()
    naming: FrameNaming = FrameNaming()  # noqa: RUF009  (it is immutable)
    # Objects that enter too late to have a scored frame. They get no row, but their ids are valid.
    unscored_ids: tuple[int, ...] = field(default=(), repr=False)
    public: Mapping[str, Any] = field(default_factory=dict, hash=False, repr=False)  # a protocol's own facts
    # The video's last frame, where only some frames are annotated and the download has them all.
    video_end: int = field(default=0, repr=False)

    @property
    def geometry(self) -> Geometry:
        return Geometry(self.width, self.height)

    @property
    def objects(self) -> int:
        """The number of targets, or 0 in a manifest that withholds them."""
        return len(self.targets)

    @property
    def ids(self) -> list[int]:
        """The targets' pixel values, where masks hold ids."""
        return [int(target.name) for target in self.targets]


def numbered_targets(count: int, frames: tuple[int, ...]) -> tuple[Target, ...]:
    return tuple(Target(str(object_id), frames) for object_id in range(1, count + 1))


def row_name(sequence: str, target: str | int) -> str:
    return f"{sequence}_{target}"


def sequence_of(row: str) -> str:
    """The sequence in a row's name. A target's name has no underscore, though a sequence's may."""
    return row.rpartition("_")[0]

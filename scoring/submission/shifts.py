"""Notices masks that are numbered one frame off. They still score well, so nothing else would show it."""

from collections.abc import Collection, Mapping
from enum import Enum, auto

from maskboard.scoring.contract.base import Benchmark
from maskboard.scoring.contract.rules import Disclosure
from maskboard.scoring.contract.targets import SequenceFacts
from maskboard.scoring.problems.findings import Finding
from maskboard.scoring.problems.messages import listed

FRAMES_SHIFTED = "frames_shifted"
# Of this many videos, one nearly always ends on an annotated frame, where rightly numbered masks stop.
_ENOUGH_VIDEOS = 20


class Shift(Enum):
    NONE = auto()
    EARLY = auto()  # They start at the first frame's number, and stop one short of the last's.
    LATE = auto()  # They lack the first frame's number, and go one past the video's end.
    PERHAPS_LATE = auto()  # They go past the last annotated frame, and the video's end is unknown.


_WORDS = {
    Shift.EARLY: (
        "They start at the first frame's number and stop one short of the last's, as if the given frame was "
        "skipped and the next took its number.",
        "Name each mask after its video frame: add 1 to every number. If they are right as they are, add "
        "the last frame's mask.",
    ),
    Shift.LATE: (
        "They lack the first frame's number and go on past the last's, as if they were counted from 1.",
        "Name each mask after its video frame: subtract 1 from every number.",
    ),
}


def shift_of(sequence: SequenceFacts, sent: Collection[int]) -> Shift:
    """What the numbers of one folder's masks suggest. It uses only public facts."""
    first, last = sequence.frames[0], sequence.frames[-1]
    if not sent or len(sent) != max(sent) - min(sent) + 1:
        return Shift.NONE
    end = sequence.video_end or (last if len(sequence.frames) == last - first + 1 else None)
    if end is None:
        return Shift.PERHAPS_LATE if min(sent) > first and max(sent) > last else Shift.NONE
    if min(sent) > first and max(sent) == end + 1:
        return Shift.LATE
    return Shift.EARLY if (min(sent), max(sent)) == (first, end - 1) else Shift.NONE


def shift_notes(shifts: Mapping[str, Shift], protocol: Benchmark, early: bool | None = None) -> list[Finding]:
    """A note if most folders look shifted. `early` is what their pixels say of that, where it is known."""
    if early is None:  # Where no frame is given, none is skipped, and flow has no last frame to give.
        early = protocol.masks.gives_first_frame or protocol.masks.disclosure is Disclosure.TARGETS
    videos = {name.rpartition("/")[0] if protocol.per_target else name for name in shifts}
    if len(videos) >= _ENOUGH_VIDEOS and set(shifts.values()) == {Shift.PERHAPS_LATE}:
        shifts = dict.fromkeys(shifts, Shift.LATE)
    for shift, (sign, fix) in _WORDS.items():
        names = [name for name in shifts if shifts[name] is shift]
        if 2 * len(names) > len(shifts) and (early or shift is not Shift.EARLY):
            text = f"The masks seem to be numbered one frame {shift.name.lower()} in {listed(names)}. {sign}"
            return [Finding.of(FRAMES_SHIFTED, [text], fix)]
    return []

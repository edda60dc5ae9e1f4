"""Turns what was found in many files into a short report whose text is safe to store and show."""

from collections.abc import Collection, Iterable, Mapping
from difflib import get_close_matches
from itertools import groupby, islice
from typing import NamedTuple

from maskboard.scoring.problems.findings import Finding

MAX_PLACES = 6  # One message describes this many places in full.
MAX_NAMES = 30  # After those, it gives only the names of this many.

_SAVE_AGAIN = "Save each mask as a palette or greyscale PNG whose pixel values are the object ids."
_ZIP_AGAIN = (
    "Pack the folder again as an ordinary zip, for example with `python -m zipfile -c out.zip FOLDER`."
)

ADVICE = {
    "missing_sequences": "Add a folder of masks for every sequence, as <sequence>/00000.png, and check that "
    "these are the results for the right split.",
    "missing_frames": "Add a PNG for every scored frame, all zeros where nothing is predicted.",
    "numbered_from_one": "Name each mask after its video frame: subtract 1 from every number.",
    "ambiguous_frame_names": "Let one number alone change from name to name, as in 00003.png or "
    "frame_00003.png.",
    "duplicate_frames": "Keep one file for each frame.",
    "ambiguous_folders": "Keep one set of masks, and put it directly in the sequence's folder.",
    "several_runs": "Send one run alone.",
    "nested_archive": "Unpack them, and put the sequence folders into a single zip.",
    "overlapping_objects": "In this protocol a pixel belongs to one object. Give each shared pixel to one of "
    "them, such as the one with the higher score, or save one mask of ids for each frame.",
    "not_png": f"Masks must be PNG files. {_SAVE_AGAIN}",
    "damaged_png": "Write these masks again, and let the program finish before packing them.",
    "wrong_size": "Masks are never resized for you. Save them at the size of the video frames, scaling "
    "with nearest-neighbour if you must.",
    "id_too_high": "Use 0 for background, and number the objects from 1.",
    "ambiguous_255": "255 can stand for an object only as a sequence's one foreground value, where there is "
    "no doubt which object it is. Give each object its own id: 1, 2, 3 and so on.",
    "blended_colours": f"This comes from smooth resizing, an overlay or another palette. {_SAVE_AGAIN}",
    "not_binary": "A mask may hold two values: 0, and one other for the target. Threshold it before saving.",
    "transparency": _SAVE_AGAIN,
    "frame_too_large": "Save the masks as compressed PNGs with no embedded data.",
    "symlink": "Put the files themselves there, not links to them.",
    "encrypted": f"Leave out the password. {_ZIP_AGAIN}",
    "unsupported_compression": f"Only stored and deflated entries are read. {_ZIP_AGAIN}",
    "damaged_zip": _ZIP_AGAIN,
    "not_a_zip": _ZIP_AGAIN,
    "too_large": "Leave out everything but the masks.",
    "too_many_entries": "Leave out everything but the masks.",
    "unpacked_too_large": "Leave out everything but the masks, and save those as compressed PNGs.",
}

_MASKS_UNREAD = "These masks were not read, so their sizes and ids are not checked yet."
_IDS_UNREAD = "The ids in these masks are not checked yet, so more problems may show once this is fixed."
_NOTHING_READ = "No mask was read, so nothing else is checked yet."

# What a fault keeps from being checked, where it is in some files.
_UNCHECKED = {
    **dict.fromkeys(("wrong_size", "blended_colours", "transparency", "overlapping_objects"), _IDS_UNREAD),
    **dict.fromkeys(("not_png", "damaged_png", "frame_too_large", "symlink"), _MASKS_UNREAD),
    **dict.fromkeys(("encrypted", "unsupported_compression", "damaged_zip", "nested_archive"), _MASKS_UNREAD),
    **dict.fromkeys(("ambiguous_frame_names", "ambiguous_folders"), _MASKS_UNREAD),
    **dict.fromkeys(("duplicate_frames", "several_runs"), _MASKS_UNREAD),
    "missing_sequences": "The masks of these sequences are not checked yet.",
    "missing_runs": _NOTHING_READ,
}
_MAX_FIXES = 3


class Flaw(Exception):
    """Something wrong with one file. Whoever opened the file knows whose fault that is.

    `fix` is advice that fits this cause better than the usual advice for the code.
    """

    def __init__(self, code: str, description: str, fix: str = "") -> None:
        super().__init__(code, description, fix)
        self.code, self.description, self.fix = code, description, fix

    def about(self, subject: str, advice: Mapping[str, str] = ADVICE, *, whole: bool = False) -> Finding:
        """Turn the flaw into a finding about `subject`. `whole` says that the archive could not be read."""
        place, fix = f"{subject} {self.description}.", self.fix or advice.get(self.code, "")
        return Finding.of(self.code, [place], fix, _NOTHING_READ if whole else "")


def problem(code: str, text: str, fix: str = "") -> Finding:
    """A problem that one sentence describes."""
    return Finding.of(code, [text], fix or ADVICE.get(code, ""), _UNCHECKED.get(code, ""))


class _Place(NamedTuple):
    description: str
    fix: str
    frames: list[int]


class Report:
    """Gathers findings frame by frame, and gives one for each code."""

    def __init__(self, advice: Mapping[str, str] = ADVICE) -> None:
        self._advice = advice
        self._places: dict[str, dict[str, _Place]] = {}

    def __bool__(self) -> bool:
        return bool(self._places)

    def add(
        self, code: str, sequence: str, description: str, frames: Iterable[int] = (), fix: str = ""
    ) -> None:
        """The first description and fix given for a sequence stand for all its frames with that code."""
        place = _Place(description, fix or self._advice.get(code, ""), [])
        self._places.setdefault(code, {}).setdefault(sequence, place).frames.extend(frames)

    def add_flaw(self, sequence: str, flaw: Flaw, frames: Iterable[int] = ()) -> None:
        self.add(flaw.code, sequence, flaw.description, frames, flaw.fix)

    def findings(self) -> list[Finding]:
        return [_finding(code, places) for code, places in self._places.items()]


def _finding(code: str, places: dict[str, _Place]) -> Finding:
    described = dict(islice(places.items(), MAX_PLACES))
    sentences = [
        f"{shown(sequence)}{f', {frame_list(place.frames)}' if place.frames else ''}: {place.description}."
        for sequence, place in described.items()
    ]
    if rest := list(places)[MAX_PLACES:]:
        sentences.append(f"Likewise in {plural(len(rest), 'more sequence')}: {listed(rest, MAX_NAMES)}.")
    fixes = list(dict.fromkeys(place.fix for place in described.values() if place.fix))
    return Finding.of(code, sentences, " ".join(fixes[:_MAX_FIXES]), _UNCHECKED.get(code, ""))


def shown(name: str, limit: int = 80) -> str:
    """A name from outside, cut short, with control characters and lone surrogates spelled out."""
    text = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in _shorten(name, limit))
    return _shorten(text, limit)


def _shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: limit // 2 - 3]}...{text[-limit // 2 :]}"


def listed(names: Collection[str], limit: int = 4) -> str:
    text = ", ".join(shown(name) for name in islice(names, limit))
    return text if len(names) <= limit else f"{text} and {len(names) - limit:,} more"


def near_name(name: str, candidates: Iterable[str]) -> str:
    """Words that suggest the closest of `candidates`, or nothing."""
    near = get_close_matches(name[:100], candidates, n=1)
    return f" (is {shown(near[0])} meant?)" if near else ""


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def frame_list(frames: Iterable[int], limit: int = 4) -> str:
    """Name frames in ranges, such as "frames 00001-00004, 00009"."""
    ordered = sorted(set(frames))
    runs = [[frame for _, frame in run] for _, run in groupby(enumerate(ordered), lambda p: p[1] - p[0])]
    spans = [f"{run[0]:05d}" + (f"-{run[-1]:05d}" if len(run) > 1 else "") for run in runs[:limit]]
    more = sum(map(len, runs[limit:]))
    return f"frame{'s' * (len(ordered) > 1)} {', '.join(spans)}" + (f" and {more:,} more" if more else "")

"""Finds the frame numbers in one folder's file names, which may have words around them."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from maskboard.scoring.archives.sources import Entry
from maskboard.scoring.problems.messages import listed

# A frame as a list or a dictionary names it, such as "00012" or "frame12.jpg". The group is its number.
FRAME_NAME = re.compile(r"\D*(\d{1,18})(\.[A-Za-z]{3,4})?", re.ASCII)

_DIGITS = re.compile(r"([0-9]+)")
_MAX_DIGITS = 9  # of a frame's number, less its zero padding
_MAX_NAME_LENGTH = 255


class FrameFile(NamedTuple):
    frame: int
    entry: Entry
    prefix: str  # what stands before the number
    digits: int
    plain: bool  # whether the name is only a number and an extension


@dataclass
class NumberedFolder:
    files: list[FrameFile] = field(default_factory=list)  # a frame may have several
    ambiguous: list[Entry] = field(default_factory=list)

    @property
    def ambiguity(self) -> str:
        names = listed([entry.name for entry in self.ambiguous], 2)
        return f"it is ambiguous which number is the frame's in names such as {names}"


def is_plain(entry: Entry, suffixes: Collection[str] = ("png",)) -> bool:
    """Whether its name is like 00012.png."""
    stem, _, suffix = entry.name.rpartition(".")
    return suffix.lower() in suffixes and stem.isascii() and stem.isdigit() and _number(stem) is not None


def has_number(entry: Entry, suffixes: Collection[str] = ("png",)) -> bool:
    stem, _, suffix = entry.name.rpartition(".")
    return suffix.lower() in suffixes and _DIGITS.search(stem) is not None


def number_files(
    entries: Iterable[Entry], suffixes: Collection[str] = ("png",), needed: Collection[int] = ()
) -> NumberedFolder:
    """Find each file's frame: the number that changes among names that differ only in digits.

    Plain names go before any others, so 00003_overlay.png beside 00003.png is no second mask.
    `needed` are the frames that the folder should hold, where that is known.
    """
    plain: list[FrameFile] = []
    by_words: dict[tuple[str, ...], list[tuple[Entry, list[str]]]] = {}
    for entry in entries:
        stem = entry.name.rpartition(".")[0]
        if is_plain(entry, suffixes):
            plain.append(FrameFile(_number(stem) or 0, entry, "", len(stem), True))
        elif has_number(entry, suffixes) and len(entry.name) <= _MAX_NAME_LENGTH:
            parts = _DIGITS.split(stem)  # words at the even places, digits at the odd ones
            by_words.setdefault(tuple(word.casefold() for word in parts[::2]), []).append((entry, parts))
    if not by_words or (plain and not needed):
        return NumberedFolder(plain)

    folder, worded, wanted = NumberedFolder(plain), [], frozenset(needed)
    for names in by_words.values():
        place = _frame_place([parts for _, parts in names], wanted, alone=len(by_words) == 1)
        if place is None:
            folder.ambiguous += [entry for entry, _ in names]
            continue
        worded.append(
            [
                FrameFile(frame, entry, "".join(parts[:place]), len(parts[place]), False)
                for entry, parts in names
                if (frame := _number(parts[place])) is not None
            ]
        )
    taken = {file.frame for file in plain}
    longest = max([len(folder.ambiguous), *map(len, worded)])
    in_long_series = {file.frame for series in worded if 2 * len(series) >= longest for file in series}
    for series in worded:
        frames = {file.frame for file in series}
        # A few odd files, such as plot_1.png, are not a second set of masks.
        stray = 2 * len(series) < longest and (not wanted or frames & in_long_series)
        if not stray and not frames & taken & wanted:
            folder.files += [file for file in series if file.frame not in taken]
    return folder


def _frame_place(names: list[list[str]], needed: frozenset[int], *, alone: bool) -> int | None:
    """The index of the part of these names that is the frame's number, or None if it is ambiguous."""
    places = range(1, len(names[0]), 2)
    # Places that hold the same number in every name count as one.
    columns = {tuple(parts[place].lstrip("0") for parts in names): place for place in places}
    changing = {column: place for column, place in columns.items() if len(set(column)) > 1}
    if len(choices := changing or columns) == 1:
        return next(iter(choices.values()))
    fitting = [
        place
        for column, place in choices.items()
        if needed and len(set(column)) == len(column) and needed <= set(map(_number, column))
    ]
    if len(fitting) == 1:
        return fitting[0]
    if alone and not changing:  # One file shows no change, and a frame's number is usually the widest.
        return max(places, key=lambda place: (len(names[0][place]), place))
    return None


def _number(digits: str) -> int | None:
    significant = digits.lstrip("0")
    return int(significant or 0) if len(significant) <= _MAX_DIGITS else None

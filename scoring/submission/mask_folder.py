"""Sorts the files of one folder of masks by frame, and explains what is missing."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from maskboard.scoring.archives.frame_names import number_files
from maskboard.scoring.archives.sources import OTHER_IMAGE_SUFFIXES, Entry
from maskboard.scoring.contract.targets import SequenceFacts
from maskboard.scoring.masks.png import fix_for_format
from maskboard.scoring.problems.messages import Report, listed, shown


def looks_numbered_from_one(frames: Sequence[int], sent: Collection[int], missing: Collection[int]) -> bool:
    first, last = frames[0], frames[-1]
    # Where the truth skips frames, the one after its last is simply a frame that is not annotated.
    return first not in sent and last + 1 in sent and (bool(missing) or last - first + 1 == len(frames))


@dataclass
class MaskFolder:
    """A folder that the manifest asks for: a sequence's, or a target's within it."""

    sequence: SequenceFacts
    target: str
    needed: tuple[int, ...]
    candidates: dict[int, list[Entry]] = field(default_factory=dict)  # by frame
    other_files: list[Entry] = field(default_factory=list)
    wrappers: dict[str, str] = field(default_factory=dict)  # for each folder, the path above its sequence's
    ambiguity: str = ""
    is_reported: bool = False  # whether a problem already says why it has no masks

    @property
    def is_absent(self) -> bool:
        return not (self.wrappers or self.is_reported)

    @property
    def has_needed_masks(self) -> bool:
        return not self.candidates.keys().isdisjoint(self.needed)

    @property
    def used_wrappers(self) -> set[str]:
        files = (self.candidates.get(frame, ()) for frame in self.needed)
        return {self.wrappers[entry.folder] for of_frame in files for entry in of_frame}

    def add(self, wrapper: str, entries: list[Entry]) -> None:
        """The files of one folder that stands for this one."""
        self.wrappers[entries[0].folder] = wrapper
        found = number_files(entries, needed=self.needed)
        for file in found.files:
            self.candidates.setdefault(file.frame, []).append(file.entry)
        masks = {file.entry.key for file in found.files}
        self.other_files += [entry for entry in entries if entry.key not in masks]
        if len(found.ambiguous) > len(found.files):
            self.ambiguity = found.ambiguity

    def place(self, name: str, report: Report, rival_runs: set[str]) -> dict[int, Entry]:
        """Every frame that has exactly one file. Wrappers that share a frame go into `rival_runs`."""
        if self.is_absent or self.is_reported:
            return {}
        sent, frames, file_name = self.candidates, self.sequence.frames, self.sequence.naming.file_name
        for frame in self.needed:
            if len(files := sent.get(frame, ())) > 1:
                if len(runs := {self.wrappers[entry.folder] for entry in files}) > 1:
                    rival_runs |= runs
                else:
                    paths = listed([entry.path for entry in files], 3)
                    report.add("duplicate_frames", name, f"several files for one frame ({paths})", [frame])

        first, last = frames[0], frames[-1]
        missing = [frame for frame in self.needed if frame not in sent]
        if looks_numbered_from_one(frames, sent, missing):
            shift = f"{file_name(first)} is absent and {file_name(last + 1)} is present"
            report.add("numbered_from_one", name, f"{shift}, but its frames are {first:05d} to {last:05d}")
            missing = [frame for frame in missing if frame != first]
        if missing:
            self._explain_missing(name, missing, report)
        return {frame: sent[frame][0] for frame in frames if len(sent.get(frame, ())) == 1}

    def _explain_missing(self, name: str, missing: list[int], report: Report) -> None:
        if self.ambiguity:
            report.add("ambiguous_frame_names", name, self.ambiguity)
            return
        others = self.other_files
        images = {
            file.frame: file.entry for file in number_files(others, OTHER_IMAGE_SUFFIXES, missing).files
        }
        if in_other_format := [frame for frame in missing if frame in images]:
            example = images[in_other_format[0]].name
            text, fix = f"found files such as {shown(example)}, expected .png", fix_for_format(example[-5:])
            report.add("not_png", name, text, in_other_format, fix)
        if absent := [frame for frame in missing if frame not in images]:
            text, fix = f"no file such as {self.sequence.naming.file_name(absent[0])}", ""
            if misnamed := [entry.name for entry in others if ".png" in entry.name.lower()]:
                text += f" (found {listed(misnamed, 2)}, which could not be matched with a frame)"
                fix = "Name every mask after its frame's number, and end the name with .png."
            elif len(self.candidates.keys() - set(self.sequence.frames)) >= len(absent):
                text += " (there are masks, but with other numbers)"
                fix = "Name each mask after its video frame's number, not after its place in the sequence."
            report.add("missing_frames", name, text, absent, fix)

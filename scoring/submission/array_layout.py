"""Finds each frame's mask among arrays in memory. Its problems have the codes that a zip's would."""

from collections.abc import Collection, Mapping

from maskboard.scoring.contract.targets import SequenceFacts
from maskboard.scoring.masks.arrays import MasksBySequence, by_frame
from maskboard.scoring.problems.findings import Finding, InvalidSubmission
from maskboard.scoring.problems.messages import Flaw, Report, frame_list, listed, near_name, problem
from maskboard.scoring.submission.frames_first import in_usual_form
from maskboard.scoring.submission.inner_folders import target_key
from maskboard.scoring.submission.mask_folder import looks_numbered_from_one
from maskboard.scoring.submission.shifts import Shift, shift_of
from maskboard.scoring.truth.manifest import Manifest

_ADVICE = {
    "missing_sequences": "Give the masks of every sequence, or name those to score in `sequences`.",
    "missing_frames": "Give a mask for every scored frame, all zeros where nothing is predicted.",
    "numbered_from_one": "Number each mask after its video frame: subtract 1 from every number.",
}
_TARGETS_FIX = "Give a sequence as {target: masks}, with binary masks for every one of its targets."


def lay_out_arrays(results: MasksBySequence, manifest: Manifest) -> dict[str, "ArrayLayout"]:
    """Each run's layout, under "" where the protocol takes one run. Raises InvalidSubmission."""
    runs = manifest.protocol.masks.runs
    if not runs:
        return {"": ArrayLayout(results, manifest)}
    by_run = results
    if not any(run in results for run in runs):
        with_runs = {name: masks for name, masks in results.items() if isinstance(masks, Mapping)}
        by_run = {run: {name: of[run] for name, of in with_runs.items() if run in of} for run in runs}
    if absent := [run for run in runs if not (isinstance(by_run.get(run), Mapping) and by_run[run])]:
        fix = f"This protocol averages {len(runs)} runs. Give each sequence as {{run: masks}}, with them all."
        raise InvalidSubmission([problem("missing_runs", f"There is no run {listed(absent)}.", fix)])
    return {run: ArrayLayout(by_run[run], manifest) for run in runs}


class ArrayLayout:
    """One run's arrays. `masks[sequence][target][frame]` holds every frame that was given."""

    def __init__(self, results: MasksBySequence, manifest: Manifest) -> None:
        given = {str(name): masks for name, masks in results.items()}
        self._report = Report(_ADVICE)
        strangers = [
            name for name in given if name not in manifest.sequences and name not in manifest.left_out
        ]
        self.lacking = manifest.unannotated.intersection(strangers)
        self.ignored = [name for name in strangers if name not in self.lacking]
        self.shifts: dict[str, Shift] = {}
        self.masks: dict[str, dict[str, dict[int, object]]] = {name: {} for name in manifest.sequences}
        for name, sequence in manifest.sequences.items():
            if name not in given:
                self._report.add("missing_sequences", name, f"it has no masks{near_name(name, strangers)}")
                continue
            try:
                masks = in_usual_form(given[name], sequence, manifest.protocol)
            except Flaw as flaw:
                self._report.add_flaw(name, flaw)
                continue
            if manifest.protocol.per_target:
                self._place_targets(sequence, masks)
            else:
                self._place(sequence, "", sequence.scored_frames, masks)
        self.problems = self._report.findings()

    def _place_targets(self, sequence: SequenceFacts, masks: object) -> None:
        if not isinstance(masks, Mapping):
            text = f"found a value of type {type(masks).__name__}, expected masks by target"
            self._report.add("missing_sequences", sequence.name, text, fix=_TARGETS_FIX)
            return
        unused = {str(key): of_target for key, of_target in masks.items()}
        spellings = {_unpadded(key): key for key in unused}
        for target in sequence.targets:
            key = target.name if target.name in unused else spellings.get(_unpadded(target.name))
            if key in unused:
                self._place(sequence, target.name, target.frames, unused.pop(key))
            else:
                text = f"it has no masks (found {listed(list(map(str, masks))) or 'no target'})"
                self._report.add(
                    "missing_sequences", f"{sequence.name}/{target.name}", text, fix=_TARGETS_FIX
                )
        self.ignored += [f"{sequence.name}/{key}" for key in unused]

    def _place(self, sequence: SequenceFacts, target: str, needed: Collection[int], masks: object) -> None:
        name, frames = f"{sequence.name}/{target}".rstrip("/"), sequence.frames
        try:
            sent = self.masks[sequence.name][target] = by_frame(masks, frames)
        except Flaw as flaw:
            self._report.add_flaw(name, flaw)
            return
        self.shifts[name] = shift_of(sequence, sent)
        missing = [frame for frame in needed if frame not in sent]
        if looks_numbered_from_one(frames, sent, missing):
            text = f"its masks are {frame_list(sent)}, but its frames are {frames[0]:05d} to {frames[-1]:05d}"
            self._report.add("numbered_from_one", name, text)
        elif missing:
            self._report.add("missing_frames", name, "no mask was given", missing)
        if extra := sent.keys() - set(frames):
            self.ignored.append(f"{name} ({frame_list(extra, 2)})")

    def notes(self) -> list[Finding]:
        return ignored_notes(self.ignored)


def ignored_notes(names: Collection[str]) -> list[Finding]:
    text = f"Ignored as no sequence, target or annotated frame of this split: {listed(names)}."
    return [Finding("extra_masks", text)] if names else []


def _unpadded(target: str) -> str:
    return target_key(target).lstrip("0")

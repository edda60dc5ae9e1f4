"""Finds each frame's file in a submission, from names alone."""

from collections.abc import Iterator, Sequence
from difflib import get_close_matches

from maskboard.scoring.archives.frame_names import has_number
from maskboard.scoring.archives.sources import ARCHIVE_SUFFIXES, MAX_LITTER_KEPT, Entry, Source, by_folder
from maskboard.scoring.contract.targets import SequenceFacts
from maskboard.scoring.problems.findings import Finding, InvalidSubmission
from maskboard.scoring.problems.messages import (
    ADVICE,
    MAX_NAMES,
    MAX_PLACES,
    Flaw,
    Report,
    listed,
    problem,
    shown,
)
from maskboard.scoring.submission.inner_folders import (
    InnerFolder,
    choose_set,
    inner_folders,
    object_ids,
    target_key,
)
from maskboard.scoring.submission.mask_folder import MaskFolder
from maskboard.scoring.submission.rearranging import (
    BY_EXPRESSION,
    as_one_sequence,
    runs_by_expression,
    without_pictures,
)
from maskboard.scoring.submission.shifts import shift_of
from maskboard.scoring.truth.manifest import Manifest

_MAX_SUGGESTIONS_FROM = 2000
_NOTES = {
    "wrapper_folder": "The sequence folders were found inside {names}.",
    "inner_folder": "The masks were found in {names}.",
    "object_folders": "Each object's folder was read as its id in {names}.",
    "object_folders_from_zero": "The objects' folders are numbered from 0 in {names}: 0 was read as id 1, "
    "1 as id 2 and so on.",
    "object_without_folder": "Scored as empty, since they have no folder: {names}.",
    "frame_names": "Read by their numbers, whatever their padding, case or words: {names}.",
    "unscored_frames_absent": "Frames that are not scored were left out of {names}.",
    "extra_sequences": "Ignored as no sequence of this split: {names}.",
    "extra_files": "Ignored as no frame of this split: {names}.",
    "litter": "Ignored as left by an operating system or editor: {names}.",
}


def lay_out_runs(source: Source, manifest: Manifest, own_name: str = "") -> dict[str, "Layout"]:
    """Each run's layout, by its folder or under "" for a single run. Raises InvalidSubmission."""
    folders, litter = by_folder(source)
    runs = manifest.protocol.masks.runs
    folders, notes = without_pictures(folders, manifest)
    if not runs:
        folders = as_one_sequence(folders, manifest, own_name)
        return {"": Layout(folders, litter, source.had_backslashes, manifest, notes)}
    of_run = {
        run: {path: files for path, files in folders.items() if f"/{run}/" in f"/{path.casefold()}/"}
        for run in runs
    }
    if not any(of_run.values()) and (by_expression := runs_by_expression(folders, manifest)):
        of_run, notes = by_expression, [*notes, BY_EXPRESSION]
    if absent := [run for run in runs if not of_run[run]]:
        fix = (
            f"This protocol averages {len(runs)} runs, and needs them all, as "
            f"{runs[0]}/<sequence>/00000.png to {runs[-1]}/<sequence>/00000.png. Or give each "
            f"object {len(runs)} folders of binary masks, counted from <sequence>/0/."
        )
        raise InvalidSubmission([problem("missing_runs", f"There is no folder {listed(absent)}.", fix)])
    return {run: Layout(of_run[run], litter, source.had_backslashes, manifest, notes) for run in runs}


class Layout:
    """One run's files. `masks[sequence][target][frame]` holds every frame that has exactly one file.

    For the sequences in `by_object`, each target is an object's id, and their masks are to be joined.
    """

    def __init__(
        self,
        folders: dict[str, list[Entry]],
        litter: list[Entry],
        backslashes: bool,
        manifest: Manifest,
        notes: Sequence[Finding] = (),
    ) -> None:
        self._folders, self._litter, self._backslashes = folders, litter, backslashes
        self._manifest, self._protocol, self._notes = manifest, manifest.protocol, notes
        self.may_overlap = BY_EXPRESSION in notes
        self._wanted = dict(_mask_folders(manifest))
        # A sequence's name may hold slashes. The longest name that ends a path is the one that is meant.
        self._depths = sorted({name.count("/") + 1 for name in self._wanted}, reverse=True)

        name, first = next(iter(self._wanted.items()))
        example = f"{name}/{first.sequence.naming.file_name(first.needed[0])}"
        self._advice = ADVICE | (_per_target_advice(example) if first.target else {})
        self._report = Report(self._advice)
        self.by_object: set[str] = set()
        self._from_zero: list[str] = []  # the sequences whose objects' folders are numbered from 0
        self._inner: list[str] = []  # the folders of masks that lie further down than usual
        self._unknown_folders = self._sort_files()
        self._look_inside()

        self._runs: set[str] = set()
        self._absent = [name for name, wanted in self._wanted.items() if wanted.is_absent]
        self.masks: dict[str, dict[str, dict[int, Entry]]] = {name: {} for name in manifest.sequences}
        for name, wanted in self._wanted.items():
            self.masks[wanted.sequence.name][wanted.target] = wanted.place(name, self._report, self._runs)
        self.problems = self._problems()
        self.shifts = {name: shift_of(one.sequence, one.candidates) for name, one in self._wanted.items()}
        self.lacking = manifest.unannotated & {part for f in self._unknown_folders for part in f.split("/")}

    def _sort_files(self) -> list[str]:
        """Sort the files into their folders, and return the folders that the manifest does not ask for."""
        by_loose_name = {_loosely(name): wanted for name, wanted in self._wanted.items()}
        unknown, matched = [], {}
        left_out = [f"/{name}/" for name in self._manifest.left_out if "/" in name]
        for folder in self._folders:
            # The name of a sequence that is left out may end in the name of one that is scored.
            longest = max((name.count("/") - 1 for name in left_out if name in f"/{folder}/"), default=0)
            for ending in (_ending(folder, depth) for depth in self._depths):
                wanted = self._wanted.get(ending) or by_loose_name.get(_loosely(ending))
                if wanted and wanted.sequence.name.count("/") + 1 >= longest:
                    matched[folder] = wanted, folder.removesuffix(ending).rstrip("/")
                    break
            else:
                unknown.append(folder)
        # Where sequences are numbered, an object's folder such as 002/001 ends in a sequence's name too.
        parents = {folder: f"/{folder}".split("/")[-2] for folder in matched}
        nested = len(self._wanted.keys() & parents.values()) > 1
        for folder, (wanted, wrapper) in matched.items():
            if nested and parents[folder] in self._wanted:
                unknown.append(folder)
            else:
                wanted.add(wrapper, self._folders[folder])
        return unknown

    def _look_inside(self) -> None:
        """A sequence's own masks go first, so that a folder of pictures beside them changes nothing."""
        lacking = [(name, wanted) for name, wanted in self._wanted.items() if not wanted.has_needed_masks]
        if not lacking:
            return
        with_masks = (f for f in self._unknown_folders if any(map(has_number, self._folders[f])))
        inner = inner_folders(with_masks, self._manifest.sequences)
        for name, wanted in lacking:
            folders = inner.get(wanted.sequence.name, [])
            if wanted.target:
                key = target_key(wanted.target)
                folders = [folder for folder in folders if folder.target == key]
            try:
                chosen = choose_set(folders)
                if chosen and chosen[0].target and not wanted.target:
                    self._take_by_object(wanted.sequence, chosen)
                elif chosen:
                    wanted.add(chosen[0].wrapper, self._folders[chosen[0].path])
                    self._inner.append(chosen[0].path)
            except Flaw as flaw:
                self._report.add_flaw(name, flaw)
                wanted.is_reported = True
        used = {folder for wanted in self._wanted.values() for folder in wanted.wrappers}
        self._unknown_folders = [folder for folder in self._unknown_folders if folder not in used]

    def _take_by_object(self, sequence: SequenceFacts, folders: list[InnerFolder]) -> None:
        by_number = {int(folder.target): folder for folder in folders}
        ids = object_ids(by_number, self._protocol, sequence)
        frames_of = {int(target.name): target.frames for target in sequence.targets}
        enters_late = (
            self._protocol.masks.matches_proposals or self._protocol.option("objects") == "any-frame"
        )
        del self._wanted[sequence.name]
        for number, object_id in ids.items():
            folder = by_number[number]
            wanted = MaskFolder(sequence, str(object_id), frames_of.get(object_id, sequence.scored_frames))
            wanted.add(folder.wrapper, self._folders[folder.path])
            if enters_late and wanted.candidates:  # A tracker writes nothing before an object enters.
                first = min(wanted.candidates)
                wanted.needed = tuple(frame for frame in wanted.needed if frame >= first)
            self._wanted[folder.path.removeprefix(folder.wrapper).lstrip("/")] = wanted
        self.by_object.add(sequence.name)
        if 0 in ids:
            self._from_zero.append(sequence.name)

    def _problems(self) -> list[Finding]:
        problems = []
        if self._runs:
            runs = listed([run or "the top level" for run in sorted(self._runs)])
            text = f"There is more than one set of masks for the same frames: in {runs}."
            problems.append(problem("several_runs", text))
        if self._absent:
            files = (entry for entries in self._folders.values() for entry in entries)
            if archives := [e.path for e in files if e.name.lower().endswith(ARCHIVE_SUFFIXES)]:
                text = f"Found archives where folders of masks were expected: {listed(archives)}."
                problems.append(problem("nested_archive", text))
            hints = {name: self._hint(name) for name in self._absent[:MAX_PLACES]}
            if len(self._absent) == len(self._wanted) and not any(hint for hint, _ in hints.values()):
                return [*problems, self._nothing_fits()]
            for name in self._absent:
                hint, fix = hints.get(name, ("", ""))
                self._report.add(
                    "missing_sequences", name, f"no folder of masks has this name{hint}", fix=fix
                )
        return problems + self._report.findings()

    def _nothing_fits(self) -> Finding:
        examples = [self._folders[folder][0].path for folder in self._unknown_folders[:2]]
        instead = f"only files such as {listed(examples)}" if examples else "no files"
        text = f"None of the sequences is there: {listed(self._absent, MAX_NAMES)}. Found {instead}."
        return problem("missing_sequences", text, self._advice["missing_sequences"])

    def _hint(self, name: str) -> tuple[str, str]:
        """What may have been meant for an absent folder, and the fix for that."""
        folders = self._unknown_folders[:_MAX_SUGGESTIONS_FROM]
        if any(entry.name == name for folder in folders for entry in self._folders[folder]):
            return " (it is a link or a file here)", "Pack the folder itself, not a link to it."
        if inner := [self._folders[folder][0].path for folder in folders if f"/{name}/" in f"/{folder}"]:
            return f" (found {listed(inner, 2)})", "Put the masks directly in this folder, as numbered PNGs."
        names = {_ending(folder, name.count("/") + 1)[:100].casefold(): folder for folder in folders}
        if near := get_close_matches(name.casefold(), names, n=1, cutoff=0.7):
            fix = "Spell each folder's name as the data set does, or add the folder if that is another one."
            return f" (is {shown(names[near[0]])} meant to be it?)", fix
        return "", ""

    def notes(self) -> list[Finding]:
        """How a valid submission was read, where that was not the plain way."""
        used = [
            (name, wanted.sequence.naming.file_name(frame), entry)
            for name, wanted in self._wanted.items()
            for frame, entry in self.masks[wanted.sequence.name][wanted.target].items()
        ]
        keys, inner = {entry.key for _, _, entry in used}, set(self._inner)
        extra_sequences = {
            folder: None
            for folder in self._unknown_folders
            if folder and any(map(has_number, self._folders[folder]))
        }
        wrappers = {wrapper for wanted in self._wanted.values() for wrapper in wanted.used_wrappers}
        left_out = self._manifest.left_out | self.lacking
        names: dict[str, list[str]] = {
            "wrapper_folder": sorted(wrappers - {"", *self._protocol.masks.runs}),
            "inner_folder": self._inner,
            "object_folders": sorted(self.by_object),
            "object_folders_from_zero": self._from_zero,
            "object_without_folder": [
                f"{name}/{target.name}"
                for name in sorted(self.by_object)
                for target in self._manifest.sequences[name].targets
                if target.name not in self.masks[name]
            ],
            "frame_names": [
                entry.path
                for name, file_name, entry in used
                if entry.name != file_name or not (entry.folder.endswith(name) or entry.folder in inner)
            ],
            "unscored_frames_absent": [
                name
                for name, wanted in self._wanted.items()
                if not wanted.target and not wanted.candidates.keys() >= set(wanted.sequence.frames)
            ],
            "extra_sequences": [
                f for f in extra_sequences if not any(f"/{name}/" in f"/{f}/" for name in left_out)
            ],
            "extra_files": [
                entry.path
                for folder, entries in self._folders.items()
                if folder not in extra_sequences
                for entry in entries
                if entry.key not in keys
            ],
            "litter": [entry.path for entry in self._litter],
        }
        lists = {code: listed(found) for code, found in names.items() if found}
        if (
            len(self._litter) > MAX_LITTER_KEPT // 2
        ):  # Some of it was never listed, so a count would be wrong.
            lists["litter"] = f"{listed(names['litter'][:4])} and many more"
        findings = [Finding(code, _NOTES[code].format(names=text)) for code, text in lists.items()]
        if self._backslashes:
            findings.append(
                Finding("backslashes", "Backslashes in the zip's names were read as folder separators.")
            )
        return [*self._notes, *findings]


def _mask_folders(manifest: Manifest) -> Iterator[tuple[str, MaskFolder]]:
    for name, sequence in manifest.sequences.items():
        if manifest.protocol.per_target:
            for target in sequence.targets:
                yield f"{name}/{target.name}", MaskFolder(sequence, target.name, target.frames)
        else:
            yield name, MaskFolder(sequence, "", sequence.scored_frames)


def _ending(folder: str, depth: int) -> str:
    return "/".join(folder.split("/")[-depth:])


def _loosely(folder: str) -> str:
    """A name to match by, whatever its letter case, outer spaces or target's zero padding."""
    sequence, slash, target = folder.casefold().rpartition("/")
    return f"{sequence.strip()}/{target.strip().lstrip('0')}" if slash else target.strip()


def _per_target_advice(example: str) -> dict[str, str]:
    return {
        "missing_sequences": f"Add a folder of masks for every target, as in {shown(example)}, and check "
        "that these are the results for the right split."
    }

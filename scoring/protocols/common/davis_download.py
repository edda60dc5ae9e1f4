"""Finds one split's files in a DAVIS download, or in a plain <sequence>/<frame>.png tree."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from maskboard.scoring.archives.sources import Entry
from maskboard.scoring.contract.download import AnnotatedSequence, Download, unusable
from maskboard.scoring.contract.splits import names_a_split
from maskboard.scoring.contract.targets import FrameNaming
from maskboard.scoring.problems.findings import Finding
from maskboard.scoring.problems.messages import MAX_NAMES, listed, shown

_FULL_RESOLUTION = ("full-resolution", "1080p", "full")  # the 2017 and 2016 downloads name it differently
_OF_MASKS = re.compile("mask|annot|label|seg|gt|truth", re.IGNORECASE)


@dataclass(frozen=True)
class _SplitList:
    """A split's list of sequences, at ROOT/ImageSets/EDITION/SPLIT.txt."""

    root: str
    edition: str
    split: str
    file: Entry


def find_sequences(
    download: Download, protocol: str, editions: tuple[str, ...], annotations: str = "Annotations"
) -> dict[str, AnnotatedSequence]:
    """Find a split's sequences. `editions` are the ImageSets folders that may list it, best first."""
    lists = [
        _SplitList(entry.path[: match.start(1)], match[2], match[3], entry)
        for match, entry in download.documents(r"(ImageSets)/([^/]+)/([^/]+)\.txt")
    ]
    own_lists = _own_lists(download)
    if lists and not (download.subset in dict(own_lists) and all(o.split != download.subset for o in lists)):
        chosen = _choose_list(lists, protocol, editions, download.subset)
        download.split = chosen.split
        tree = _annotation_tree(download, f"{chosen.root}{annotations}/", protocol)
        names = list(dict.fromkeys(map(_sequence_on_line, download.lines(chosen.file))))
    elif one_down := _one_folder_down(download, own_lists):
        return one_down
    else:
        tree = _plain_tree(download, annotations)
        present = sorted(_plainly_named(download, tree) or download.mask_trees[tree])
        names = _in_split(download, own_lists, tree, present)
        download.warnings += _other_annotations(f"{download.location}/{tree}", protocol, annotations)
    usable = download.usable_names(names, download.mask_trees[tree], tree, "the split list")
    return {name: _sequence(download, tree, name) for name in usable}


def _own_lists(download: Download) -> list[tuple[str, Entry]]:
    """Split lists outside a year's folder: ImageSets/SET.txt, or else a file named after the wanted set."""
    found = download.documents(r"ImageSets/([^/]+)\.txt")
    if not found and download.subset:
        found = download.documents(rf"({re.escape(download.subset)})\.txt")
    return [(match[1], entry) for match, entry in found]


def _in_split(download: Download, lists: list[tuple[str, Entry]], tree: str, present: list[str]) -> list[str]:
    """The sequences of the split's list, or without lists all that are present."""
    if not lists:
        download.warnings += _plain_tree_warnings(download, tree, set(present))
        return present
    _, entry = download.choose_split(lists, "")
    return list(dict.fromkeys(map(_sequence_on_line, download.lines(entry))))


def _other_annotations(path: str, protocol: str, wanted: str) -> Iterator[Finding]:
    """Warn of DAVIS's other folder of masks. Only DAVIS has resolutions inside its Annotations."""
    found = re.search(
        "/(Annotations_unsupervised|Annotations(?=/(480p|1080p|Full-Resolution)/))/([^/]+/)?$", path
    )
    if found and found[1] != wanted:
        text = (
            f"The true masks are from {found[1]}, and not from {wanted}, which the {protocol} protocol uses."
        )
        yield Finding("other_protocol", text)


def _sequence(download: Download, tree: str, name: str) -> AnnotatedSequence:
    """One sequence's files. Zero padding alone is not recorded, so its manifest stays as released."""
    sequence = download.sequence_in(tree, name)
    return sequence if sequence.naming.prefix else replace(sequence, naming=FrameNaming())


def _one_folder_down(download: Download, lists: list[tuple[str, Entry]]) -> dict[str, AnnotatedSequence]:
    """A truth laid out as <sequence>/masks/<frame>.png, where every sequence's folder has that same name."""
    inner = {
        tree: [name for name in names if _OF_MASKS.search(name)]
        for tree, names in download.mask_trees.items()
    }
    parents = {tree[: -len(tree.split("/")[-2]) - 1] if tree else None for tree in inner}
    spellings = {tuple(names) for names in inner.values()}
    if len(inner) < 2 or len(parents) > 1 or len(spellings) > 1 or len(folders := spellings.pop()) != 1:
        return {}
    if (
        any("Annotations" in tree for tree in inner)
        or sum(bool(_plainly_named(download, t)) for t in inner) == 1
    ):
        return {}  # Then one of the trees is the truth, and that folder is a sequence.
    parent = parents.pop() or ""
    names = sorted(tree[len(parent) : -1] for tree in inner)
    usable = download.usable_names(_in_split(download, lists, parent, names), names, parent, "the split list")
    return {name: download.sequence_in(parent, name, folders[0]) for name in usable}


def _plainly_named(download: Download, tree: str) -> set[str]:
    """Beside folders of masks such as 00000.png, one with files such as plot_1.png is no sequence."""
    return {name for name in download.mask_trees[tree] if download.has_plain_names(tree + name)}


def _sequence_on_line(line: str) -> str:
    """The sequence on a line of a split list. In 2016 a line is an image's path, then its mask's."""
    parts = line.split("/")
    return parts[-2] if len(parts) > 1 and parts[-1].lower().endswith(".png") else line


def _plain_tree_warnings(download: Download, tree: str, names: set[str]) -> Iterator[Finding]:
    """Warn of a doubtful choice of sequences, where no split list would show it."""
    if download.subset is not None and download.split is None:
        yield Finding(
            "set_ignored",
            f"The truth has no ImageSets folder, so the set {shown(download.subset)} chose nothing: every "
            f"sequence in it counts ({len(names)}). To pick a split, give the whole DAVIS folder.",
        )
    beside = {folder[len(tree) :].partition("/")[0] for folder in download.folders if folder.startswith(tree)}
    if skipped := sorted(beside - names - {""}):
        text = "Left out of the truth, since they hold no masks named like 00000.png"
        yield Finding("skipped_folders", f"{text}: {listed(skipped, MAX_NAMES)}.")


def _choose_list(
    lists: list[_SplitList], protocol: str, editions: tuple[str, ...], subset: str | None
) -> _SplitList:
    if subset is None:
        splits = {one.split for one in lists if one.edition in editions}
        if len(splits) > 1 and "val" not in splits:
            text = f"The truth has several splits and none is val: {listed(sorted(splits), 8)}."
            raise unusable("ambiguous_split", text, "Name the set.")
        subset = splits.pop() if len(splits) == 1 else "val"
    if subset in ("test-dev", "test-challenge") and "2019" in editions:
        editions = ("2019", *editions)  # that year's test splits hold other videos than 2017's
    for edition in editions:
        fitting = [one for one in lists if (one.edition, one.split) == (edition, subset)]
        if len(fitting) > 1:
            paths = listed([one.file.path for one in fitting])
            raise unusable(
                "ambiguous_split", f"The truth has this split more than once: {paths}.", "Keep one."
            )
        if fitting:
            return fitting[0]
    raise unusable(
        "missing_split",
        f"The {protocol} protocol needs ImageSets/{editions[0]}/{shown(subset)}.txt, but the truth has only "
        f"{listed([one.file.path for one in lists], 8)}.",
        "Check the set and the protocol.",
    )


def _same_resolution(folder: str, resolution: str) -> bool:
    folder, resolution = folder.lower(), resolution.lower()
    return folder == resolution or (folder in _FULL_RESOLUTION and resolution in _FULL_RESOLUTION)


def _annotation_tree(download: Download, base: str, protocol: str) -> str:
    trees, resolution = download.mask_trees, download.resolution
    levels = [tree[len(base) : -1] for tree in trees if tree.startswith(base) and tree != base]
    if base in trees and not levels:  # data sets of one resolution often have no folder for it
        return base
    for level in sorted(levels, key=lambda level: level != resolution):
        if _same_resolution(level, resolution):
            return f"{base}{level}/"
    present = f"them only in {listed(sorted(trees))}" if trees else "none"
    raise unusable(
        "missing_annotations",
        f"The {protocol} protocol needs masks in {shown(base + resolution)}/, but the truth has {present}.",
        "Check the resolution and the protocol.",
    )


def _plain_tree(download: Download, annotations: str) -> str:
    trees = download.mask_trees
    if not trees:
        fix = "Give a DAVIS download, or files such as <sequence>/00000.png."
        raise unusable("missing_annotations", "The truth holds no masks as PNG files.", fix)
    choices = [tree for tree in trees if _plainly_named(download, tree)] or list(trees)
    splits = {tree: next(filter(names_a_split, reversed(tree.split("/"))), "") for tree in choices}
    if download.subset is not None and all(splits.values()) and not _own_lists(download):
        split, _ = download.choose_split(dict.fromkeys(splits.values()).items(), "")
        choices = [tree for tree in choices if splits[tree] == split]
    if len(choices) > 1:
        choices = [tree for tree in choices if f"/{annotations}/" in f"/{tree}"] or choices
    if len(choices) > 1:
        choices = [
            tree for tree in choices if _same_resolution(f"/{tree}/".split("/")[-3], download.resolution)
        ]
    if len(choices) != 1:
        places = listed([tree or "the top level" for tree in sorted(trees)])
        raise unusable(
            "ambiguous_truth", f"The truth has masks in several places: {places}.", "Point to one."
        )
    return choices[0]

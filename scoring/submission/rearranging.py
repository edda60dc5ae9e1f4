"""Brings the folders that methods really write into the shape that a layout expects."""

import re
from collections import defaultdict

from maskboard.scoring.archives.frame_names import has_number
from maskboard.scoring.archives.sources import Entry
from maskboard.scoring.problems.findings import Finding
from maskboard.scoring.problems.messages import listed
from maskboard.scoring.truth.manifest import Manifest

Folders = dict[str, list[Entry]]

_PICTURES = re.compile(
    r"(^|[\W_])(vi[sz]|visuali?[sz]?(ations?|ed?)?|visuals|overla(ys?|id)|previews?|painted|blended|debug)"
    r"($|[\W_\d])|(^|[\W_]|jpeg)(images?|imgs?|pictures?|renders?)$",
    re.IGNORECASE,
)
BY_EXPRESSION = Finding(
    "expression_folders",
    "Each video's numbered folders were read as its objects' sentences in turn, one for each run. Where two "
    "objects overlap, the lower id has the pixel.",
)


def without_pictures(folders: Folders, manifest: Manifest) -> tuple[Folders, list[Finding]]:
    """Leave out a tree such as `overlays/`, where another tree has masks for the same sequences."""
    depth, rivals = 1 + manifest.protocol.per_target, defaultdict[str, dict[str, list[str]]](dict)
    for path, entries in folders.items():
        if any(map(has_number, entries)):
            parts = path.split("/")
            above = (part for part in parts[:-depth] if part not in manifest.sequences)
            rivals["/".join(parts[-depth:])][path] = list(filter(_PICTURES.search, above))
    dropped: dict[str, str] = {}
    for by_path in rivals.values():
        fewest = min(map(len, by_path.values()))
        dropped |= {path: words[-1] for path, words in by_path.items() if len(words) > fewest}
    if not dropped:
        return folders, []
    note = Finding("pictures", f"Ignored as pictures, and not masks: {listed(sorted({*dropped.values()}))}.")
    return {path: entries for path, entries in folders.items() if path not in dropped}, [note]


def as_one_sequence(folders: Folders, manifest: Manifest, own_name: str) -> Folders:
    """Where one sequence is scored, its own folder may be all that is given. That is named `own_name`."""
    name, *others = manifest.sequences
    if others or own_name in manifest.left_out or any(f"/{name}/" in f"/{path}/" for path in folders):
        return folders
    depth = int(manifest.protocol.per_target)
    own = [
        path
        for path, entries in folders.items()
        if path.count("/") + bool(path) == depth and any(map(has_number, entries))
    ]
    return _moved(folders, {path: f"{name}/{path}".rstrip("/") for path in own}) if own else folders


def runs_by_expression(folders: Folders, manifest: Manifest) -> dict[str, Folders]:
    """Each run's folders, from VIDEO/EXPRESSION/, where an object has as many expressions as there are runs.

    It is empty unless every video's expressions count from 0, and are whole objects.
    """
    runs, by_video = manifest.protocol.masks.runs, defaultdict[str, dict[int, str]](dict)
    for path in folders:
        if (match := re.fullmatch("(.+)/([0-9]{1,4})", path)) and any(map(has_number, folders[path])):
            by_video[match[1]][int(match[2])] = path
    if not by_video or any(len(of) % len(runs) or max(of) >= len(of) for of in by_video.values()):
        return {}
    return {
        run: _moved(
            folders,
            {
                path: f"{video}/{number // len(runs) + 1}"
                for video, expressions in by_video.items()
                for number, path in expressions.items()
                if number % len(runs) == place
            },
        )
        for place, run in enumerate(runs)
    }


def _moved(folders: Folders, moves: dict[str, str]) -> Folders:
    return {new: [entry._replace(folder=new) for entry in folders[old]] for old, new in moves.items()}

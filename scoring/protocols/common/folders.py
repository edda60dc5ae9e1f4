"""Protocols that give each target a folder of binary masks, so that targets may overlap."""

from collections.abc import Collection, Mapping

from maskboard.scoring.archives.sources import Entry
from maskboard.scoring.contract.download import Download
from maskboard.scoring.contract.metadata import Node
from maskboard.scoring.contract.rules import MaskKind, MaskRules
from maskboard.scoring.contract.targets import Target
from maskboard.scoring.protocols.common.listed import Listed, target_name

MAX_SENTENCE = 4000  # characters. Ref-SAV describes an object in a paragraph.
OR_JSON = "Or send one results.json of run lengths, as Sa2VA writes it, bare or in a zip."


class FolderPerTarget(Listed):
    packing_help = f"0 is background, and any other value is the target. Targets may overlap. {OR_JSON}"
    masks = MaskRules(true=MaskKind.FOLDER_PER_TARGET, sent=MaskKind.FOLDER_PER_TARGET)


def videos_in(download: Download, tree: str) -> set[str]:
    """The folders in `tree` whose own subfolders hold masks."""
    inner = (path.removeprefix(tree).rstrip("/") for path in download.mask_trees if path.startswith(tree))
    return {name for name in inner if name and "/" not in name}


def masks_by_target(download: Download, tree: str, video: str) -> dict[str, dict[int, Entry]]:
    targets = sorted(download.mask_trees[f"{tree}{video}/"])
    return {target: download.numbered_files(f"{tree}{video}/{target}", ("png",), video) for target in targets}


def images_in(download: Download, folder: str, frames: Collection[int]) -> Mapping[int, Entry]:
    """A folder's images of just these `frames`, since a download may hold several times as many."""
    images = download.numbered_files(folder, ("jpg", "jpeg"), folder.rpartition("/")[2])
    return {frame: images[frame] for frame in frames if frame in images}


def expression(
    name: str, place: Node, frames: tuple[int, ...], group: str = "", sentence_at: str = "exp"
) -> Target:
    sentence = place[sentence_at].text()
    if len(sentence) > MAX_SENTENCE:
        raise place[sentence_at].fault(f"is longer than {MAX_SENTENCE:,} characters")
    return Target(target_name(name, place), frames, group, sentence)

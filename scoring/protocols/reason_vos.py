"""ReasonVOS: a sentence leaves its object to be reasoned out. Each object's folder stands for a video."""

from dataclasses import replace

from maskboard.protocols import (
    J_AND_F,
    TRUTH_LIMITS,
    AnnotatedSequence,
    Download,
    F,
    FolderPerTarget,
    J,
    Listing,
    Node,
    PngMasks,
    choose_metadata,
    expression,
    images_in,
    last_name,
    read_json,
    shown,
)
from maskboard.scoring.protocols.mevis import Mevis

_EXPRESSIONS = r"meta_expressions\.json"


class ReasonVos(FolderPerTarget):
    name = "reason-vos"
    title = "ReasonVOS"
    summary = "an object is named by a sentence that needs reasoning"
    checked_against = "the VideoLISA authors' scorer"
    truth_help = "The download as it unpacks: meta_expressions.json and Annotations/SOURCE_VIDEO_OBJECT/."
    target_noun = "expression"
    packing_help = Mevis.packing_help
    columns = (J_AND_F, J, F)
    masks = Mevis.masks
    listing = Listing(
        position=22,
        usual_splits=("valid",),
        signature=(_EXPRESSIONS, r"Annotations/[^/\n]+_[^/\n]+_[^/\n]+/[^/\n]+\.png"),
    )

    def find_truth(self, download: Download) -> dict[str, AnnotatedSequence]:
        entry, tree = choose_metadata(
            download,
            _EXPRESSIONS,
            "meta_expressions.json",
            lambda _, at: (last_name(at), [f"{at}Annotations/"]),
        )
        by_object: dict[str, dict[str, Node]] = {}
        videos = {}
        for name, video in read_json(download, entry)["videos"].members().items():
            for about in video["expressions"].elements():
                folder = f"{video['source'].text()}_{name}_{about['obj_id'].name()}"
                # The same id twice under one object names one folder of a submission, so it is one row.
                by_object.setdefault(folder, {}).setdefault(about["exp_id"].name(), about)
                videos[folder] = name
        names = download.usable_names(by_object, download.mask_trees.get(tree, ()), tree, shown(entry.path))
        return {name: _sequence(download, tree, name, videos[name], by_object[name]) for name in names}


def _sequence(
    download: Download, tree: str, name: str, video: str, expressions: dict[str, Node]
) -> AnnotatedSequence:
    sequence, files = download.sequence_in(tree, name), download.numbered_files(tree + name, ("png",), name)
    images = f"{tree.removesuffix('Annotations/')}JPEGImages/{video}"
    return replace(
        sequence,
        masks=PngMasks(download.source, dict.fromkeys(expressions, files), TRUTH_LIMITS),
        targets=tuple(
            expression(key, about, sequence.frames, sentence_at="exp_text")
            for key, about in expressions.items()
        ),
        images=images_in(download, images, sequence.frames) or sequence.images,
    )

"""A protocol that Maskboard does not ship. tests/test_new_protocol.py gives a server its path.

It differs from DAVIS wherever it can: expressions with a folder each, a measure of its own, secret groups,
null scores, and a ranking column that rows lack and in which lower is better.
"""

from collections import defaultdict

from maskboard.protocols import (
    TRUTH_LIMITS,
    AnnotatedSequence,
    Benchmark,
    Column,
    MaskKind,
    MaskRules,
    Measure,
    PngMasks,
    Target,
    intersection_and_union,
)


def mean_stray(curves):
    return curves["stray"].mean()


def late_stray(curves):
    return curves["stray"][3:].mean() if len(curves["stray"]) > 3 else None


STRAY = Column("Stray", "Stray is the share of pixels that are wrong.", mean_stray, higher_is_better=False)
LATE = Column("Late_stray", "Late stray leaves out three frames.", late_stray, higher_is_better=False)
COMMON, RARE, ABSENT = (
    Column(f"Stray_{group}", f"Of {group} things.", mean_stray, group=group, higher_is_better=False)
    for group in ("common", "rare", "absent")
)
BALANCED = Column(
    "Balanced", "It weighs each group alike.", mean_of=(COMMON, RARE, ABSENT), higher_is_better=False
)


class Pointing(Benchmark):
    name = "pointing"
    title = "Pointing"
    summary = "a sentence points at each thing"
    unofficial_because = "It was made up for a test."
    masks = MaskRules(true=MaskKind.FOLDER_PER_TARGET, sent=MaskKind.FOLDER_PER_TARGET)
    target_noun = "expression"
    packing_help = "Any value but 0 is the thing."
    measures = (Measure("stray", "Stray", column="Stray"),)
    columns = (BALANCED, STRAY, LATE, RARE, ABSENT)

    def find_truth(self, download):
        ((_, listing),) = download.documents(r"expressions\.txt")
        files, targets = defaultdict(dict), defaultdict(list)
        for line in download.lines(listing):
            video, name, group, sentence = line.split(maxsplit=3)
            files[video][name] = download.numbered_files(f"masks/{video}/{name}", ("png",), video)
            targets[video].append(Target(name, tuple(files[video][name]), group, sentence))
        return {
            video: AnnotatedSequence(
                own[0].frames, PngMasks(download.source, files[video], TRUTH_LIMITS), tuple(own)
            )
            for video, own in targets.items()
        }

    def measure(self, true, predicted):
        both, either = intersection_and_union(true, predicted)
        return ((either - both) / (true.geometry.width * true.geometry.height),)

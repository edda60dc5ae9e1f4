"""Describes a truth that is given as arrays in memory, with no metadata beside them."""

import re
from collections.abc import Mapping

from maskboard.scoring.contract.base import Benchmark
from maskboard.scoring.contract.download import NAME_RULE, AnnotatedSequence, is_usable_name, unusable
from maskboard.scoring.contract.targets import TARGET_NAME, Target
from maskboard.scoring.masks.arrays import ArrayMasks, MasksBySequence, by_frame
from maskboard.scoring.problems.limits import TRUTH_LIMITS
from maskboard.scoring.problems.messages import Flaw, Report, plural, shown


def find_in_arrays(
    truth: MasksBySequence, protocol: Benchmark, problems: Report
) -> dict[str, AnnotatedSequence]:
    """Find the sequences of a truth given as arrays. What is wrong with one goes to `problems`."""
    if protocol.masks.needs_metadata_for:
        raise unusable(
            "missing_metadata",
            f"The {protocol.name} protocol needs its metadata for {protocol.masks.needs_metadata_for}.",
            "Give the truth as the path of the download. The results can still be in memory.",
        )
    found = {}
    for key, masks in truth.items():
        try:
            if not is_usable_name(str(key)):
                raise Flaw("bad_sequence_name", NAME_RULE)
            found[str(key)] = _by_target(masks, protocol) if protocol.per_target else _whole(masks)
        except Flaw as flaw:
            problems.add_flaw(str(key), flaw)
    return found


def _whole(masks: object) -> AnnotatedSequence:
    if not (frames := by_frame(masks)):
        raise Flaw("no_scored_frames", "it has no masks")
    return AnnotatedSequence(tuple(frames), ArrayMasks({"": frames}, TRUTH_LIMITS))


def _by_target(masks: object, protocol: Benchmark) -> AnnotatedSequence:
    if not (isinstance(masks, Mapping) and masks):
        raise Flaw("no_objects", "it has no masks by target", "Give each sequence as {target: masks}.")
    by_target, targets = {str(name): by_frame(of_target) for name, of_target in masks.items()}, []
    for name, frames in by_target.items():
        if not re.fullmatch(TARGET_NAME, name):
            text = f"the target {shown(name)} must be named with at most 40 letters, digits and hyphens"
            raise Flaw("bad_target_name", text)
        if not (scored := protocol.scored_frames(tuple(frames))):
            raise Flaw("no_scored_frames", f"the target {name} has {plural(len(frames), 'mask')}")
        targets.append(Target(name, scored))
    every_frame = tuple(sorted({frame for frames in by_target.values() for frame in frames}))
    return AnnotatedSequence(every_frame, ArrayMasks(by_target, TRUTH_LIMITS), tuple(targets))

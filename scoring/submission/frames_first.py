"""Reads {frame: {object: mask}}, which is how SAM 2 gives a video's masks."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from maskboard.scoring.contract.base import Benchmark
from maskboard.scoring.contract.targets import SequenceFacts
from maskboard.scoring.masks.arrays import binary_frame, by_frame
from maskboard.scoring.masks.bits import Geometry
from maskboard.scoring.masks.ids import require_size
from maskboard.scoring.problems.limits import DEFAULT_LIMITS
from maskboard.scoring.problems.messages import Flaw, shown
from maskboard.scoring.submission.inner_folders import object_ids, target_key
from maskboard.scoring.submission.object_folders import paint


def in_usual_form(masks: Any, sequence: SequenceFacts, protocol: Benchmark) -> object:
    """The masks as {frame: ids}, or as {target: {frame: mask}}. Other forms stay as they are. Raises Flaw."""
    if not (isinstance(masks, Mapping) and masks and all(isinstance(v, Mapping) for v in masks.values())):
        return masks
    outer, inner = _keys(masks), {key for of_one in masks.values() for key in _keys(of_one)}
    if not protocol.per_target:
        by_object = {str(f) for f in sequence.scored_frames} <= inner and len(outer) < len(inner)
        return _joined(_transposed(masks) if by_object else masks, sequence, protocol)
    targets = {target_key(target.name) for target in sequence.targets}
    if targets <= outer and not inner <= targets:
        return masks
    if inner <= targets and not outer <= targets:
        return {k: {f: binary_frame(mask) for f, mask in of.items()} for k, of in _transposed(masks).items()}
    return masks


def _keys(masks: Mapping[Any, Any]) -> set[str]:
    return {target_key(str(key)) for key in masks}


def _transposed(masks: Mapping[Any, Mapping[Any, Any]]) -> dict[Any, dict[Any, Any]]:
    transposed: dict[Any, dict[Any, Any]] = {}
    for outer, of_one in masks.items():
        for inner, mask in of_one.items():
            transposed.setdefault(inner, {})[outer] = mask
    return transposed


def _joined(masks: Mapping[Any, Any], sequence: SequenceFacts, protocol: Benchmark) -> dict[int, object]:
    numbers = {key: target_key(str(key)) for of_frame in masks.values() for key in of_frame}
    if wrong := [key for key, number in numbers.items() if not number.isdecimal()]:
        text = f"the key {shown(repr(wrong[0]))} is no object's id"
        raise Flaw("not_an_array", text, "Give {frame: {object: mask}}, with objects numbered from 1.")
    ids = object_ids(set(map(int, numbers.values())), protocol, sequence) if numbers else {}
    frames: dict[int, Any] = by_frame(masks)
    joined: dict[int, object] = {}
    for frame, of_frame in frames.items():
        joined[frame] = canvas = np.zeros((sequence.height, sequence.width), np.uint8)
        for key, given in of_frame.items():
            mask, object_id = binary_frame(given), ids.get(int(numbers[key]))
            require_size(Geometry(*mask.shape[::-1]), sequence.geometry, DEFAULT_LIMITS)
            merge = protocol.sent_pixels.binary
            if object_id and (flaw := paint(canvas, mask.view(np.uint8), object_id, merge=merge)):
                raise Flaw(flaw.code, f"in frame {frame:05d}, {flaw.description}")
    return joined

"""Masks that a program holds in memory: arrays, tensors, or anything else that NumPy can read."""

import operator
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from maskboard.scoring.archives.frame_names import FRAME_NAME
from maskboard.scoring.masks.bits import Geometry, Ids, span
from maskboard.scoring.masks.frames import Frames
from maskboard.scoring.masks.ids import Encoding, PixelRule, require_size
from maskboard.scoring.masks.stores import MaskStore, Outcomes
from maskboard.scoring.problems.limits import Limits
from maskboard.scoring.problems.messages import Flaw, shown

MasksBySequence = Mapping[str, Any]  # docs/how-to/validate.md lists a sequence's forms

_FORMS = "Give an array of (frames, height, width), a list of 2-D arrays, or {frame: array}."
_AXES_FIX = (
    "A frame is one 2-D array of ids. Drop an axis of length 1, and take the argmax over an axis of objects."
)
_FLOAT_FIX = (
    "Give ids, not probabilities or logits: take the argmax, or apply a threshold. If these are ids "
    "already, cast them to an integer type."
)


class ArrayMasks(MaskStore):
    """A caller's arrays, by target and by frame. They are checked as they are read, and never changed."""

    def __init__(self, masks: Mapping[str, Mapping[int, object]], limits: Limits) -> None:
        self._masks, self._limits = masks, limits

    def read(
        self, target: str, frames: Sequence[int], geometry: Geometry, rule: PixelRule
    ) -> tuple[Frames, Outcomes]:
        batch = Frames.blank(len(frames), geometry)
        given, outcomes = self._masks.get(target, {}), Outcomes()
        for frame, ids in zip(frames, batch.ids, strict=True):
            if frame not in given:
                outcomes.append(None)
                continue
            try:
                mask = _one_frame(given[frame])
                require_size(Geometry(*mask.shape[::-1]), geometry, self._limits)
                _copy_ids(mask, ids, rule.binary)
            except Flaw as flaw:
                # It is made anew, because its traceback would keep the masks in memory.
                outcomes.append(Flaw(flaw.code, flaw.description, flaw.fix))
            else:
                outcomes.append(Encoding.ARRAY)
        return batch, outcomes

    def end_sizes(self) -> list[Geometry]:
        masks = [mask for by_frame in self._masks.values() for mask in by_frame.values()]
        return [Geometry(*_one_frame(mask).shape[::-1]) for mask in (masks[0], masks[-1])]

    def checksums(self) -> list[int]:
        raise TypeError("Masks in memory have no files")

    def files_to_keep(self) -> Iterator[tuple[str, bytes]]:
        raise TypeError("Masks in memory have no files")


def by_frame(masks: object, frames: Sequence[int] | None = None) -> dict[int, object]:
    """Key masks by frame. Unnumbered ones stand for `frames`, or else count from 0. Raises Flaw."""
    if isinstance(masks, Mapping):
        numbered = {_frame_number(key): mask for key, mask in masks.items()}
        if len(numbered) < len(masks):
            raise Flaw("duplicate_frames", "two keys name one frame", "Keep one mask for each frame.")
    else:
        in_order, found = _in_order(masks)
        if frames is not None and len(in_order) != len(frames):
            raise _wrong_count(len(in_order), found, frames)
        numbered = dict(zip(frames or range(len(in_order)), in_order, strict=True))
    return {frame: numbered[frame] for frame in sorted(numbered) if numbered[frame] is not None}


def _in_order(masks: object) -> tuple[Sequence[object], str]:
    """The frames, and words for what held them."""
    if isinstance(masks, list | tuple):
        return masks, f"a list of {len(masks):,}"
    array = _as_array(masks)
    if array.ndim != 3:
        text = f"found the shape {array.shape}, expected (frames, height, width)"
        raise Flaw("wrong_size", text, _AXES_FIX if array.ndim > 3 else _FORMS)
    return list(array), f"the shape {array.shape}"


def _wrong_count(count: int, found: str, frames: Sequence[int]) -> Flaw:
    """Which frames were meant is not guessed, since masks that are off by one still score well."""
    return Flaw(
        "missing_frames" if count < len(frames) else "too_many_masks",
        f"found {found}, but the truth has {len(frames):,} frames, from {frames[0]:05d} to {frames[-1]:05d}",
        "Give a mask for each annotated frame, the first and last included, with the frames as the first "
        "axis. To give any other set of frames, number them: {frame: array}.",
    )


def _frame_number(key: Any) -> int:
    if isinstance(key, str) and (match := FRAME_NAME.fullmatch(key)):
        return int(match[1])
    with suppress(TypeError):
        return operator.index(key)
    fix = 'Name each frame by its number, as in 5 or "00005".'
    raise Flaw("ambiguous_frame_names", f"the key {shown(repr(key))} is no frame's number", fix)


def _as_array(value: object) -> NDArray[Any]:
    try:
        array = np.asarray(value)
    except (TypeError, ValueError, RuntimeError) as error:  # PyTorch raises the first and the last.
        text = f"NumPy cannot read the {type(value).__name__}: {shown(str(error), 200).rstrip('.')}"
        raise Flaw("not_an_array", text, f"{_FORMS} A tensor must be on the CPU.") from None
    if array.ndim == 0:
        raise Flaw("not_an_array", f"found a value of type {type(value).__name__}", _FORMS)
    return array


def _one_frame(value: object) -> NDArray[Any]:
    mask = _as_array(value)
    if mask.ndim != 2 or not mask.size:
        raise Flaw("wrong_size", f"found the shape {mask.shape}, expected (height, width)", _AXES_FIX)
    if mask.dtype.kind not in "biu":
        raise Flaw("not_integer", f"found {mask.dtype} values, expected integers or booleans", _FLOAT_FIX)
    return mask


def binary_frame(value: object) -> NDArray[np.bool_]:
    """One object's mask, shaped (height, width) or (1, height, width). Raises Flaw."""
    mask = _as_array(value)
    return _one_frame(mask[0] if mask.ndim == 3 and len(mask) == 1 else mask).astype(np.bool_, copy=False)


def _copy_ids(mask: NDArray[Any], blank: Ids, binary: bool) -> None:
    if mask.dtype in (np.uint8, np.bool_):
        blank[:] = mask
        return
    # One pass finds both the rows that are in use and any value that a byte cannot hold.
    rows = np.bitwise_or.reduce(mask, axis=1)
    used, all_bits = slice(*span(rows)), int(np.bitwise_or.reduce(rows))
    if all_bits < 0:
        fix = "Use 0 for background and for ignored pixels, and number the objects from 1."
        raise Flaw("negative_id", f"found the value {mask.min()}, which is no id", fix)
    if all_bits <= 255:
        blank[used] = mask[used]
    elif binary:
        blank[used] = np.minimum(mask[used], 255)
    else:
        raise Flaw("id_too_high", f"found the value {mask.max()}, which is no id")

"""Masks on the wire: one of COCO's compressed run-length strings for each object in each frame."""

from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from maskboard.scoring.interactive.stacks import LazyMasks
from maskboard.scoring.masks.run_lengths import Numbers, runs_from_text, runs_to_text
from maskboard.scoring.problems.findings import Finding, InvalidSubmission

MAX_OBJECT_ID = 254


def encode_masks(masks: NDArray[Any], objects: int) -> dict[str, Any]:
    """The `pred_masks` of a request, from object ids shaped (frames, height, width)."""
    if masks.ndim != 3 or not masks.size:
        raise ValueError(f"Masks must be shaped (frames, height, width), not {masks.shape}.")
    frames = []
    for mask in masks:
        pixels = mask.ravel(order="F")
        starts = np.append(0, np.flatnonzero(pixels[1:] != pixels[:-1]) + 1)
        ids = pixels[starts]
        if (unknown := np.setdiff1d(ids, np.arange(objects + 1))).size:
            raise ValueError(f"Masks must hold ids from 0 to {objects}, but one holds {unknown[0]}.")
        entries = []
        for id_ in range(1, objects + 1):
            edges = starts[np.diff(ids == id_, prepend=False)]
            entries.append(
                {"object_id": id_, "counts": runs_to_text(np.diff(edges, prepend=0, append=mask.size))}
            )
        frames.append(entries)
    return {"size": list(masks.shape), "frames": frames}


def open_masks(pred_masks: object, expected_shape: tuple[int, ...], objects: int) -> LazyMasks:
    """Object ids from untrusted JSON. Memory is sized by `expected_shape`, never by what was sent.

    An object that a frame does not list is empty there. Raises InvalidSubmission, as does reading a
    frame that is malformed.
    """
    if not isinstance(pred_masks, dict) or not isinstance(frames := pred_masks.get("frames"), list):
        _refuse("bad_masks", 'pred_masks must be an object with "size" and a list of "frames".')
    size = pred_masks.get("size")
    if not isinstance(size, list) or len(size) != 3 or not all(_is_count(n) for n in size):
        _refuse("bad_masks", 'The "size" of pred_masks must be three whole numbers: frames, height, width.')
    if tuple(size) != tuple(expected_shape):
        _refuse("wrong_size", f"The masks' frames, height and width are {size}, not {list(expected_shape)}.")
    if len(frames) != size[0]:
        _refuse("wrong_size", f"pred_masks holds {len(frames)} frames, but its size says {size[0]}.")

    def paint(index: int, mask: NDArray[np.uint8]) -> None:
        _paint(mask, _frame_runs(frames[index], mask.size, objects, f"Frame {index}"))

    return LazyMasks(expected_shape, paint)


def _refuse(code: str, message: str) -> NoReturn:
    raise InvalidSubmission([Finding(code, message)])


def _is_count(value: object) -> bool:
    return type(value) is int and 0 <= value < 2**31


def _frame_runs(entries: object, pixels: int, objects: int, where: str) -> Numbers:
    """Rows of start, end and object id, in order, for every run of an object."""
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        _refuse("bad_masks", f'{where} must be a list of objects with "object_id" and "counts".')
    by_object, seen = [np.empty((0, 3), dtype=np.int64)], set()
    for entry in entries:
        id_ = entry.get("object_id")
        if not _is_count(id_) or not 1 <= id_ <= MAX_OBJECT_ID:
            _refuse("bad_masks", f"{where}: object_id must be from 1 to {objects}. Leave the background out.")
        if id_ in seen:
            _refuse("bad_masks", f"{where} lists object {id_} twice.")
        seen.add(id_)
        edges = np.cumsum(_from_text(entry.get("counts"), pixels, f"{where}, object {id_}"))
        spans = edges[: len(edges) // 2 * 2].reshape(-1, 2)
        spans = spans[spans[:, 0] < spans[:, 1]]
        # The official client counts objects from a table of its own, and may send empty ones beyond ours.
        if len(spans) and id_ > objects:
            _refuse("too_many_objects", f"{where} has object {id_}, but the sequence's ids end at {objects}.")
        by_object.append(np.column_stack([spans, np.full(len(spans), id_)]))
    runs = np.concatenate(by_object)
    runs = runs[np.argsort(runs[:, 0], kind="stable")]
    if (clashes := np.flatnonzero(runs[1:, 0] < runs[:-1, 1])).size:
        first, second = sorted(runs[clashes[0] : clashes[0] + 2, 2])
        _refuse("bad_masks", f"{where}: objects {first} and {second} overlap. Give each pixel to one object.")
    return runs


def _paint(mask: NDArray[np.uint8], runs: Numbers) -> None:
    if not len(runs):
        return
    height = mask.shape[0]
    left, right = runs[0, 0] // height, -(-runs[-1, 1] // height)  # Only these columns are transposed.
    lengths = np.diff(runs[:, :2].ravel(), prepend=left * height, append=right * height)
    ids = np.zeros(len(lengths), dtype=np.uint8)
    ids[1::2] = runs[:, 2]
    mask[:, left:right] = np.repeat(ids, lengths).reshape(-1, height).T


def _from_text(counts: object, pixels: int, where: str) -> Numbers:
    try:
        return runs_from_text(counts, pixels)
    except ValueError as fault:
        _refuse("bad_masks", f"{where}: {fault}.")

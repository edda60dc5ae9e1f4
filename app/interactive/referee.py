"""The arithmetic of a session, which needs no database.

The robot takes SciPy and scikit-image, so it is imported on first use: most servers never need it.
"""

import threading
from functools import lru_cache
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING

from cachetools import LRUCache, cached

from maskboard.app.interactive.interactions import PendingTurn, TurnResult
from maskboard.app.kit.backend import Backend
from maskboard.app.kit.cache import local_copy
from maskboard.app.kit.errors import InvalidInput
from maskboard.app.kit.files import StoredFile
from maskboard.scoring.interactive.scribbles import Scribble, make_scribble
from maskboard.scoring.interactive.summary import Sample
from maskboard.scoring.problems.findings import InvalidSubmission
from maskboard.scoring.protocols import SESSION_PROTOCOL
from maskboard.scoring.truth.opening import open_truth

if TYPE_CHECKING:
    from maskboard.scoring.interactive.samples import CompressedMasks

CACHED_TRUTH_BYTES = 64 * 2**20  # a frame takes a few kB


def starting_scribble(backend: Backend, truth_file: StoredFile, sample: Sample) -> Scribble:
    return _starting_scribbles(local_copy(backend, truth_file), sample[0])[sample[1]]


def judge(backend: Backend, task: PendingTurn) -> TurnResult:
    from maskboard.scoring.interactive.interaction import interact

    sent = task.move.sent
    truth = _masks(local_copy(backend, task.truth_file), sent.sequence).open()
    # Clients always expect a scribble, so send an empty one, which reveals nothing.
    if not task.in_time:
        return TurnResult(dict(make_scribble(sent.sequence, len(truth), {})))
    try:
        done = interact(
            sent.sequence,
            truth,
            task.objects,
            sent.pred_masks,
            used_frames=task.used_frames,
            candidates=sent.next_scribble_frame_candidates,
        )
    except InvalidSubmission as error:
        raise InvalidInput(str(error), code=error.problems[0].code) from None
    return TurnResult(
        dict(done.scribble),
        done.frame,
        means={"j": done.j.mean(axis=1).tolist(), "f": done.f.mean(axis=1).tolist()},
        by_frame={"j": done.j.tolist(), "f": done.f.tolist()},
    )


# A stored file never changes, so its path is a sound key.
@cached(LRUCache(CACHED_TRUTH_BYTES, getsizeof=attrgetter("nbytes")), lock=threading.Lock())
def _masks(path: Path, sequence: str) -> "CompressedMasks":
    from maskboard.scoring.interactive.samples import CompressedMasks

    with open_truth(path, SESSION_PROTOCOL) as truth:
        return CompressedMasks(truth, sequence)


@lru_cache(maxsize=128)
def _starting_scribbles(path: Path, sequence: str) -> dict[int, Scribble]:
    from maskboard.scoring.interactive.samples import read_starting_scribbles

    with open_truth(path, SESSION_PROTOCOL) as truth:
        return read_starting_scribbles(truth, sequence)[0]

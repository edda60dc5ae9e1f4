"""Pictures of a submission's frames. Drawing holds no database connection, and one thread at most."""

import threading
import weakref
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import anyio
from cachetools import LRUCache

from maskboard.app.challenges.outlines import outline_of
from maskboard.app.kit.backend import Backend, Db
from maskboard.app.kit.cache import DamagedFile, local_copy
from maskboard.app.kit.errors import Conflict, NotFound
from maskboard.app.kit.files import StoredFile
from maskboard.app.kit.logs import log
from maskboard.app.results.analysis.service import get_sequence, require_pictures, require_scores
from maskboard.app.submissions.models import Submission
from maskboard.app.teams.viewers import Viewer
from maskboard.scoring.analysis.overlay import Picture, draw_frame
from maskboard.scoring.analysis.track_overlay import draw_tracks
from maskboard.scoring.contract.base import Benchmark
from maskboard.scoring.problems.findings import ScoringError
from maskboard.scoring.reporting.breakdown import proposals_of
from maskboard.scoring.submission.json_results import read_predictions
from maskboard.scoring.submission.reading import SentMasks, open_runs
from maskboard.scoring.truth.json_truth import JsonTruth
from maskboard.scoring.truth.reading import Truth
from maskboard.scoring.truth.stored import open_stored_truth

LONGEST_SIDE = 1280
KEPT_OPEN = 4  # opening a truth and a zip costs many times what a frame does
KEPT_VIDEOS = 2  # finding a video's tracks reads the whole upload
FETCHED_AT_ONCE = 2


@dataclass(frozen=True)
class PictureRequest:
    """All that drawing needs from the database."""

    upload: StoredFile
    truth: StoredFile
    truth_digest: str
    protocol: Benchmark
    sequence: str
    frame: int
    object_id: int | None
    proposals: dict[int, int]


def picture_request(
    db: Db, submission: Submission, viewer: Viewer, name: str, frame: int, object_id: int | None
) -> PictureRequest:
    evaluation, seen, _ = require_scores(submission, viewer)
    require_pictures(submission.phase, seen)
    sequence = get_sequence(db, evaluation, name, object_id)
    if frame not in sequence.facts.scored_frames:
        raise NotFound("That frame is not one of the sequence's scored frames.")
    # Only the phase's own truth was declared public. It may have gained video frames since the scoring.
    truth = submission.phase.truth
    if truth is None or truth.digest != evaluation.truth.digest or submission.file is None:
        raise Conflict("It was scored against a truth that the phase no longer has.", code="different_truths")
    protocol = outline_of(db, truth.id).protocol
    proposals = proposals_of(protocol, sequence.rows, name)
    return PictureRequest(
        submission.file, truth.file, truth.digest, protocol, name, frame, object_id, proposals
    )


@dataclass(frozen=True)
class _OpenFiles:
    truth: Truth
    masks: SentMasks  # of the first run
    files: ExitStack


class _OpenFilesCache(LRUCache[tuple[Path, Path], _OpenFiles]):
    """Closes the files that it evicts."""

    def popitem(self) -> tuple[tuple[Path, Path], _OpenFiles]:
        paths, opened = super().popitem()
        opened.files.close()
        return paths, opened


class _FrameDrawer:
    def __init__(self) -> None:
        self.fetching = anyio.CapacityLimiter(FETCHED_AT_ONCE)
        self.drawing = anyio.CapacityLimiter(1)
        self._lock = threading.Lock()  # a cancelled request gives up its turn while its thread still runs
        self._opened = _OpenFilesCache(KEPT_OPEN)
        self._videos = LRUCache[tuple[Path, Path, str], tuple[JsonTruth, list[Any]]](KEPT_VIDEOS)

    def draw(self, backend: Backend, wanted: PictureRequest, paths: tuple[Path, Path]) -> Picture:
        with self._lock:
            if not wanted.protocol.has_pictures:
                return self._draw_tracks(backend, wanted, paths)
            if paths not in self._opened:
                with ExitStack() as files:
                    truth = files.enter_context(
                        open_stored_truth(paths[0], wanted.protocol, wanted.truth_digest)
                    )
                    first_run, *_ = files.enter_context(
                        open_runs(paths[1], truth.manifest, backend.settings.limits, known_valid=True)
                    )
                    self._opened[paths] = _OpenFiles(truth, first_run, files.pop_all())
            opened = self._opened[paths]
            return draw_frame(
                opened.truth,
                opened.masks,
                wanted.sequence,
                wanted.frame,
                proposals=wanted.proposals,
                only=wanted.object_id,
                longest_side=LONGEST_SIDE,
            )

    def _draw_tracks(self, backend: Backend, wanted: PictureRequest, paths: tuple[Path, Path]) -> Picture:
        key = (*paths, wanted.sequence)
        if key not in self._videos:
            truth = cast(JsonTruth, open_stored_truth(paths[0], wanted.protocol, wanted.truth_digest))
            sent = read_predictions(paths[1], truth.protocol, truth.public_facts, backend.settings.limits)
            self._videos[key] = truth, [one for name, one in sent if name == wanted.sequence]
        return draw_tracks(*self._videos[key], wanted.sequence, wanted.frame, LONGEST_SIDE)

    def close(self) -> None:
        while self._opened:
            self._opened.popitem()


_drawers: weakref.WeakKeyDictionary[Backend, _FrameDrawer] = weakref.WeakKeyDictionary()


async def draw(backend: Backend, wanted: PictureRequest) -> Picture:
    """Draw one frame. Requests wait in the event loop, so that waiting takes no thread from pages."""
    if backend not in _drawers:
        _drawers[backend] = _FrameDrawer()
        weakref.finalize(backend, _drawers[backend].close)
    drawer = _drawers[backend]

    def fetch() -> tuple[Path, Path]:
        return local_copy(backend, wanted.truth), local_copy(backend, wanted.upload)

    try:
        paths = await anyio.to_thread.run_sync(fetch, limiter=drawer.fetching)
        return await anyio.to_thread.run_sync(drawer.draw, backend, wanted, paths, limiter=drawer.drawing)
    except (ScoringError, DamagedFile) as error:
        log.warning("drawing_failed", error=str(error))
        message = "The stored files are damaged, or past the server's present limits, and cannot be drawn."
        raise Conflict(message, code="unreadable_files") from None

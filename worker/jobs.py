"""What runs inside the sandbox: files in, results out, and no database."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from maskboard.app.kit.logs import log
from maskboard.scoring.evaluation.evaluate import evaluate
from maskboard.scoring.evaluation.results import Result
from maskboard.scoring.problems.limits import Limits
from maskboard.scoring.submission.check import check
from maskboard.scoring.truth.manifest import Manifest
from maskboard.scoring.truth.prepared import StalePrepared, prepare_truth
from maskboard.scoring.truth.reading import Truth
from maskboard.scoring.truth.stored import open_stored_truth


@dataclass(frozen=True)
class Job:
    results: Path
    truth: Path
    truth_digest: str
    prepared: Path
    manifest: Manifest
    limits: Limits
    threads: int | None

    def score(self, progress: Callable[[int, int], None]) -> Result:
        """Score the upload. Where targets are secret, all of it is checked before the truth is opened.

        An invalid upload is free, and the time spent measuring up to its flaw would tell of the targets.
        A JSON file needs no such pass, since it is always read to its end first.
        """
        protocol = self.manifest.protocol
        if not (protocol.keeps_targets_secret and protocol.has_pictures):
            return self._measure(progress)
        check(
            self.results,
            self.manifest,
            limits=self.limits,
            threads=self.threads,
            progress=lambda done, total: progress(done, 2 * total),
        )
        return self._measure(lambda done, total: progress(total + done, 2 * total))

    def _measure(self, progress: Callable[[int, int], None]) -> Result:
        with self._open_truth() as truth:
            run = partial(
                evaluate, self.results, truth, limits=self.limits, threads=self.threads, progress=progress
            )
            try:
                return run(prepared=self.prepared)
            except StalePrepared as reason:
                log.info("preparing the truth", reason=str(reason))
            try:
                prepare_truth(truth, self.prepared)
                return run(prepared=self.prepared)
            except (StalePrepared, OSError) as error:  # It is only a cache, and the disk may be full.
                log.warning("scoring without a prepared truth", error=str(error))
            return run()

    def stability(
        self, sequences: Collection[str] | None, progress: Callable[[int, int], None]
    ) -> tuple[dict[str, float], dict[str, dict[int, float]]]:
        """Measure stability. Returns it by sequence, and by frame."""
        from maskboard.scoring.evaluation import stability  # loads scikit-image, which few tracks need

        by_frame = stability.stability_by_frame(
            self.results,
            self.manifest,
            sequences=sequences,
            limits=self.limits,
            threads=self.threads,
            progress=progress,
        )
        return stability.sequence_means(by_frame), by_frame

    def _open_truth(self) -> Truth:
        """Open the truth and check its names, which a zip's checksums miss. A lost one changes scores."""
        truth = open_stored_truth(self.truth, self.manifest.protocol, self.truth_digest)
        if truth.manifest != self.manifest:
            truth.close()
            raise ValueError("The stored truth no longer has the frames that it was imported with.")
        return truth

"""What a run needs, on this machine's disk. Trouble with it is never the team's fault."""

from pathlib import Path

from maskboard.app.challenges.truths import prepared_path
from maskboard.app.kit import cache
from maskboard.app.kit.backend import Backend
from maskboard.app.submissions.models import Evaluation, Purpose
from maskboard.app.submissions.queue.claims import Lease
from maskboard.scoring.truth.manifest import Manifest
from maskboard.worker.jobs import Job


class StorageAway(Exception):
    """The store is out of reach. That will pass, so it costs the submission none of its tries."""


class Inputs:
    def __init__(self, backend: Backend, lease: Lease) -> None:
        self._backend = backend
        with backend.session() as db:
            evaluation = db.get_one(Evaluation, lease.evaluation_id)
            submission, truth = evaluation.submission, evaluation.truth
            assert submission.file is not None, "interactive sessions are never queued"
            self.purpose, self.tries = evaluation.purpose, evaluation.tries
            attributes = submission.phase.attributes if self.purpose == Purpose.STABILITY else None
            self.stability_sequences = (attributes or {}).get("stability_sequences") or None  # None: all
            self._upload, self._truth = submission.file, truth.file
            self._digest = truth.digest
            self._manifest = Manifest.from_json(truth.manifest)
            self._prepared = prepared_path(backend.settings, truth)

    def fetch(self, in_use: list[Path]) -> Job:
        """Copy the run's files to this machine, adding each to `in_use` as it arrives."""
        backend, settings = self._backend, self._backend.settings
        in_use.append(self._prepared)
        cache.mark_in_use(backend, in_use)
        try:
            in_use.append(truth := cache.local_copy(backend, self._truth))
            in_use.append(results := cache.local_copy(backend, self._upload))
            cache.verify(backend, self._upload, results)  # damage here must not read as the team's bad zip
        except OSError as error:
            if self._will_pass(error):
                raise StorageAway(error) from error
            raise
        return Job(
            results,
            truth,
            self._digest,
            self._prepared,
            self._manifest,
            settings.limits,
            settings.scoring_threads,
        )

    def verify_truth(self, job: Job) -> None:
        cache.verify(self._backend, self._truth, job.truth)

    def _will_pass(self, error: OSError) -> bool:
        """Whether the whole store is away. Waiting does not mend one lost or unreadable file."""
        store = self._backend.store
        if store.local_path(self._upload.key) is None and not isinstance(error, FileNotFoundError):
            return True
        try:
            store.ping()
        except OSError:
            return True
        return False

"""Scores a sequence at a time, as a validation loop makes them."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from os import PathLike
from typing import Any

from maskboard.local import (
    Masks,
    checked_protocol,
    path_or_arrays,
    path_or_values,
    score_opened,
    stability_sequences,
    with_stability,
)
from maskboard.scoring.compat import Self
from maskboard.scoring.contract.base import Benchmark
from maskboard.scoring.contract.batches import Progress
from maskboard.scoring.contract.options import merged_options
from maskboard.scoring.evaluation.evaluate import Measured, measure_runs, result_of, result_of_videos, rows_in
from maskboard.scoring.evaluation.json_scoring import MeasuredVideo, measure_videos
from maskboard.scoring.evaluation.measuring import mask_digest
from maskboard.scoring.evaluation.results import ObjectResult, Result
from maskboard.scoring.problems.findings import InvalidSubmission
from maskboard.scoring.problems.limits import DEFAULT_LIMITS, Limits
from maskboard.scoring.problems.messages import MAX_NAMES, listed, near_name, problem, shown
from maskboard.scoring.submission.array_layout import ignored_notes, lay_out_arrays
from maskboard.scoring.submission.check import Survey
from maskboard.scoring.submission.reading import array_runs
from maskboard.scoring.truth.held import HeldTruth
from maskboard.scoring.truth.json_truth import JsonTruth
from maskboard.scoring.truth.opening import open_truth


@dataclass(frozen=True)
class _AddedSequence:
    measured: Measured
    ignored: dict[str, list[str]]  # by run, the masks that were given but not asked for
    stability: dict[str, float]
    mask_digest: str


class Scorer:
    """Scores many runs, or a sequence at a time, against a truth that it prepares once.

    The arguments are those of `maskboard.score`. A scorer has no file open, keeps no masks that it is
    given, and can be pickled. Raises UnusableTruth, or ValueError for wrong arguments.
    """

    def __init__(
        self,
        truth: Masks,
        *,
        protocol: Benchmark | str,
        subset: str | None = None,
        resolution: str = "480p",
        options: Mapping[str, object] | None = None,
        scored_frames: str | None = None,
        objects: str | None = None,
        sequences: Iterable[str] | None = None,
        stability: bool = False,
        attributes: str | PathLike[str] | None = None,
        limits: Limits = DEFAULT_LIMITS,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> None:
        options = merged_options(options, scored_frames=scored_frames, objects=objects)
        chosen = checked_protocol(protocol, options, stability, threads)
        source = path_or_arrays(truth)
        with open_truth(source, chosen, subset=subset, resolution=resolution, sequences=sequences) as opened:
            self._stable = stability_sequences(opened, attributes) if stability else None
            self._truth = opened if isinstance(opened, JsonTruth) else HeldTruth.of(opened, threads, progress)
        self._limits, self._threads = limits, threads
        self._added: dict[str, Any] = {}  # each an _AddedSequence, or a MeasuredVideo

    @property
    def sequences(self) -> tuple[str, ...]:
        """The sequences that a whole result needs, in the truth's order."""
        return tuple(self._truth.sequences)

    @property
    def missing(self) -> tuple[str, ...]:
        """The sequences that are still to be added."""
        return tuple(name for name in self._truth.sequences if name not in self._added)

    def frames(self, sequence: str) -> tuple[int, ...]:
        """The numbers of the annotated frames. Masks in an array or a list stand for these."""
        return self._truth.sequences[sequence].frames

    def add(self, sequence: str, masks: Any) -> tuple[ObjectResult, ...]:
        """Score one sequence, and give its rows.

        `masks` is an array of (frames, height, width), a list of 2-D arrays, or {frame: array}. Where each
        target has binary masks it is {target: masks}, and where a protocol takes several runs {run: masks}.
        SAM 2's {frame: {object: mask}} works too.
        For a JSON protocol, it is what the file would hold for this sequence. No rows come back.

        Raises InvalidSubmission, or ValueError if the sequence was added before with other masks.
        Either leaves the scorer as it was.
        """
        name = str(sequence)
        if name not in self._truth.sequences:
            text = f"{shown(name)} is not among the sequences to score{near_name(name, self.sequences)}."
            raise InvalidSubmission(
                [problem("unknown_sequence", text, f"They are {listed(self.sequences)}.")]
            )
        truth, results = self._truth.part([name]), {name: masks}
        if isinstance(truth, JsonTruth):
            self._keep(measure_videos(masks, truth, self._limits, alone=True))
            return ()
        layouts = lay_out_arrays(results, truth.manifest)
        runs = array_runs(layouts, truth.manifest, self._limits)
        measured = measure_runs(runs, truth, threads=self._threads, warn_about_truth=True)
        stability = {}
        if self._stable and name in self._stable:
            from maskboard.scoring.evaluation.stability import temporal_stability  # slow to import

            stability = temporal_stability(
                results, truth.manifest, limits=self._limits, threads=self._threads
            )
        ignored = {run: layout.ignored for run, layout in layouts.items()}
        digest = mask_digest({run: survey.outcomes for run, survey in measured.items()})
        self._keep({name: _AddedSequence(measured, ignored, stability, digest)})
        return rows_in(truth, measured)

    def _keep(self, added: Mapping[str, _AddedSequence | MeasuredVideo]) -> None:
        _require_same_masks(self._added, added)
        self._added.update(added)

    def merge(self, *others: "Scorer") -> Self:
        """Take in what other scorers of the same truth have added, and give this one back.

        They may have been made with other `sequences`. A sequence that several have added with the same
        masks counts once. Raises ValueError, and then merges nothing.
        """
        truth, added = self._truth, self._added
        for other in others:
            if other._stable != self._stable:
                raise ValueError("These scorers differ in `stability` or `attributes`, and cannot be merged.")
            truth = truth.joined(other._truth)
            _require_same_masks(added, other._added)
            added = other._added | added
        self._truth, self._added = truth, added
        return self

    def result(self, *, partial: bool = False) -> Result:
        """Combine the added sequences. If any is missing, it raises InvalidSubmission unless `partial`."""
        if self.missing and not (partial and self._added):
            text = f"These sequences were not added: {listed(self.missing, MAX_NAMES)}."
            fix = "Add them, or merge the scorers that have them. `result(partial=True)` scores the others."
            raise InvalidSubmission([problem("missing_sequences", text, fix)])
        truth = self._truth.part(self._added)
        if isinstance(truth, JsonTruth):
            return result_of_videos(truth, self._added, warn_about_truth=True)
        added = [self._added[name] for name in truth.sequences]
        measured = {run: _whole_run(added, run) for run in added[0].measured}
        result = result_of(truth, measured, warn_about_truth=True)
        if self._stable is None:
            return result
        return with_stability(
            result, {name: t for one in added for name, t in one.stability.items()}, self._stable
        )

    def reset(self) -> None:
        """Forget what was added. The truth stays prepared."""
        self._added = {}

    def score(self, results: Masks | list[Any], *, progress: Progress | None = None) -> Result:
        """Score a whole run, as `maskboard.score` does. What was added plays no part, and stays."""
        source = path_or_values(results)
        return score_opened(source, self._truth, self._stable, self._limits, self._threads, progress)


def _require_same_masks(ours: Mapping[str, Any], theirs: Mapping[str, Any]) -> None:
    """Refuse two versions of a sequence, since the order of adding would then change the score."""
    shared = sorted(ours.keys() & theirs.keys())
    if differing := [name for name in shared if ours[name].mask_digest != theirs[name].mask_digest]:
        raise ValueError(
            f"Added twice, with different masks: {listed(differing)}. Call reset() before the next run, and "
            "give each sequence to one process."
        )


def _whole_run(added: Collection[_AddedSequence], run: str) -> Survey[Any]:
    surveys = [one.measured[run] for one in added]
    return Survey(
        outcomes={folder: batches for survey in surveys for folder, batches in survey.outcomes.items()},
        readings={folder: reading for survey in surveys for folder, reading in survey.readings.items()},
        layout_notes=ignored_notes([name for one in added for name in one.ignored[run]]),
        shifts={folder: shift for survey in surveys for folder, shift in survey.shifts.items()},
    )

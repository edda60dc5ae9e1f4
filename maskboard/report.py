"""A result's analysis as one HTML file that needs no server and no network."""

import hashlib
from base64 import b64encode
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from maskboard.scoring.analysis.attributes import Attributes
from maskboard.scoring.analysis.bootstrap import interval_of
from maskboard.scoring.analysis.overlay import draw_frame
from maskboard.scoring.archives.packing import replacing
from maskboard.scoring.contract.base import Benchmark
from maskboard.scoring.contract.batches import default_threads
from maskboard.scoring.contract.scale import Scale
from maskboard.scoring.evaluation.results import Result
from maskboard.scoring.problems.limits import DEFAULT_LIMITS, Limits
from maskboard.scoring.protocols import protocol_of
from maskboard.scoring.reporting.breakdown import (
    attribute_rows,
    break_down,
    follow_sequence,
    proposals_of,
    worst_place,
)
from maskboard.scoring.reporting.charts import Chart, over_time_chart, sequence_charts
from maskboard.scoring.reporting.explanation import explained
from maskboard.scoring.reporting.schemas import AnalysisOut, FrameOut, IntervalOut, SequenceDetailOut
from maskboard.scoring.reporting.style import ScoreStyle
from maskboard.scoring.submission.reading import open_runs
from maskboard.scoring.truth.manifest import Manifest
from maskboard.scoring.truth.opening import open_truth
from maskboard.scoring.truth.reading import Truth
from maskboard.templates import STATIC, make_environment

DECIMALS = 3
LONGEST_SIDE = 480
PICTURES_A_SEQUENCE = 12
MAX_SEQUENCES = 60
FRAME_BY_FRAME_BYTES = 8 * 2**20
BYTES_A_SCORE = 130  # the most that one score's point on a chart and its cell in a table can take


@dataclass(frozen=True)
class SequencePart:
    """One sequence's part of the report."""

    sequence: SequenceDetailOut
    score: float | None
    frames: list[FrameOut]
    start: int
    charts: list[Chart]


def write_report(
    dest: Path,
    result: Result,
    *,
    results: Path,
    truth: Path,
    protocol: Benchmark | str,
    subset: str | None = None,
    resolution: str = "480p",
    limits: Limits = DEFAULT_LIMITS,
    attributes: Attributes | None = None,
    scale: Scale = Scale.FRACTION,
) -> None:
    """Write the report on `result`. Its `results` and `truth` are read again, for the pictures."""
    protocol, rows = protocol_of(protocol).with_options(**result.protocol.options), result.rows
    style = ScoreStyle(protocol, protocol.ranked_by, DECIMALS, DECIMALS, scale)
    interval = interval_of(protocol, style.ranked_by, result.states)
    analysis = break_down(
        protocol,
        style.ranked_by,
        rows,
        result if protocol.has_rows else None,
        interval=IntervalOut.model_validate(interval, from_attributes=True) if interval else None,
        sentences={o.name: o.sentence for o in result.objects if o.sentence},
        stability=result.stability,
        attributes=None,
    )
    if attributes:
        analysis.attributes = attribute_rows(result.states, protocol, attributes, float)
    with open_truth(truth, protocol, subset=subset, resolution=resolution) as opened:
        sequence_parts = _draw(analysis, result, results, opened, limits) if protocol.has_pictures else []

    page = _render(
        name=results.resolve().name,
        style=style,
        columns=[protocol.column(name) for name in result.global_scores],
        scores=result.global_scores,
        notes=result.notes,
        analysis=analysis,
        over_time=analysis.over_time and over_time_chart(protocol, analysis.over_time),
        sequences=len(result.states),
        explained=explained(protocol, result.states, opened.manifest.public),
        sequence_parts=sequence_parts,
    )
    with replacing(dest) as file:
        file.write(page.encode(errors="replace"))  # a file's name need not be valid text


def _draw(
    analysis: AnalysisOut, result: Result, results: Path, truth: Truth, limits: Limits
) -> list[SequencePart]:
    """Give the worst frames their pictures, and make each sequence's part."""
    rows = result.rows
    with (
        open_runs(results, truth.manifest, limits) as (first_run, *_),
        ThreadPoolExecutor(default_threads()) as pool,
    ):

        def embed(frame: FrameOut) -> None:
            picture = draw_frame(
                truth,
                first_run,
                frame.sequence,
                frame.frame,
                proposals=proposals_of(truth.protocol, rows, frame.sequence),
                only=frame.object_id,
                longest_side=LONGEST_SIDE,
            )
            frame.picture = f"data:{picture.media_type};base64,{b64encode(picture.data).decode()}"

        def embed_all(frames: list[FrameOut]) -> None:
            list(pool.map(embed, frames))

        embed_all(analysis.worst_frames)
        return list(_sequence_parts(analysis, result, truth.manifest, embed_all))


def _sequence_parts(
    analysis: AnalysisOut, result: Result, manifest: Manifest, embed_all: Callable[[list[FrameOut]], None]
) -> Iterator[SequencePart]:
    """Yield each sequence's part, the worst first, until the file would grow too large."""
    protocol, room = manifest.protocol, FRAME_BY_FRAME_BYTES
    for listed in analysis.sequences[:MAX_SEQUENCES]:
        sequence = follow_sequence(protocol, manifest.sequences[listed.name], result)
        evenly = np.linspace(0, len(sequence.frames) - 1, PICTURES_A_SEQUENCE - 1).round().astype(int)
        places = {*evenly.tolist(), worst_place(protocol, sequence.frames)}
        frames = [sequence.frames[at] for at in sorted(places)]
        embed_all(frames)
        room -= sum(len(frame.picture or "") for frame in frames)
        room -= BYTES_A_SCORE * len(protocol.shown_measures) * len(sequence.frames) * len(sequence.objects)
        if room < 0:
            return
        yield SequencePart(
            sequence,
            listed.score,
            frames,
            worst_place(protocol, frames),
            sequence_charts(protocol, sequence),
        )


def _render(**context: object) -> str:
    environment = make_environment()
    environment.filters["digest"] = _digest
    return environment.get_template("results/analysis/report.html").render(
        context,
        styles=_static("site.css", "charts.css"),
        script=_static("charts.js", "viewer.js"),
    )


def _static(*names: str) -> str:
    return "".join((STATIC / name).read_text(encoding="utf-8") for name in names)


def _digest(text: str) -> str:
    """The hash by which a content security policy allows an inline script or style."""
    return "sha256-" + b64encode(hashlib.sha256(text.encode()).digest()).decode()

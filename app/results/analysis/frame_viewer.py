"""What the frame viewer shows of one sequence: which target, which frames, and where it opens."""

from dataclasses import dataclass

from maskboard.app.challenges.models import Phase
from maskboard.app.kit.backend import Db
from maskboard.app.kit.errors import NotFound
from maskboard.app.results.analysis import service
from maskboard.app.submissions.models import Submission
from maskboard.app.submissions.visibility import Sight
from maskboard.app.teams.viewers import Viewer
from maskboard.scoring.contract.base import Benchmark
from maskboard.scoring.contract.targets import Target, row_name
from maskboard.scoring.reporting.breakdown import worst_place
from maskboard.scoring.reporting.charts import Chart, sequence_charts
from maskboard.scoring.reporting.schemas import FrameOut, SequenceDetailOut

# A long sequence is shown a stretch at a time, which keeps its page under 300 kB. A frame adds a picture's
# markup, and each of its scores a cell of a chart's table, or a row where targets have different frames.
STRETCH_BYTES = 220_000
PICTURE_BYTES, TABLE_CELL_BYTES, TABLE_ROW_BYTES = 520, 60, 140


@dataclass(frozen=True)
class TargetChoice:
    object_id: int
    target: Target
    score: float | None  # None where the phase hides it


@dataclass(frozen=True)
class FrameViewer:
    sequence: SequenceDetailOut
    choices: list[TargetChoice]
    chosen: TargetChoice | None  # None shows all targets together
    frames: list[FrameOut]  # all of them, or one stretch of a long sequence
    start: int  # an index of `frames`
    charts: list[Chart]
    frame_count: int  # in all stretches
    earlier: FrameOut | None  # this and the next are the frames on either side of the stretch
    later: FrameOut | None


def open_viewer(
    db: Db,
    submission: Submission,
    viewer: Viewer,
    name: str,
    *,
    object_id: int,
    target: str,
    frame: int | None,
) -> FrameViewer:
    """Show a sequence, or one target by its id or name. Without a `frame`, it opens at the worst."""
    protocol = submission.phase.protocol
    evaluation, seen, _ = service.require_scores(submission, viewer)
    service.require_pictures(submission.phase, seen)
    stored = service.get_sequence(db, evaluation, name)
    choices = _choices(submission.phase, stored, seen)
    chosen = next((c for c in choices if c.object_id == object_id or c.target.name == target), None)
    if chosen is None and (object_id or target):
        raise NotFound(f"The sequence has no such {protocol.target_noun}.")
    sequence = service.frame_by_frame(submission, stored, seen, chosen.object_id if chosen else None)
    frames = sequence.frames
    if chosen:
        scored = [shown for shown in frames if shown.of(protocol.shown_measures[0].name) is not None]
        frames = scored or [shown for shown in frames if shown.frame in chosen.target.frames]
    start = worst_place(protocol, frames) if frame is None else _nearest_place(frames, frame)
    length = _frames_that_fit(protocol, sequence)
    first = start - start % length
    stretch = frames[first : first + length]
    charted = sequence if len(frames) <= length else _between(protocol, sequence, stretch[0], stretch[-1])
    return FrameViewer(
        sequence,
        choices,
        chosen,
        stretch,
        start - first,
        sequence_charts(protocol, charted),
        len(frames),
        earlier=frames[first - 1] if first else None,
        later=frames[first + length] if first + length < len(frames) else None,
    )


def _frames_that_fit(protocol: Benchmark, sequence: SequenceDetailOut) -> int:
    curves = [target.of(m.name) for target in sequence.objects for m in protocol.shown_measures]
    value_bytes = TABLE_ROW_BYTES if any(None in curve for curve in curves) else TABLE_CELL_BYTES
    return max(STRETCH_BYTES // (PICTURE_BYTES + value_bytes * len(curves)), 2)


def _between(
    protocol: Benchmark, sequence: SequenceDetailOut, first: FrameOut, last: FrameOut
) -> SequenceDetailOut:
    kept = slice(sequence.frames.index(first), sequence.frames.index(last) + 1)
    objects = [
        target.model_copy(update={m.name: target.of(m.name)[kept] for m in protocol.shown_measures})
        for target in sequence.objects
    ]
    return sequence.model_copy(update={"frames": sequence.frames[kept], "objects": objects})


def _choices(phase: Phase, stored: service.ScoredSequence, seen: Sight) -> list[TargetChoice]:
    facts, name = stored.facts, stored.facts.name
    if phase.protocol.per_target:
        targets = dict(enumerate(facts.targets, 1))
    else:
        # A manifest may withhold the objects, so they are read from the names of the scored rows.
        listed = {target.name: target for target in facts.targets}
        ids = (row.removeprefix(f"{name}_") for row in stored.rows)
        targets = {int(id_): listed.get(id_, Target(id_, facts.scored_frames)) for id_ in ids}
    rows, column = stored.rows if seen.objects else {}, phase.protocol.ordering_column(phase.ranking_column)
    return [
        TargetChoice(
            object_id,
            target,
            seen.round(
                column.of_row(
                    {
                        key: seen.round(value)
                        for key, value in rows.get(row_name(name, target.name), {}).items()
                    }
                )
            ),
        )
        for object_id, target in sorted(targets.items())
    ]


def _nearest_place(frames: list[FrameOut], frame: int) -> int:
    return min(range(len(frames)), key=lambda at: abs(frames[at].frame - frame))

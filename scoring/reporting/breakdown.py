"""Where one result fails, for its page and for the local report.

Callers pass scores that are already rounded, so a mean or an order made here reveals no further digit.
"""

from collections.abc import Callable, Mapping, Sequence
from math import inf

from maskboard.scoring.analysis.attributes import Attributes, attribute_table_from_states
from maskboard.scoring.analysis.failures import over_time, worst_frames
from maskboard.scoring.analysis.means import only_column, sequence_scores
from maskboard.scoring.contract.base import Benchmark
from maskboard.scoring.contract.columns import Column, Rows, mean_or_none
from maskboard.scoring.contract.states import States, states_of_rows
from maskboard.scoring.contract.targets import SequenceFacts, sequence_of
from maskboard.scoring.evaluation.results import ObjectResult, Result, proposal_key
from maskboard.scoring.reporting.schemas import (
    AnalysisOut,
    AttributeOut,
    FrameOut,
    IntervalOut,
    ObjectCurveOut,
    OverTimeOut,
    SequenceDetailOut,
    SequenceScoreOut,
)

Rounding = Callable[[float], float]

WORST = 6


def break_down(
    protocol: Benchmark,
    ranked_by: Column,
    rows: Rows,
    by_frame: Result | None,
    *,
    interval: IntervalOut | None,
    sentences: Mapping[str, str],
    stability: Mapping[str, float],
    attributes: Attributes | None,
    rounded: Rounding = float,
    by_sequence: Mapping[str, float] | None = None,  # the `sequence_scores`, if the caller has them
) -> AnalysisOut:
    """Break a result down for display. Whatever `rows` hold besides the shown columns is dropped."""
    objects = {name: protocol.shown_values(row) for name, row in rows.items()}
    column, states = protocol.ordering_column(ranked_by), states_of_rows(rows)
    if by_sequence is None:
        by_sequence = sequence_scores(protocol, column, states)
    return AnalysisOut(
        interval=interval,
        objects=objects,
        sentences={name: sentences[name] for name in objects if name in sentences},
        worst_objects=_worst_rows(only_column(objects, column), column),
        attributes=attribute_rows(states, protocol, attributes, rounded) if objects and attributes else None,
        stability=dict(stability),
        over_time=_over_time(by_frame, rounded) if by_frame else None,
        worst_frames=_worst_frames(by_frame) if by_frame else [],
        sequences=_sequences_worst_first(states, by_sequence, column, rounded),
    )


def attribute_rows(
    states: States, protocol: Benchmark, attributes: Attributes, rounded: Rounding
) -> dict[str, AttributeOut]:
    table = attribute_table_from_states(protocol, protocol.attribute_column, states, attributes)
    for row in table.values():
        if not protocol.has_rows and row["gain"] is not None:
            # Such states are exact, so the gain of unrounded scores would tell a further digit.
            row["gain"] = rounded(row["without"]) - rounded(row["with"])
        row |= {key: rounded(row[key]) for key in ("with", "without", "gain") if row[key] is not None}
    return {tag: AttributeOut.model_validate(row) for tag, row in table.items()}


def follow_sequence(
    protocol: Benchmark,
    sequence: SequenceFacts,
    by_frame: Result | None,
    rounded: Rounding = float,
    only: int | None = None,
) -> SequenceDetailOut:
    """One sequence's scores, frame by frame. `only` narrows it to the target with that `object_id`."""
    scored = [
        o
        for o in (by_frame.objects if by_frame else ())
        if o.sequence == sequence.name and only in (None, o.object_id)
    ]
    curves = [_curves_on(sequence.scored_frames, o) for o in scored]

    def frame_out(at: int, frame: int) -> FrameOut:
        names = (measure.name for measure in protocol.shown_measures)
        means = {name: mean_or_none(curve.of(name)[at] for curve in curves) for name in names}
        target = sequence.targets[only - 1].name if only and protocol.per_target else ""
        place = {"sequence": sequence.name, "frame": frame, "object_id": only, "target": target}
        return FrameOut.model_validate(
            place | {name: None if mean is None else rounded(mean) for name, mean in means.items()}
        )

    return SequenceDetailOut(
        name=sequence.name,
        width=sequence.width,
        height=sequence.height,
        frames=[frame_out(at, frame) for at, frame in enumerate(sequence.scored_frames)],
        objects=curves,
    )


def worst_place(protocol: Benchmark, frames: Sequence[FrameOut]) -> int:
    """The index of the worst frame. It is 0 where no frame's scores are shown."""
    means = [mean_or_none(frame.of(m.name) for m in protocol.shown_measures) for frame in frames]
    scores = [inf if mean is None else mean for mean in means]
    return scores.index(min(scores))


def proposals_of(protocol: Benchmark, rows: Rows, sequence: str) -> dict[int, int]:
    """The predicted id that each of a sequence's objects was matched with, in the first run."""
    key = proposal_key(protocol.masks.runs[0] if protocol.masks.runs else "")
    return {
        int(name.removeprefix(f"{sequence}_")): int(proposal)
        for name, row in rows.items()
        if sequence_of(name) == sequence and (proposal := row.get(key)) is not None
    }


def _worst_rows(rows: Rows, column: Column) -> list[str]:
    """The worst rows, leaving out those with a perfect value or with none."""
    perfect = column.highest if column.higher_is_better else column.lowest
    values = {name: value for name, row in rows.items() if (value := row.get(column.name)) is not None}
    flawed = (name for name, value in values.items() if value != perfect)
    return sorted(flawed, key=values.__getitem__, reverse=not column.higher_is_better)[:WORST]


def _sequences_worst_first(
    states: States, scores: Mapping[str, float], column: Column, rounded: Rounding
) -> list[SequenceScoreOut]:
    """The sequences' scores, worst first. Those where no target has a value come last."""
    means = {name: rounded(score) for name, score in scores.items()}
    names = sorted(states, key=lambda name: (column.sign * means[name] if name in means else inf, name))
    return [SequenceScoreOut(name=name, score=means.get(name)) for name in names]


def _over_time(result: Result, rounded: Rounding) -> OverTimeOut:
    curves = over_time(result)
    means = {m.name: list(map(rounded, curves[m.name])) for m in result.protocol.shown_measures}
    return OverTimeOut.model_validate(curves | means)


def _worst_frames(result: Result) -> list[FrameOut]:
    targets = {(o.sequence, o.object_id): o.target for o in result.objects}
    return [
        FrameOut.model_validate(
            {
                "sequence": worst.sequence,
                "frame": worst.frame,
                "object_id": worst.object_id,
                "target": targets[worst.sequence, worst.object_id],
                **{measure.name: worst.values[measure.key] for measure in result.protocol.shown_measures},
            }
        )
        for worst in worst_frames(result, WORST)
    ]


def _curves_on(frames: Sequence[int], scored: ObjectResult) -> ObjectCurveOut:
    """A value for each of `frames`, which is None where this target is not scored."""
    curves = {}
    for measure in scored.protocol.shown_measures:
        by_frame = dict(zip(scored.frames, scored.curves[measure.key], strict=True))
        curves[measure.name] = [by_frame.get(frame) for frame in frames]
    return ObjectCurveOut.model_validate(
        {"object_id": scored.object_id, "target": scored.target, "proposal": scored.proposal, **curves}
    )

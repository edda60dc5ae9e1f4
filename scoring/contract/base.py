"""What a protocol's file can say."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import isfinite
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from maskboard.scoring.compat import Self
from maskboard.scoring.contract.columns import (
    PROPOSAL,
    Column,
    Curves,
    Measure,
    OfMasks,
    RowValues,
    Stability,
)
from maskboard.scoring.contract.download import AnnotatedSequence, Download
from maskboard.scoring.contract.options import Option, checked_options, find_option
from maskboard.scoring.contract.rules import Disclosure, Listing, MaskKind, MaskRules
from maskboard.scoring.contract.states import Plot, State, States, Table
from maskboard.scoring.contract.targets import SequenceFacts, Target
from maskboard.scoring.masks.bits import Ids
from maskboard.scoring.masks.ids import VOID, PixelRule
from maskboard.scoring.masks.shapes import Scores, Shape
from maskboard.scoring.problems.messages import Report, listed

ReadIds = Callable[[tuple[int, ...]], Iterable[tuple[int, Ids]]]  # gives each frame with its true mask
ValuesByFrame = Mapping[int, frozenset[int]]  # the non-zero pixel values in each frame


@dataclass(frozen=True)
class Benchmark(ABC):
    """Everything that is particular to one protocol. By default it reads PNG masks, and averages rows."""

    options: Mapping[str, str] = field(default_factory=dict, hash=False)  # only those not at their default

    name: ClassVar[str]
    title: ClassVar[str]
    summary: ClassVar[str]  # its task, in a few words
    version: ClassVar[int] = 1  # Raise it with any change that can move a score.
    checked_against: ClassVar[str] = ""  # the authors' scorer, where the figures were found equal to its
    unofficial_because: ClassVar[str] = ""  # otherwise, a sentence that says why not. Neither is inherited.

    measures: ClassVar[tuple[Measure, ...]] = ()
    columns: ClassVar[tuple[Column, ...]]  # the global ones, in the order that they are shown
    stability: ClassVar[Stability | None] = None
    choices: ClassVar[Sequence[Option]] = ()  # Read what was chosen with `option`.

    truth_help: ClassVar[str] = "Folders such as SEQUENCE/00000.png, with a mask for every frame."
    packing_help: ClassVar[str] = "A pixel's value is its object's id; 0 is background."
    target_noun: ClassVar[str] = "object"
    # A fact about each target that one row, or enough global scores, would tell: "which ... have no target".
    yes_or_no_secret: ClassVar[str] = ""

    masks: ClassVar[MaskRules] = MaskRules()
    listing: ClassVar[Listing] = Listing()

    # A base class sets these, and an author does not.
    takes_uploads: ClassVar[bool] = True  # false where entries are sessions that are played on a server
    has_states: ClassVar[bool] = True  # whether `combine` gives its figures, and so intervals and parts
    has_rows: ClassVar[bool] = True  # whether each target has scores of its own
    has_pictures: ClassVar[bool] = True  # whether entries are PNG masks, which can be drawn on the truth

    def __init_subclass__(cls) -> None:
        """Keep a protocol from taking the standing, place and templates of the one that it builds on."""
        cls.checked_against = vars(cls).get("checked_against", "")
        unchecked = "" if cls.checked_against else "They have not been checked against an official scorer."
        cls.unofficial_because = vars(cls).get("unofficial_because") or unchecked
        if "listing" not in vars(cls):
            cls.listing = replace(cls.listing, position=Listing.position, templates={}, other_tracks={})

    @abstractmethod
    def find_truth(self, download: Download) -> dict[str, AnnotatedSequence]:
        """One split's sequences, by name. Raises UnusableTruth for what is wrong with the whole."""

    def measure(self, true: Shape, predicted: Shape) -> Sequence[Scores]:
        """Compute each of `measures` that has no `of_masks`, in each frame of a batch."""
        return ()

    def combine(self, states: Sequence[State]) -> Mapping[str, float | None]:
        """The columns over these sequences, which come in any order and may repeat. There is at least one.

        Every figure comes from here: a result, a part of it, and each draw for an interval.
        """
        rows = [row for state in states for row in state.values()]
        return {column.name: column.of_rows(rows) for column in self.columns if column.is_mean}

    def resample(self, states: Sequence[State], column: Column, counts: NDArray[Any]) -> Scores:
        """A column for each row of `counts`, which says how often each state is drawn. Null is NaN.

        Override it only to give what `combine` does, sooner.
        """
        places = np.arange(len(states))
        draws = ([states[at] for at in places.repeat(drawn).tolist()] for drawn in counts.astype(np.intp))
        return np.array([self.combine(draw).get(column.name) for draw in draws], np.float64)

    def sequence_group(self, state: State) -> str:
        """A name shared by the sequences that hold the same groups. Each draw keeps every such group.

        It must depend on the truth alone, so that every entry has the same draws.
        """
        rows = state.values() if self.has_rows else ()
        held = {c.group for c in self.kept_columns for row in rows if row.get(c.name) is not None}
        return ", ".join(sorted(filter(None, held)))

    def explain(self, states: Sequence[State], public: Mapping[str, Any]) -> Sequence[Table | Plot]:
        """What a result's page shows to those who may see more than its global scores."""
        return ()

    def scored_frames(self, frames: tuple[int, ...]) -> tuple[int, ...]:
        return frames

    def find_targets(self, sequence: SequenceFacts, read: ReadIds) -> tuple[Target, ...]:
        """Find a sequence's targets where `find_truth` gave none. Raises Flaw if it cannot be used."""
        return (Target("1", sequence.scored_frames),)

    def review_truth(
        self, sequence: SequenceFacts, values: Mapping[str, ValuesByFrame], problems: Report, warnings: Report
    ) -> None:
        """Judge a sequence on import, once all of it is read. `values` is by target's folder, or under ""."""
        if self.masks.true is not MaskKind.IDS:
            return
        present = frozenset[int]().union(*values[""].values()) - {VOID}
        if absent := [str(k) for k in sequence.ids if k not in present]:
            warnings.add("absent_object", sequence.name, f"id {listed(absent)} is in no frame")
        if unlisted := [str(k) for k in sorted(present - set(sequence.ids))]:
            warnings.add("unlisted_object", sequence.name, f"id {listed(unlisted)} is not in the metadata")

    def highest_id(self, sequence: SequenceFacts) -> int | None:
        """The highest valid predicted id. With None, an id that is no target is background."""
        return self.masks.max_proposals

    def match(self, proposals: Mapping[int, Curves], targets: int) -> list[int]:
        """The predicted id for each target, or 0 for an empty mask. It is asked if `masks.matches_proposals`.

        `proposals` has 0, and each id that occurs. Their curves are shaped (targets, frames).
        """
        raise NotImplementedError

    def finish(self, curves: Curves, target: Target) -> Curves:
        """A target's final curves, where they depend on the whole video or on its `frame_values`."""
        return curves

    def first_scored(self, curves: Curves) -> int:
        """How many of a target's frames are dropped from the front, now that they are measured."""
        return 0

    @property
    def ranked_by(self) -> Column:
        return self.columns[0]

    @property
    def row_columns(self) -> tuple[Column, ...]:
        """The columns that are shown for each target."""
        return tuple(column for column in self.columns if column.of_frames and column.group is None)

    @property
    def attribute_column(self) -> Column:
        """The column by row that is broken down by a sequence's attributes."""
        return self.row_column_for(self.ranked_by)

    @property
    def perfect_column(self) -> Column:
        """The column whose best possible value gives away a copy of the truth."""
        return self.ranked_by

    # What follows is derived from the above, and no protocol overrides it.

    @property
    def official(self) -> bool:
        return not self.unofficial_because

    @property
    def keeps_targets_secret(self) -> bool:
        """Whether teams may not know how many targets a sequence has, or which of them are real."""
        return self.masks.disclosure is Disclosure.NOTHING or bool(self.yes_or_no_secret)

    @property
    def per_target(self) -> bool:
        return self.masks.sent is MaskKind.FOLDER_PER_TARGET

    @cached_property
    def true_pixels(self) -> PixelRule:
        return PixelRule(self.masks.true is not MaskKind.IDS, self.masks.foreground_colours)

    @cached_property
    def sent_pixels(self) -> PixelRule:
        return PixelRule(self.masks.sent is not MaskKind.IDS, self.masks.foreground_colours)

    @property
    def shown_measures(self) -> tuple[Measure, ...]:
        return tuple(measure for measure in self.measures if measure.name)

    @cached_property
    def kept_columns(self) -> tuple[Column, ...]:
        """The columns kept for each target. Some would tell its group, so only `row_columns` are shown."""
        sources = (source for column in self.columns for source in column.sources() if source.of_frames)
        return tuple({column.name: column for column in (*self.row_columns, *sources)}.values())

    @property
    def hides_values(self) -> bool:
        """Whether global scores are made from values that a target's row does not show."""
        return self.kept_columns != self.row_columns

    def column(self, name: str) -> Column:
        optional = [self.stability.column] if self.stability else []
        return {column.name: column for column in (*self.row_columns, *self.columns, *optional)}[name]

    @property
    def draws_frames(self) -> bool:
        """Whether the viewer can show a result's frames."""
        return self.has_pictures

    def row_column_for(self, column: Column) -> Column:
        """The column itself if rows have it, and otherwise the first that they have, if any."""
        return column if column in self.row_columns else next(iter(self.row_columns), column)

    def ordering_column(self, column: Column) -> Column:
        """The column whose `of_row` orders targets as `column` ranks. It uses only values that rows show."""
        made_from = [source.of_frames for source in column.sources()]
        parts = tuple(shown for shown in self.row_columns if shown.of_frames in made_from)
        if column in self.row_columns or not parts:
            return self.row_column_for(column)
        return parts[0] if len(parts) == 1 else replace(column, of_frames=None, mean_of=parts)

    def shown_values(self, row: RowValues) -> dict[str, Any]:
        names = (*(column.name for column in self.row_columns), PROPOSAL)
        return {name: row[name] for name in names if name in row}

    def measure_all(self, true: Shape, predicted: Shape) -> list[Scores]:
        """Each of `measures`, in each frame of a batch."""
        wanted = sum(not measure.of_masks for measure in self.measures)
        batched = list(self.measure(true, predicted)) if wanted else []
        if len(batched) != wanted:
            raise ValueError(
                f"The {self.name} protocol's `measure` gives {len(batched)} curves, not {wanted}."
            )

        def frame_by_frame(of_masks: OfMasks) -> Scores:
            return np.array(list(map(of_masks, true.arrays(), predicted.arrays())), np.float64)

        measured = [frame_by_frame(m.of_masks) if m.of_masks else batched.pop(0) for m in self.measures]
        for measure, scores in zip(self.measures, measured, strict=True):
            if not isfinite(total := np.add.reduce(scores, axis=None)):
                raise ValueError(f"The {self.name} protocol gives {total} for {measure.key} in a frame.")
        return measured

    def figures(self, states: States) -> dict[str, float | None]:
        """The global scores of these sequences. Raises ValueError if `combine` breaks its contract."""
        given = self.combine([states[name] for name in sorted(states)])
        scores: dict[str, float | None] = {}
        for column in self.columns:
            if column.name not in given:
                raise ValueError(f"The {self.name} protocol's `combine` gives no {column.name}.")
            if (value := given[column.name]) is not None and not isfinite(value):
                raise ValueError(f"The {self.name} protocol's `combine` gives {value} for {column.name}.")
            scores[column.name] = None if value is None else float(value)
        return scores

    def is_mean(self, column: Column) -> bool:
        """Whether the column is known to be a mean of rows, so that statistics may skip `combine`."""
        return type(self).combine is Benchmark.combine and (column.is_mean or column not in self.columns)

    def __reduce__(self) -> tuple[type[Self], tuple[Mapping[str, str]]]:
        """A pickle leaves out the cached columns, whose functions it could not hold."""
        return type(self), (self.options,)

    def __post_init__(self) -> None:
        if self.options:
            object.__setattr__(self, "options", checked_options(self.name, self.choices, self.options))

    def option(self, name: str) -> str:
        """The value that was chosen for one of `choices`, or else its default."""
        return self.options.get(name, find_option(self.name, self.choices, name).default)

    def with_options(self, /, **given: object) -> Self:
        """A copy with these options, where None changes nothing. Raises ValueError for a wrong one."""
        chosen: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
        return replace(self, options={**self.options, **chosen})

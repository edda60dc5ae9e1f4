"""What a protocol's file can say."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from enum import Enum, auto
from functools import cached_property
from typing import Any, ClassVar

from maskboard.scoring.compat import Self
from maskboard.scoring.contract.columns import PROPOSAL, Column, Curves, Measure, Rows, RowValues, Stability
from maskboard.scoring.contract.download import AnnotatedSequence, Download
from maskboard.scoring.contract.targets import SequenceFacts, Target
from maskboard.scoring.masks.bits import Ids
from maskboard.scoring.masks.ids import VOID, ColourTest, PixelRule
from maskboard.scoring.masks.shapes import Scores, Shape
from maskboard.scoring.problems.messages import Report, listed

ReadIds = Callable[[tuple[int, ...]], Iterable[tuple[int, Ids]]]  # gives each frame with its true mask
ValuesByFrame = Mapping[int, frozenset[int]]  # the non-zero pixel values in each frame


class MaskKind(Enum):
    IDS = auto()  # <sequence>/<frame>.png, where the value k is object k
    ONE_OBJECT = auto()  # <sequence>/<frame>.png, where any value but 0 is the object
    FOLDER_PER_TARGET = auto()  # <sequence>/<target>/<frame>.png, binary. Targets may overlap.


class Disclosure(Enum):
    """What the manifest tells of a sequence's targets."""

    NOTHING = auto()
    HIGHEST_ID = auto()
    TARGETS = auto()  # their names, frames and sentences


@dataclass(frozen=True)
class Options:
    """Choices that change which frames and objects are scored. A protocol takes those that it lists."""

    scored_frames: str = "inner"
    objects: str = "first-frame"

    def to_json(self) -> dict[str, str]:
        """The options that differ from their defaults."""
        return {f.name: getattr(self, f.name) for f in fields(self) if getattr(self, f.name) != f.default}


@dataclass(frozen=True)
class Benchmark(ABC):
    """Everything that is particular to one protocol."""

    options: Options = Options()

    name: ClassVar[str]
    title: ClassVar[str]
    summary: ClassVar[str]  # its task, in a few words
    position: ClassVar[int] = 1000  # in lists
    unofficial_because: ClassVar[str] = ""  # empty where the figures are those of its authors' own scorer
    takes_uploads: ClassVar[bool] = True  # false where entries are sessions that are played on a server
    choices: ClassVar[Mapping[str, tuple[str, ...]]] = {}  # the values that it takes for each option
    templates: ClassVar[
        Mapping[str, str]
    ] = {}  # name and label of each new-challenge template with its track

    # A new challenge gets a phase for each. Those after the first are capped, and need approval.
    # With a `yes_or_no_secret`, the first is capped too.
    usual_splits: ClassVar[tuple[str, ...]] = ("valid", "test")

    # The truth.
    truth_help: ClassVar[str] = "Folders such as SEQUENCE/00000.png, with a mask for every frame."
    signature: ClassVar[tuple[str, ...]] = ()  # patterns for the ends of paths that its download always has
    needs_metadata_for: ClassVar[str] = ""  # what masks alone do not tell, so that arrays cannot be its truth
    true_masks: ClassVar[MaskKind] = MaskKind.IDS
    has_void: ClassVar[bool] = False  # whether a true 255 marks pixels that are not scored
    annotates_every_frame: ClassVar[bool] = False
    disclosure: ClassVar[Disclosure] = Disclosure.TARGETS
    # A fact about each target that one row, or enough global scores, would tell: "which ... have no target".
    yes_or_no_secret: ClassVar[str] = ""
    gives_first_frame: ClassVar[bool] = False  # whether teams have each sequence's whole first mask
    target_noun: ClassVar[str] = "object"

    # A submission.
    packing_help: ClassVar[str] = "A pixel's value is its object's id; 0 is background."
    sent_masks: ClassVar[MaskKind] = MaskKind.IDS
    runs: ClassVar[tuple[str, ...]] = ()  # the folders of several runs, whose scores are averaged
    foreground_colours: ClassVar[ColourTest | None] = None  # where binary masks are read by colour
    two_values_only: ClassVar[bool] = False  # whether a binary mask with more values is invalid
    matches_proposals: ClassVar[bool] = False  # whether `match` pairs predicted ids with targets
    max_proposals: ClassVar[int | None] = None

    # Scores.
    measures: ClassVar[tuple[Measure, ...]] = ()
    columns: ClassVar[tuple[Column, ...]]  # the global ones, in the order that they are shown
    stability: ClassVar[Stability | None] = None

    @abstractmethod
    def find_truth(self, download: Download) -> dict[str, AnnotatedSequence]:
        """One split's sequences, by name. Raises UnusableTruth for what is wrong with the whole."""

    @abstractmethod
    def measure(self, true: Shape, predicted: Shape) -> Sequence[Scores]:
        """Compute each of `measures`, in each frame of a batch."""

    def scored_frames(self, frames: tuple[int, ...]) -> tuple[int, ...]:
        return frames

    def find_targets(self, sequence: SequenceFacts, read: ReadIds) -> tuple[Target, ...]:
        """Find a sequence's targets where `find_truth` gave none. Raises Flaw if it cannot be used."""
        return (Target("1", sequence.scored_frames),)

    def review_truth(
        self, sequence: SequenceFacts, values: Mapping[str, ValuesByFrame], problems: Report, warnings: Report
    ) -> None:
        """Judge a sequence on import, once all of it is read. `values` is by target's folder, or under ""."""
        if self.true_masks is not MaskKind.IDS:
            return
        present = frozenset[int]().union(*values[""].values()) - {VOID}
        if absent := [str(k) for k in sequence.ids if k not in present]:
            warnings.add("absent_object", sequence.name, f"id {listed(absent)} is in no frame")
        if unlisted := [str(k) for k in sorted(present - set(sequence.ids))]:
            warnings.add("unlisted_object", sequence.name, f"id {listed(unlisted)} is not in the metadata")

    def highest_id(self, sequence: SequenceFacts) -> int | None:
        """The highest valid predicted id. With None, an id that is no target is background."""
        return self.max_proposals

    def match(self, proposals: Mapping[int, Curves], targets: int) -> list[int]:
        """The predicted id for each target, or 0 for an empty mask. It is asked if `matches_proposals`.

        `proposals` has 0, and each id that occurs. Their curves are shaped (targets, frames).
        """
        raise NotImplementedError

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
    def own_templates(self) -> Mapping[str, str]:
        """The templates that this protocol itself declares, and not those of one that it builds on."""
        return self.templates if "templates" in vars(type(self)) else {}

    @property
    def keeps_targets_secret(self) -> bool:
        """Whether teams may not know how many targets a sequence has, or which of them are real."""
        return self.disclosure is Disclosure.NOTHING or bool(self.yes_or_no_secret)

    @property
    def per_target(self) -> bool:
        return self.sent_masks is MaskKind.FOLDER_PER_TARGET

    @cached_property
    def true_pixels(self) -> PixelRule:
        return PixelRule(binary=self.true_masks is not MaskKind.IDS)

    @cached_property
    def sent_pixels(self) -> PixelRule:
        return PixelRule(self.sent_masks is not MaskKind.IDS, type(self).foreground_colours)

    @property
    def shown_measures(self) -> tuple[Measure, ...]:
        return tuple(measure for measure in self.measures if measure.name)

    @cached_property
    def kept_columns(self) -> tuple[Column, ...]:
        """The columns kept for each target. Some would tell its group, so only `row_columns` are shown."""
        sources = (source for column in self.columns for source in column.sources())
        return tuple({column.name: column for column in (*self.row_columns, *sources)}.values())

    @property
    def hides_values(self) -> bool:
        """Whether global scores are made from values that a target's row does not show."""
        return self.kept_columns != self.row_columns

    def column(self, name: str) -> Column:
        optional = [self.stability.column] if self.stability else []
        return {column.name: column for column in (*self.row_columns, *self.columns, *optional)}[name]

    def row_column_for(self, column: Column) -> Column:
        """The column itself if rows have it, and otherwise the first that they have."""
        return column if column in self.row_columns else self.row_columns[0]

    def shown_values(self, row: RowValues) -> dict[str, Any]:
        names = (*(column.name for column in self.row_columns), PROPOSAL)
        return {name: row[name] for name in names if name in row}

    def global_scores(self, rows: Rows) -> dict[str, float | None]:
        return {column.name: column.of_rows(rows.values()) for column in self.columns}

    def __reduce__(self) -> tuple[type[Self], tuple[Options]]:
        """A pickle leaves out the cached columns, whose functions it could not hold."""
        return type(self), (self.options,)

    def with_options(self, **given: str | None) -> Self:
        """A copy with these options, where None changes nothing. Raises ValueError for a wrong value."""
        chosen = {name: value for name, value in given.items() if value is not None}
        for name, value in chosen.items():
            allowed = self.choices.get(name, (getattr(Options, name),))
            if value not in allowed:
                raise ValueError(
                    f"The {self.name} protocol takes {name}: {' or '.join(allowed)}, not {value}."
                )
        return replace(self, options=replace(self.options, **chosen))

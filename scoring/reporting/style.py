"""What the analysis templates need to know of a track and its viewer. The local report uses it too."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from maskboard.scoring.analysis.attributes import TAG_NAMES
from maskboard.scoring.compat import Self
from maskboard.scoring.contract.base import Benchmark
from maskboard.scoring.contract.columns import Column
from maskboard.scoring.contract.rules import MaskKind
from maskboard.scoring.contract.scale import Scale


@dataclass(frozen=True)
class ScoreStyle:
    """Which scores a page shows, and how it writes them."""

    protocol: Benchmark
    ranked_by: Column
    decimals: int
    bound_decimals: int  # of the two ends of an interval
    scale: Scale = Scale.FRACTION
    tag_names: Mapping[str, str] = field(default_factory=lambda: TAG_NAMES)

    def with_decimals(self, decimals: int) -> Self:
        return replace(self, decimals=decimals)

    @property
    def row_column(self) -> Column:
        """The first column of a row. It is the one that ranks, if rows have that."""
        return self.protocol.row_column_for(self.ranked_by)

    @property
    def ordering_column(self) -> Column:
        return self.protocol.ordering_column(self.ranked_by)

    @property
    def row_columns(self) -> list[Column]:
        """All that rows have, with `row_column` first."""
        return sorted(self.protocol.row_columns, key=lambda column: column != self.row_column)

    @property
    def failure_column(self) -> Column | None:
        """A detail that grows as a method fails, which the list of the worst targets also shows."""
        return next((c for c in self.row_columns[1:] if c.detail_of and not c.higher_is_better), None)

    @property
    def measure_names(self) -> list[str]:
        return [measure.name for measure in self.protocol.shown_measures]

    @property
    def noun(self) -> str:
        return self.protocol.target_noun

    @property
    def can_confuse_targets(self) -> bool:
        """Whether a pixel of one target can be predicted as another."""
        return self.protocol.has_pictures and self.protocol.masks.true is MaskKind.IDS

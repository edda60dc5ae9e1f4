from typing import Literal

from pydantic import BaseModel, Field

from maskboard.scoring.reporting import schemas
from maskboard.scoring.reporting.explanation import ExplanationOut


class AnalysisOut(schemas.AnalysisOut):
    """What the phase does not show you is null or empty."""

    explanation: list[ExplanationOut] = Field(
        description="The protocol's own tables and plots. Only present where scores by object would be.",
        default=[],
        exclude_if=lambda parts: not parts,
    )


class EstimateOut(BaseModel):
    """A value with its 95% interval, which is null where the phase shows too little for one."""

    value: float
    low: float | None
    high: float | None


class DifferenceOut(EstimateOut):
    p_value: float | None = Field(description="null unless you may see scores by object, or exact scores.")
    significant: bool | None


class ObjectDifferenceOut(BaseModel):
    a: float
    b: float
    difference: float
    outcome: Literal["win", "loss", "tie"] = Field(description="For A.")


class ComparisonOut(BaseModel):
    """Shaped like `maskboard compare --json`. The counts are null unless you may see scores by object."""

    column: str
    object_column: str | None = Field(
        default=None,
        description="The column of `objects`. Only present where objects lack `column`.",
        exclude_if=lambda name: name is None,
    )
    a: EstimateOut
    b: EstimateOut
    difference: DifferenceOut = Field(description="A minus B.")
    wins: int | None = None
    losses: int | None = None
    ties: int | None = None
    objects: dict[str, ObjectDifferenceOut] = {}


class HardSequenceOut(BaseModel):
    sequence: str
    mean: float
    best: float
    worst: float


class CorrelationOut(BaseModel):
    over: Literal["frames", "sequences", "entries"]
    measures: list[str]
    r: float | None = Field(description="Pearson's; null below three points, or if a measure never varies.")
    count: int


class DependencyOut(BaseModel):
    tags: list[str]
    share: float = Field(description="Of the random halves that chose this pair.")
    together: bool = Field(description="False where one makes the other less likely.")


class PhaseAnalysisOut(BaseModel):
    entries: int = Field(description="How many of the leaderboard's best entries were analysed.")
    hardest_sequences: list[HardSequenceOut]
    correlations: list[CorrelationOut]
    attribute_dependencies: list[DependencyOut] | None = Field(description="null without attributes.")

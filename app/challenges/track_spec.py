"""A track's settings: what is scored, and how its boards show it."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, GetPydanticSchema, ValidationInfo, field_validator
from pydantic_core.core_schema import literal_schema

from maskboard.app.kit.text import Input, Line, Title
from maskboard.scoring.contract.base import Benchmark
from maskboard.scoring.contract.scale import Scale
from maskboard.scoring.protocols import PROTOCOLS, STABILITY_PROTOCOLS, protocol_of, require_stability


def _split_at_commas(names: object) -> object:
    """A form sends the list as one line."""
    return [name for name in names.split(",") if name.strip()] if isinstance(names, str) else names


# `ref` gives the list of known names one schema in OpenAPI.
ProtocolName = Annotated[str, GetPydanticSchema(lambda *_: literal_schema(list(PROTOCOLS), ref="Protocol"))]
ScoredFrames = Annotated[
    Literal["inner", "all"], Field(description="`inner` leaves out each sequence's first and last frame.")
]
Objects = Annotated[
    Literal["first-frame", "any-frame"], Field(description="Where in the truth an object may first appear.")
]
ColumnNames = Annotated[
    Annotated[list[Line], Field(max_length=100)] | None,
    BeforeValidator(_split_at_commas),
    Field(description="Those that its boards show, in order. null: all of the protocol's."),
]
RankBy = Annotated[Line | None, Field(description="The column that ranks. null: the protocol's own.")]


class TrackSettings(Input):
    title: Title
    protocol: ProtocolName = Field(description="One that `maskboard protocols` lists.")
    stability: bool = Field(
        False, description=f"Whether to measure temporal stability too, on `{STABILITY_PROTOCOLS}`."
    )
    scored_frames: ScoredFrames = "inner"
    objects: Objects = "first-frame"
    columns: ColumnNames = None
    rank_by: RankBy = None
    scale: Scale = Field(
        Scale.FRACTION, description="Whether people see 0.862 or 86.2. JSON and CSV stay fractions."
    )

    @property
    def protocol_with_options(self) -> Benchmark:
        return protocol_of(self.protocol).with_options(scored_frames=self.scored_frames, objects=self.objects)

    @field_validator("stability")
    @classmethod
    def _where_defined(cls, stability: bool, info: ValidationInfo) -> bool:
        if stability and (protocol_name := info.data.get("protocol")):
            require_stability(protocol_of(protocol_name))
        return stability

    @field_validator("scored_frames", "objects")
    @classmethod
    def _where_taken(cls, value: str, info: ValidationInfo) -> str:
        if protocol_name := info.data.get("protocol"):
            protocol_of(protocol_name).with_options(**{str(info.field_name): value})
        return value

    @field_validator("columns")
    @classmethod
    def _can_be_shown(cls, names: list[str] | None, info: ValidationInfo) -> list[str] | None:
        if names and (protocol_name := info.data.get("protocol")):
            for place, name in enumerate(names):
                if name in names[:place]:
                    raise ValueError(f"The column {name} is listed twice.")
                if not _is_stability(protocol_of(protocol_name), name):
                    _require_column(protocol_of(protocol_name), name)
                elif not info.data.get("stability"):
                    raise ValueError(f"{name} is measured only where `stability` is on.")
        return names or None

    @field_validator("rank_by")
    @classmethod
    def _can_rank(cls, name: str | None, info: ValidationInfo) -> str | None:
        if name and (protocol_name := info.data.get("protocol")):
            if _is_stability(protocol_of(protocol_name), name):
                raise ValueError(f"{name} is measured after a submission is ranked, so it cannot rank.")
            _require_column(protocol_of(protocol_name), name)
        return name or None


def _is_stability(protocol: Benchmark, name: str) -> bool:
    return protocol.stability is not None and name == protocol.stability.column.name


def _require_column(protocol: Benchmark, name: str) -> None:
    known = [column.name for column in protocol.columns]
    if name not in known:
        raise ValueError(
            f"The {protocol.name} protocol has no column {name[:64]!r}. It has {', '.join(known)}."
        )

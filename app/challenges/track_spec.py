"""A track's settings: what is scored, and how its boards show it."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import (
    BeforeValidator,
    Field,
    GetPydanticSchema,
    PlainValidator,
    ValidationInfo,
    field_validator,
)
from pydantic_core.core_schema import literal_schema

from maskboard.app.kit.text import Input, Line, Title
from maskboard.scoring.contract.base import Benchmark
from maskboard.scoring.contract.options import COMMON_OPTIONS, OBJECTS, SCORED_FRAMES, Option, merged_options
from maskboard.scoring.contract.scale import Scale
from maskboard.scoring.protocols import PROTOCOLS, STABILITY_PROTOCOLS, protocol_of, require_stability


def _split_at_commas(names: object) -> object:
    """A form sends the list as one line."""
    return [name for name in names.split(",") if name.strip()] if isinstance(names, str) else names


def _blank_is_empty(options: object) -> object:
    return {} if options is None else options


def _about(option: Option) -> str:
    return f"{option.help} Short for that key of `options`: `{'` (the default) or `'.join(option.values)}`."


def _common_options(settings: Mapping[str, Any]) -> dict[str, str | None]:
    return {option.name: settings.get(option.name) for option in COMMON_OPTIONS}


def _installed(name: object) -> str:
    if not isinstance(name, str) or name not in PROTOCOLS:
        raise ValueError(f"This server has no protocol {str(name)[:64]!r}. It has {', '.join(PROTOCOLS)}.")
    return name


# `ref` gives the list of known names one schema in OpenAPI.
_KnownName = Annotated[str, GetPydanticSchema(lambda *_: literal_schema(list(PROTOCOLS), ref="Protocol"))]
ProtocolName = Annotated[str, PlainValidator(_installed, json_schema_input_type=_KnownName)]


class TrackFields(Input):
    """Each setting by itself. Declare one here and give `Track` its column: API, file and audit follow."""

    title: Title
    protocol: ProtocolName = Field(description="One that `maskboard protocols` lists.")
    stability: bool = Field(
        False, description=f"Whether to measure temporal stability too, on `{STABILITY_PROTOCOLS}`."
    )
    scored_frames: Line | None = Field(None, description=_about(SCORED_FRAMES))
    objects: Line | None = Field(None, description=_about(OBJECTS))
    options: Annotated[dict[str, Line], BeforeValidator(_blank_is_empty)] = Field(
        {}, description="The protocol's own, by name. `maskboard protocols` lists them."
    )
    columns: Annotated[
        Annotated[list[Line], Field(max_length=100)] | None, BeforeValidator(_split_at_commas)
    ] = Field(None, description="Those that its boards show, in order. null: all of the protocol's.")
    rank_by: Line | None = Field(None, description="The column that ranks. null: the protocol's own.")
    scale: Scale = Field(
        Scale.FRACTION, description="Whether people see 0.86 or 86. JSON and CSV stay fractions."
    )


class TrackSettings(TrackFields):
    """All of a track's settings, checked against its protocol."""

    @property
    def protocol_with_options(self) -> Benchmark:
        options = merged_options(self.options, **_common_options(vars(self)))
        return protocol_of(self.protocol).with_options(**options)

    def as_stored(self) -> dict[str, Any]:
        """The settings as a track keeps them, with every option under `options`."""
        values = self.model_dump(include=set(TrackFields.model_fields) - set(_common_options({})))
        return values | {"options": dict(self.protocol_with_options.options)}

    @field_validator("stability")
    @classmethod
    def _where_defined(cls, stability: bool, info: ValidationInfo) -> bool:
        if stability and (protocol_name := info.data.get("protocol")):
            require_stability(protocol_of(protocol_name))
        return stability

    @field_validator("scored_frames", "objects")
    @classmethod
    def _where_taken(cls, value: str | None, info: ValidationInfo) -> str | None:
        if protocol_name := info.data.get("protocol"):
            protocol_of(protocol_name).with_options(**{str(info.field_name): value})
        return value

    @field_validator("options")
    @classmethod
    def _all_taken(cls, options: dict[str, str], info: ValidationInfo) -> dict[str, str]:
        if protocol_name := info.data.get("protocol"):
            protocol_of(protocol_name).with_options(**merged_options(options, **_common_options(info.data)))
        return options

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

"""The challenge file's shape. Forms and the API validate with the same models."""

from collections import Counter
from collections.abc import Iterable
from datetime import UTC, date, datetime
from typing import Annotated, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    ValidationError,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    field_validator,
    model_validator,
)
from pydantic_core import to_jsonable_python

from maskboard.app.challenges.content.spec import (
    MAX_IMAGES,
    MAX_PAGES,
    ImageDigest,
    ImageName,
    ImagePath,
    PageSpec,
    free_slug,
)
from maskboard.app.challenges.models import Detail, Ranking, Registration, ReportRule, ScoreVisibility
from maskboard.app.challenges.questions import Questions
from maskboard.app.challenges.track_spec import TrackSettings
from maskboard.app.kit.database import Base, JsonObject
from maskboard.app.kit.text import Input, Line, Markdown, Slug, Title
from maskboard.scoring.analysis.attributes import MAX_TAGS

MAX_TRACKS = MAX_PHASES = 50
MAX_COUNT = 1_000_000


def _moment(value: object) -> datetime:
    """Stricter than pydantic, which would take a bare number as seconds since 1970."""
    example = "as in 2027-05-03T00:00:00Z or 2027-05-03T00:00:00+02:00"
    try:
        moment = value if isinstance(value, date) else datetime.fromisoformat(str(value).strip())
    except ValueError:
        raise ValueError(f"{str(value)[:60]!r} is not a time. Write it {example}.") from None
    if not isinstance(moment, datetime) or moment.tzinfo is None:
        raise ValueError(f"The time {value} has no UTC offset, so it could mean several. Add one, {example}.")
    if not 1970 <= moment.year <= 9000:
        raise ValueError(f"The year {moment.year} is out of range.")
    return moment.astimezone(UTC)


def _not_a_switch(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("Give a number, not yes or no.")
    return value


def _decimals(value: object) -> object:
    if str(value) not in ("1", "2", "3", "4", "5", "6", "full"):
        raise ValueError("Give a number from 1 to 6, or full.")
    return value if value == "full" else int(str(value))


def _explain_slug(value: object, validate: ValidatorFunctionWrapHandler) -> object:
    try:
        return validate(value)
    except ValidationError:
        raise ValueError(
            "Use at most 64 of a-z, A-Z, 0-9, hyphen, dot and underscore, with a letter or digit first."
        ) from None


ShortName = Annotated[Slug, WrapValidator(_explain_slug)]
Moment = Annotated[datetime, BeforeValidator(_moment)]
Count = Annotated[int, Field(ge=1, le=MAX_COUNT), BeforeValidator(_not_a_switch)]
Decimals = Annotated[Literal[1, 2, 3, 4, 5, 6, "full"], BeforeValidator(_decimals)]


class AttributesSpec(Input):
    """A db_info.yaml once it has been read, so that an exported challenge needs no second file."""

    sequences: dict[Line, Annotated[list[Line], Field(max_length=MAX_TAGS)]]
    stability_sequences: list[Line] = Field([])


class TruthSpec(Input):
    path: Line | None = Field(
        None, description="The benchmark's download, as a folder or a zip, absolute or relative to this file."
    )
    digest: Line | None = Field(
        None, description="Instead of a path: a truth that this server already holds."
    )
    set: ShortName | None = Field(None, description="The split. Unset: the only one, or validation.")
    resolution: ShortName = Field("480p", description="The folder under DAVIS's `Annotations`.")
    public: bool = Field(False, description="Whether teams have this truth anyway.")
    attributes: Line | AttributesSpec | None = Field(
        None,
        description="The path of a `db_info.yaml`, or `sequences` and `stability_sequences` as exported.",
    )

    @field_validator("attributes", mode="before")
    @classmethod
    def _one_reading(cls, attributes: object) -> object:
        """Validate against one member of the union. Otherwise each fault is reported once per member."""
        return AttributesSpec.model_validate(attributes) if isinstance(attributes, dict) else attributes

    @model_validator(mode="before")
    @classmethod
    def _has_keys(cls, truth: object) -> object:
        if isinstance(truth, str):
            raise ValueError("Give the path under its key, as in `truth: {path: DAVIS.zip, set: val}`.")
        return truth

    @model_validator(mode="after")
    def _has_a_source(self) -> Self:
        if not (self.path or "digest" in self.model_fields_set):  # a null digest: still to be uploaded
            raise ValueError("Give the truth's path: a zip or a folder.")
        return self


class PhaseSettings(Input):
    title: Title
    opens_at: Moment | None = Field(None, description="When uploads begin.")
    closes_at: Moment | None = Field(None, description="The deadline.")
    max_submissions: Count | None = Field(None, description="A team's attempts in all.")
    max_per_day: Count | None = Field(None, description="A team's attempts in a UTC day.")
    scores: ScoreVisibility = Field(ScoreVisibility.PUBLIC, description="Who sees scores before the reveal.")
    reveal_at: Moment | None = Field(None, description="When the scores become public.")
    detail: Detail = Field(Detail.GLOBAL, description="What a team sees of its own result.")
    decimals: Decimals = Field(3, description="The fraction's decimals, as shown and ranked.")
    ranking: Ranking = Field(Ranking.BEST, description="Which submission is a team's entry.")
    registration: Registration = Field(Registration.OPEN, description="Which teams may take part.")
    questions: Questions = Field([], description="Up to 20, asked about each submission.")
    report: ReportRule = Field(ReportRule.NONE, description="Whether each team sends a PDF.")
    report_due_at: Moment | None = Field(None, description="The report's own deadline.")
    max_interactions: int = Field(8, ge=1, le=100, description="An interactive sample's turns, up to 100.")
    seconds_per_object: float = Field(
        30, gt=0, le=3600, description="The time for an object in each interaction."
    )
    network_allowance: float = Field(
        2, ge=0, le=3600, description="Seconds taken off an interaction's observed time."
    )
    allow_shared_truth: bool = Field(
        False, description="Whether it may share sequences with a phase that tells less."
    )

    @field_validator("closes_at")
    @classmethod
    def _after_opening(cls, closes_at: datetime | None, info: ValidationInfo) -> datetime | None:
        opens_at = info.data.get("opens_at")
        if opens_at and closes_at and closes_at <= opens_at:
            raise ValueError("The phase must close after it opens.")
        return closes_at

    @field_validator("report_due_at")
    @classmethod
    def _due_after_opening(cls, due_at: datetime | None, info: ValidationInfo) -> datetime | None:
        opens_at = info.data.get("opens_at")
        if opens_at and due_at and due_at <= opens_at:
            raise ValueError("The report must be due after the phase opens.")
        return due_at

    @field_validator("questions", mode="before")
    @classmethod
    def _blank_is_no_questions(cls, questions: object) -> object:
        return [] if questions is None else questions


class PhaseSpec(PhaseSettings):
    slug: ShortName
    truth: TruthSpec | None = Field(description="null while the truth is still to be uploaded.")


class TrackSpec(TrackSettings):
    slug: ShortName
    phases: list[PhaseSpec] = Field([], max_length=MAX_PHASES, description="Up to 50, in order.")

    @field_validator("phases")
    @classmethod
    def _distinct(cls, phases: list[PhaseSpec]) -> list[PhaseSpec]:
        _refuse_repeats(phase.slug for phase in phases)
        return phases


class ChallengeSettings(Input):
    title: Title
    description: Markdown = Field("", description="The Overview page, in Markdown.")
    data: Markdown = Field("", description="The Data page.")
    rules: Markdown = Field("", description="The Rules page.")
    terms: Markdown = Field("", description="What each participant accepts before submitting.")
    logo: ImagePath | None = Field(None, description="The name of one of the challenge's images.")
    registration: Registration = Field(Registration.OPEN, description="Who may create a team.")
    max_team_size: Count | None = Field(None, description="The most members of a team.")
    require_verified_email: bool = Field(False, description="Whether participants need a verified address.")

    @field_validator("description", "data", "rules", "terms", mode="before")
    @classmethod
    def _blank_is_empty(cls, text: object) -> object:
        return "" if text is None else text


class ChallengeSpec(ChallengeSettings):
    slug: ShortName
    tracks: list[TrackSpec] = Field([], max_length=MAX_TRACKS, description="Up to 50, in order.")
    pages: list[PageSpec] = Field([], max_length=MAX_PAGES, description="Up to 20 further pages.")
    images: dict[ImageName, ImageDigest] = Field(
        {}, max_length=MAX_IMAGES, description="Each image's name and digest, as exported."
    )

    @field_validator("pages")
    @classmethod
    def _each_has_a_slug(cls, pages: list[PageSpec]) -> list[PageSpec]:
        _refuse_repeats(page.slug for page in pages if page.slug)
        for page in pages:
            page.slug = page.slug or free_slug(page.title, {other.slug for other in pages}, kind="page")
        return pages

    @field_validator("tracks")
    @classmethod
    def _distinct(cls, tracks: list[TrackSpec]) -> list[TrackSpec]:
        _refuse_repeats(track.slug for track in tracks)
        return tracks


def _refuse_repeats(slugs: Iterable[str]) -> None:
    if repeated := [slug for slug, count in Counter(slugs).items() if count > 1]:
        raise ValueError(f"The slug {repeated[0]!r} is used twice.")


def settings_of(row: Base, model: type[Input]) -> JsonObject:
    """A challenge's, track's or phase's settings, spelled as `model` takes them."""
    values = {name: to_jsonable_python(getattr(row, name)) for name in model.model_fields}
    return values | {"decimals": "full"} if values.get("decimals", 0) is None else values

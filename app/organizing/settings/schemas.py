from typing import TYPE_CHECKING

from pydantic import BaseModel, Field, create_model

from maskboard.app.challenges.models import Track
from maskboard.app.challenges.phase_spec import PhaseSettings
from maskboard.app.challenges.schemas import ChallengeOut, PhaseOut
from maskboard.app.challenges.spec import AttributesSpec, ChallengeSettings, ShortName, settings_of
from maskboard.app.challenges.track_spec import (
    ProtocolName,
    TrackFields,
    TrackSettings,
)
from maskboard.app.challenges.unsettled import Unsettled
from maskboard.app.kit.text import Input, Name, Title
from maskboard.app.organizing.forms import Changes, validated
from maskboard.app.organizing.settings.template import EMPTY, TEMPLATES, TemplateName
from maskboard.app.submissions.schemas import FindingOut
from maskboard.scoring.contract.options import COMMON_OPTIONS


class ChallengeChanges(Changes, ChallengeSettings):
    title: Title = ""


class TrackChanges(Changes, TrackFields):
    title: Title = ""
    protocol: ProtocolName = ""

    def applied_to(self, track: Track) -> TrackSettings:
        """The track's settings after this. `options` replaces all, and an option's own key just one."""
        sent = self.model_dump(exclude_unset=True)
        kept = settings_of(track, TrackSettings) | {option.name: None for option in COMMON_OPTIONS}
        own_keys = {option.name for option in COMMON_OPTIONS} & sent.keys()
        kept["options"] = {name: value for name, value in track.options.items() if name not in own_keys}
        return validated(TrackSettings, kept | sent)


class PhaseChanges(Changes, PhaseSettings):
    title: Title = ""


class TruthChanges(Changes):
    public: bool = False


class NewChallenge(ChallengeSettings):
    slug: ShortName
    template: TemplateName = Field(
        EMPTY,
        description=" ".join(f"`{name}`: {label}." for name, label in TEMPLATES.items())
        + " Each track has a phase for each of its protocol's usual splits.",
    )


class NewTrack(TrackSettings):
    slug: ShortName


class NewPhase(PhaseSettings):
    slug: ShortName


class Settled(Input):
    guess: Unsettled


class NewOrganizer(Input):
    name: Name


class ImportOptions(Input):
    slug: ShortName | None = Field(None, description="In place of the file's own, to make a copy.")


class TruthOptions(Input):
    set: ShortName | None = Field(
        None, description="The split of a download. Absent: its only one, or the validation split."
    )
    resolution: ShortName = "480p"


class OrganizerOut(BaseModel):
    name: str


class StepOut(BaseModel):
    code: str
    message: str
    path: str = Field(description="The page where it is done.")


class ChallengeSettingsOut(ChallengeOut):
    missing: list[StepOut] = Field([], description="What is still to be done. None of it bars publishing.")
    unsettled: list[Unsettled] = Field(description="What a conversion guessed. Clear it in order to publish.")


class ImportOut(BaseModel):
    challenge: ChallengeOut
    needs_truth: list[str] = Field(description="The phases that have no truth yet.")
    notes: list[str] = Field(description="What the file names, but the server did not take.")


if TYPE_CHECKING:
    _WithEverySetting = PhaseOut
else:
    _types = {name: field.annotation for name, field in PhaseSettings.model_fields.items()}
    _unlisted = {name: kind for name, kind in _types.items() if name not in PhaseOut.model_fields}
    _WithEverySetting = create_model("_WithEverySetting", __base__=PhaseOut, **_unlisted)


class PhaseSettingsOut(_WithEverySetting):
    """Every setting of a phase, including those that the public does not see."""

    paused: bool


class TruthSequenceOut(BaseModel):
    name: str
    frames: int
    width: int
    height: int
    objects: int
    images: bool = Field(description="Whether the video's frames came with the masks.")
    scribbles: list[int] = Field(description="The numbers of the starting scribbles that came with them.")


class CheckOut(BaseModel):
    digest: str
    set: str | None
    resolution: str
    frames: int
    objects: int
    sequences: list[TruthSequenceOut]
    warnings: list[FindingOut]
    robot_scribbles: list[str] = Field(
        description="On an interactive track, the sequences whose starting scribbles the robot draws."
    )


class TruthOut(BaseModel):
    current: CheckOut | None
    pending: CheckOut | None = Field(description="The new truth, during a rescore.")
    public: bool
    attributes: AttributesSpec | None

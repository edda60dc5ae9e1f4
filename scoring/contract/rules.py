"""The two groups of a protocol's settings that few authors need: its masks, and its place in lists."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto

from maskboard.scoring.masks.ids import ColourTest


class MaskKind(Enum):
    IDS = auto()  # <sequence>/<frame>.png, where the value k is object k
    ONE_OBJECT = auto()  # <sequence>/<frame>.png, where any value but 0 is the object
    FOLDER_PER_TARGET = auto()  # <sequence>/<target>/<frame>.png, binary. Targets may overlap.


class Disclosure(Enum):
    """What the manifest tells of a sequence's targets."""

    NOTHING = auto()
    HIGHEST_ID = auto()
    TARGETS = auto()  # their names, frames and sentences


@dataclass(frozen=True, kw_only=True)
class MaskRules:
    """How a protocol's masks are read. Change an inherited rule with `replace(Parent.masks, ...)`."""

    # The truth.
    true: MaskKind = MaskKind.IDS
    has_void: bool = False  # whether a true 255 marks pixels that are not scored
    annotates_every_frame: bool = False
    needs_metadata_for: str = ""  # what masks alone do not tell, so that arrays cannot be its truth
    disclosure: Disclosure = Disclosure.TARGETS
    gives_first_frame: bool = False  # whether teams have each sequence's whole first mask

    # A submission.
    sent: MaskKind = MaskKind.IDS
    runs: tuple[str, ...] = ()  # the folders of several runs, whose scores are averaged
    foreground_colours: ColourTest | None = None  # where binary masks are read by colour
    two_values_only: bool = False  # whether a binary mask with more values is invalid
    matches_proposals: bool = False  # whether `match` pairs predicted ids with targets
    max_proposals: int | None = None


@dataclass(frozen=True, kw_only=True)
class Listing:
    """Where a protocol is offered, and how its download is recognised."""

    position: int = 1000  # in lists
    # The name and label of each new-challenge template that has its track.
    templates: Mapping[str, str] = field(default_factory=dict)
    # The slug and title of each further track in its own template, which is scored in the same way.
    other_tracks: Mapping[str, str] = field(default_factory=dict)
    # A new challenge gets a phase for each. Those after the first are capped, and need approval.
    # With a `yes_or_no_secret`, the first is capped too.
    usual_splits: tuple[str, ...] = ("valid", "test")
    signature: tuple[str, ...] = ()  # patterns for the ends of paths that its download always has

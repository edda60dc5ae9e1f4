from datetime import datetime

from pydantic import BaseModel, Field

from maskboard.app.challenges.questions import PhaseQuestion
from maskboard.app.results.leaderboards.schemas import EntryOut
from maskboard.scoring.benchmark.scale import Scale


class BoardExport(BaseModel):
    """A whole leaderboard, with enough around it to be read without the server."""

    reference: str = Field(description="CHALLENGE/TRACK/PHASE.")
    title: str
    exported_at: datetime
    decimals: int | None = Field(description="What the scores here are rounded to; null if they are not.")
    columns: list[str] = Field(description="Those to show, in order. An entry's `scores` may hold more.")
    ranked_by: str
    scale: Scale = Field(Scale.FRACTION, description="How pages show them. Here they are always from 0 to 1.")
    unofficial_because: str | None = Field(
        default=None, description="null where the figures are the official scorer's."
    )
    questions: list[PhaseQuestion] = Field(default_factory=list, description="Those that entries answer.")
    filter: dict[str, str] = Field(default_factory=dict, description="The answers that were asked for.")
    entries: list[EntryOut]


class PhaseExportsOut(BaseModel):
    reference: str
    hidden: bool = Field(description="From the public, and so left out of the static site.")
    leaderboard_csv: str
    leaderboard_json: str
    leaderboard_tex: str
    embed: str = Field(description="The public leaderboard as a page, for a frame on another site.")
    submissions_csv: str
    entries_zip: str | None = Field(description="null for an interactive phase, which takes no files.")
    reports_zip: str | None = Field(description="null for a phase that takes no reports.")


class ExportsOut(BaseModel):
    """The URL of each download."""

    phases: list[PhaseExportsOut]
    challenge_file: str
    participants_csv: str
    site_zip: str | None = Field(description="null for a draft, of which the public sees nothing.")
    archived_at: datetime | None

from datetime import datetime

from pydantic import BaseModel, Field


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

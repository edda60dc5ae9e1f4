from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field, Json

from maskboard.app.kit.text import Input, Name
from maskboard.app.submissions.schemas import Description

Values = Literal["fraction", "percent"]
DateOrder = Literal["day-first", "month-first"]


class ReadingChoices(Input):
    """What a file does not settle by itself."""

    columns: dict[str, str] = Field({})
    values: Values | None = Field(None, description="How scores are written, where that is unclear.")
    dates: DateOrder | None = Field(None, description="How to read 01/02/2024, where that is unclear.")


class PastResultsForm(ReadingChoices):
    columns: Json[dict[str, str]] = Field(
        {},
        description="A JSON object from the file's headings to the protocol's columns, or to `team`, "
        '`method`, `date`, `paper_url`, `code_url` or `description`. "" leaves a column out.',
    )
    dry_run: bool = Field(False, description="Say what would be imported, and change nothing.")


class PastEntry(Description):
    team: Name
    date: datetime | None = None
    old_id: str = Field("", description="Of its submission on the platform.")
    scores: dict[str, float | None] = Field(description="From 0 to 1.")


class PastResultsOut(BaseModel):
    columns: dict[str, str] = Field(description='What each heading was read as. "" means left out.')
    values: Values
    entries: list[PastEntry]
    notes: list[str]
    replaces: int = Field(0, description="How many entries the earlier import has.")

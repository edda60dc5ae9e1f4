from datetime import datetime

from pydantic import BaseModel, Field

from maskboard.app.kit.text import Input, Line
from maskboard.app.submissions.models import Purpose, Status
from maskboard.app.submissions.schemas import FindingOut


class Switch(Input):
    digest: Line | None = Field(None, description="The truth that you previewed. 409 if another is pending.")
    drop_failed: bool = Field(
        False, description="Switch although some rescores failed. Those submissions lose their scores."
    )


class EvaluationOut(BaseModel):
    submission_id: str
    team: str
    purpose: Purpose
    status: Status
    is_current: bool = Field(description="Whether this is the result that the submission shows.")
    created_at: datetime
    finished_at: datetime | None
    zip_sha256: str | None
    truth_digest: str
    scorer_version: str | None
    scores: dict[str, float | None] | None = Field(description="The global ones, unrounded.")
    problems: list[FindingOut]
    error: str | None


class PlaceOut(BaseModel):
    rank: int | None = Field(description="null for a baseline.")
    submission_id: str
    score: float = Field(description="The one that ranks, unrounded.")
    imported: bool = False


class ChangeOut(BaseModel):
    team: str
    before: PlaceOut | None
    after: PlaceOut | None = Field(description="null if the team leaves the board.")


class RescoreOut(BaseModel):
    digest: str = Field(description="Of the new truth.")
    total: int
    waiting: int
    finished: int
    invalid: int
    failed: int
    imported: int = Field(
        description="How many entries were not scored here. A rescore cannot move their scores."
    )
    changes: list[ChangeOut] | None = Field(
        description="Every team on either board, in the new order. null while any submission is waiting."
    )

from datetime import date, datetime
from enum import StrEnum
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from maskboard.app.kit.text import Input
from maskboard.app.submissions.models import Purpose
from maskboard.app.submissions.schemas import PaperworkOut

Case = Annotated[
    str,
    Field(
        pattern=r"^[a-z_]{1,32}-[0-9]{1,9}$", description="Names a flag or a failure in `POST .../reviews`."
    ),
]


class CaseDecision(Input):
    case: Case
    dealt_with: bool = Field(default=True, description="False reopens it.")


class QueueOut(BaseModel):
    waiting: int = Field(description="Uploads that wait for their score.")
    running: int
    oldest_wait_seconds: float | None = Field(description="null when no upload waits.")
    background: int = Field(description="Rescoring and stability runs, waiting or running.")


class WorkerOut(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    name: str
    started_at: datetime
    seen_at: datetime


class DayOut(BaseModel):
    day: date = Field(description="In UTC.")
    submissions: int


class ApplicantOut(BaseModel):
    team: str
    phase: str | None = Field(description="null where the team asks to enter the challenge itself.")


class FailureOut(BaseModel):
    case: Case
    submission_id: str
    team: str
    phase: str
    purpose: Purpose
    failed_at: datetime | None
    tries: int
    error: str
    can_retry: bool
    superseded_by: str | None = Field(description="The submission in which the team sent the file again.")
    needs_attempt: bool = Field(description="It was refunded, so a retry uses one of the team's attempts.")


class FlagKind(StrEnum):
    PERFECT_SCORE = "perfect_score"
    SAME_MASKS = "same_masks"
    SAME_FILE = "same_file"


class FlaggedOut(BaseModel):
    submission_id: str
    team: str
    baseline: bool
    phase: str
    submitted_at: datetime


class FlagOut(BaseModel):
    case: Case
    kind: FlagKind
    submissions: list[FlaggedOut] = Field(description="Each team's first one, earliest first.")


class TeamStorageOut(BaseModel):
    team: str
    used_bytes: int = Field(description="Its zips, and the full length of its unfinished uploads.")


class LeakOut(BaseModel):
    message: str
    path: str = Field(description="The settings page of the phase that tells too much.")


class ProtocolNoticeOut(BaseModel):
    message: str
    path: str = Field(description="The page where a rescore can be started.")


class DashboardOut(BaseModel):
    leaks: list[LeakOut] = Field(description="The settings that put a withheld truth at risk.")
    rescores_offered: list[ProtocolNoticeOut] = Field(description="For scores by another protocol version.")
    missing_protocols: list[str] = Field(description="Why each such track takes no uploads.")
    queue: QueueOut
    workers: list[WorkerOut] = Field(description="The live ones. All challenges share them.")
    days: list[DayOut] = Field(description="Only those on which something arrived.")
    applicants: list[ApplicantOut] = Field(description="The first few that wait for approval.")
    applicants_total: int
    failures: list[FailureOut] = Field(description="The newest few that are not dealt with.")
    failures_total: int
    flags: list[FlagOut] = Field(description="The newest few that are not dealt with.")
    flags_total: int
    owing: list[PaperworkOut] = Field(
        description="The first few ranked teams that owe a report or an answer."
    )
    owing_total: int
    storage: list[TeamStorageOut] = Field(description="The few teams that keep the most.")

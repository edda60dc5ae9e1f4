from datetime import datetime

from pydantic import BaseModel, Field

from maskboard.app.challenges.models import ReportRule
from maskboard.app.submissions.schemas import RefusalOut


class ReportFileOut(BaseModel):
    sent_at: datetime
    size: int
    sha256: str


class OwnReportOut(BaseModel):
    rule: ReportRule
    due_at: datetime | None = Field(description="This team's deadline.")
    max_bytes: int
    report: ReportFileOut | None = Field(description="null until the team has sent one.")
    refusal: RefusalOut | None = Field(description="What sending one would be answered now, if not 200.")


class PaperworkOut(BaseModel):
    phase: str
    rank: int | None = Field(description="null for a team that sent a report, and is not on the board.")
    team: str
    team_id: int
    submission_id: str | None = Field(description="Of the team's entry.")
    report: ReportFileOut | None
    owes_report: bool
    missing_answers: list[str] = Field(description="The keys of required questions that its entry lacks.")

    @property
    def owes(self) -> bool:
        return self.owes_report or bool(self.missing_answers)

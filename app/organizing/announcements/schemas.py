from datetime import datetime
from typing import Annotated

from pydantic import BaseModel, Field

from maskboard.app.kit.text import Input, Line, Markdown, Title

ALL_TEAMS = "all"
Audience = Annotated[
    Line, Field(max_length=200, description="`all` for every team, or a phase, as TRACK/PHASE.")
]


class AnnouncementText(Input):
    title: Title
    text: Markdown = ""


class NewAnnouncement(AnnouncementText):
    mail_to: Audience | None = Field(None, description="`all`, or a phase as TRACK/PHASE. null: no mail.")


class Mailing(Input):
    mail_to: Audience


class MailProgressOut(BaseModel):
    waiting: int = 0
    sent: int = Field(default=0, description="Taken by the mail server.")
    failed: int = Field(default=0, description="Mail it again to retry these.")


class AnnouncementOut(BaseModel):
    id: int
    title: str
    text: str = Field(description="Markdown.")
    created_at: datetime
    edited_at: datetime | None
    mail: MailProgressOut | None = Field(description="For organizers, once it has been mailed.")


class SubscriptionChoice(Input):
    subscribed: bool = Field(description="Whether this challenge's announcements may be mailed to you.")

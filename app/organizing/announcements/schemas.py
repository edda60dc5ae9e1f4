from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from maskboard.app.kit.text import Input, Line, Markdown, Title

ALL_TEAMS = "all"
Audience = Annotated[
    Line,
    Field(
        max_length=200,
        description="`all` for every team, or a phase, as TRACK/PHASE. "
        "Where teams need approval, `:approved`, `:pending` or `:rejected` may follow.",
    ),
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


class MissedOut(BaseModel):
    user: str
    cause: Literal["failed", "unreachable"] = Field(
        description="The mail was refused; or the user has no address, is disabled or has opted out."
    )


class AnnouncementOut(BaseModel):
    id: int
    title: str
    text: str = Field(description="Markdown.")
    created_at: datetime
    edited_at: datetime | None
    mail: MailProgressOut | None = Field(description="For organizers, once it has been mailed.")
    missed: list[MissedOut] | None = Field(default=None, description="For organizers, and not in lists.")


class SubscriptionChoice(Input):
    subscribed: bool = Field(description="Whether this challenge's announcements may be mailed to you.")

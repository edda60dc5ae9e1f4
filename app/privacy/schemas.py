from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field

from maskboard.app.accounts.schemas import Password
from maskboard.app.kit.text import Input


class Farewell(Input):
    password: Password = Field("", description="A deletion cannot be undone, so a token alone is not enough.")
    keep_methods: bool = Field(False, description="Leave the method names on your submissions.")


class DeletionOut(BaseModel):
    """What deleting an account would do."""

    obstacles: list[str] = Field(description="What has to be handed over first.")
    renamed_teams: list[str]
    deleted_reports: list[str] = Field(description="The phases in which their team will have no PDF.")
    other_changes: list[str] = Field(description="Each other change to what they sent, as a sentence.")


class AdminDeletionOut(DeletionOut):
    mentioned_elsewhere: list[str] = Field(
        description="Each match in what others wrote, with its place. It changes only with `everywhere=true`."
    )


class PersonalDataOut(BaseModel):
    exported_at: datetime
    account: dict[str, Any]
    records: dict[str, list[dict[str, Any]]] = Field(
        description="Each row that refers to the account, by kind."
    )


class PrivacyOut(BaseModel):
    notice: str | None = Field(description="The operator's, in Markdown.")
    contact: str | None

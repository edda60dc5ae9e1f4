from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field


class AuditEventOut(BaseModel):
    id: int
    at: datetime
    actor: str | None = Field(description="A user's name; null for a command run on the server.")
    action: str = Field(description="Such as `phase.changed`.")
    subject: str
    details: dict[str, Any] = Field(description="A value that changed is given as `[old, new]`.")

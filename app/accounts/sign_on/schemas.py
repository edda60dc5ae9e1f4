from datetime import datetime

from pydantic import BaseModel, ConfigDict, Field

from maskboard.app.accounts.schemas import Profile
from maskboard.app.kit.text import Name


class Newcomer(Profile):
    name: Name


class IdentityOut(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: int
    issuer: str
    subject: str = Field(description="The provider's own id for you.")
    created_at: datetime

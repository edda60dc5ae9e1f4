from datetime import datetime
from typing import Self

from pydantic import BaseModel, Field

from maskboard.app.submissions.uploads.metadata import parse_metadata
from maskboard.app.submissions.uploads.models import ResumableUpload


class ResumableUploadOut(BaseModel):
    id: str
    length: int
    offset: int = Field(description="How many bytes the server has.")
    metadata: dict[str, str] = Field(description="`Upload-Metadata`, decoded.")
    expires_at: datetime

    @classmethod
    def of(cls, upload: ResumableUpload) -> Self:
        return cls(
            id=upload.public_id,
            length=upload.length,
            offset=upload.received,
            metadata=parse_metadata(upload.raw_metadata),
            expires_at=upload.expires_at,
        )

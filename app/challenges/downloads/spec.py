"""The keys of a hosted file."""

from typing import Annotated

from pydantic import AfterValidator, Field

from maskboard.app.challenges.content.spec import ImageDigest
from maskboard.app.challenges.downloads.models import Audience
from maskboard.app.kit.text import Input, Line, Title
from maskboard.app.web.prose import file_name

MAX_FILES = 50
_LONGEST_NAME = 200


def _names_a_file(path: str) -> str:
    if not file_name(path).strip(". ") or len(file_name(path)) > _LONGEST_NAME:
        raise ValueError(f"Give a file whose name has 1 to {_LONGEST_NAME} characters. Zip a folder first.")
    return path


class FileSettings(Input):
    title: Title | None = Field(None, description="Absent: its name.")
    audience: Audience = Field(
        Audience.PARTICIPANTS, description="Participants are admitted teams' members who accepted the terms."
    )


class FileSpec(FileSettings):
    path: Annotated[Line, AfterValidator(_names_a_file)] = Field(
        description="Absolute, or relative to this file. Its last part names the download."
    )
    sha256: ImageDigest | None = Field(
        None, description="As exported. It finds a file that this server holds."
    )

    @property
    def name(self) -> str:
        return file_name(self.path)

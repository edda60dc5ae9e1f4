from enum import StrEnum
from urllib.parse import quote

from sqlalchemy import ForeignKey, LargeBinary, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from maskboard.app.kit.database import Base
from maskboard.app.kit.files import StoredFile


class Audience(StrEnum):
    PARTICIPANTS = "participants"
    EVERYONE = "everyone"


class HostedFile(Base):
    """A file for teams to download. No other row shares its stored file."""

    __tablename__ = "hosted_files"
    __table_args__ = (UniqueConstraint("challenge_id", "name"),)

    challenge_id: Mapped[int] = mapped_column(ForeignKey("challenges.id"))
    name: Mapped[str]
    title: Mapped[str]
    audience: Mapped[Audience]
    file_id: Mapped[int] = mapped_column(ForeignKey("files.id"))
    # Those of the masks in it, end to end. With them, a truth that comes later is compared with it too.
    fingerprints: Mapped[bytes] = mapped_column(LargeBinary, deferred=True)

    file: Mapped[StoredFile] = relationship(lazy="joined", innerjoin=True)

    @property
    def quoted_name(self) -> str:
        return quote(self.name, safe="")

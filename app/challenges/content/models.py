"""A challenge's further pages and its images."""

from urllib.parse import quote

from sqlalchemy import ForeignKey, LargeBinary, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from maskboard.app.kit.database import Base


class ChallengePage(Base):
    __tablename__ = "challenge_pages"
    __table_args__ = (UniqueConstraint("challenge_id", "slug"),)

    challenge_id: Mapped[int] = mapped_column(ForeignKey("challenges.id"))
    slug: Mapped[str]
    title: Mapped[str]
    text: Mapped[str] = mapped_column(default="")
    position: Mapped[int] = mapped_column(default=0)

    @property
    def is_overview(self) -> bool:
        return self.title.casefold() == "overview"


class ChallengeImage(Base):
    """The bytes are in the row, so that a challenge file and its images are applied in one transaction."""

    __tablename__ = "challenge_images"
    __table_args__ = (UniqueConstraint("challenge_id", "name"),)

    challenge_id: Mapped[int] = mapped_column(ForeignKey("challenges.id"))
    name: Mapped[str]
    digest: Mapped[str]  # SHA-256
    media_type: Mapped[str]  # by its content, not its name
    size: Mapped[int]
    content: Mapped[bytes] = mapped_column(LargeBinary, deferred=True)

    @property
    def version(self) -> str:
        return self.digest[:16]

    @property
    def quoted_name(self) -> str:
        return quote(self.name, safe="")

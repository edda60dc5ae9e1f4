"""The answer to each form that succeeded, kept for a few minutes where all web processes can find it."""

import hashlib
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import delete, select, update
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Mapped, mapped_column

from maskboard.app.kit.backend import Db
from maskboard.app.kit.database import Base, utcnow

KEPT_FOR = timedelta(minutes=10)


class FormReceipt(Base):
    __tablename__ = "form_receipts"

    key: Mapped[str] = mapped_column(unique=True)
    sealed_answer: Mapped[bytes | None]  # None while the form's action runs
    created_at: Mapped[datetime] = mapped_column(default=utcnow)


@dataclass(frozen=True)
class SentForm:
    """An answer can hold a session or a token, so only the request that earned it can read it again."""

    secret: bytes  # the form's address and its whole body, which includes its random key

    @property
    def key(self) -> str:
        return hashlib.sha256(b"key " + self.secret).hexdigest()

    def claim(self, db: Db) -> bool:
        """Whether this is the first copy to arrive."""
        db.add(FormReceipt(key=self.key))
        try:
            db.commit()
        except IntegrityError:
            return False
        return True

    def answer(self, db: Db) -> bytes | None:
        sealed = db.scalar(select(FormReceipt.sealed_answer).filter_by(key=self.key))
        return sealed and self._masked(sealed)

    def record(self, db: Db, answer: bytes) -> None:
        db.execute(update(FormReceipt).filter_by(key=self.key).values(sealed_answer=self._masked(answer)))
        db.commit()

    def release(self, db: Db) -> None:
        db.execute(delete(FormReceipt).filter_by(key=self.key))
        db.commit()

    def _masked(self, data: bytes) -> bytes:
        """XOR with a stream that is drawn from the secret. Doing it twice gives the data back."""
        stream = hashlib.shake_256(b"answer " + self.secret).digest(len(data))
        return (int.from_bytes(data) ^ int.from_bytes(stream)).to_bytes(len(data))


def forget_old(db: Db) -> None:
    db.execute(delete(FormReceipt).where(FormReceipt.created_at < utcnow() - KEPT_FOR))
    db.commit()

"""The answer to each form that succeeded, kept for a few minutes where all web processes can find it."""

import hashlib
from base64 import urlsafe_b64encode
from dataclasses import dataclass
from datetime import datetime, timedelta

from cryptography.fernet import Fernet, InvalidToken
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
    """One sending of a form. Its answer can hold a token, so it is encrypted with the request itself."""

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
        try:
            return sealed and self._cipher.decrypt(sealed)
        except InvalidToken:  # The form still counts as sent, so it does not act twice.
            return None

    def record(self, db: Db, answer: bytes) -> None:
        sealed = self._cipher.encrypt(answer)
        db.execute(update(FormReceipt).filter_by(key=self.key).values(sealed_answer=sealed))
        db.commit()

    def release(self, db: Db) -> None:
        db.execute(delete(FormReceipt).filter_by(key=self.key))
        db.commit()

    @property
    def _cipher(self) -> Fernet:
        return Fernet(urlsafe_b64encode(hashlib.sha256(b"answer " + self.secret).digest()))

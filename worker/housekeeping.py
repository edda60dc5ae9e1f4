"""Clear away what crashes and time leave behind. Any number of workers may do it at once."""

import shutil
import sqlite3
import time
from contextlib import closing, suppress

from sqlalchemy import delete

from maskboard.app.accounts.models import Credential, RateCounter
from maskboard.app.accounts.sign_on.models import ProviderVisit
from maskboard.app.kit import cache
from maskboard.app.kit.backend import Db
from maskboard.app.kit.database import utcnow
from maskboard.app.kit.files import ABANDONED_AFTER, collect_abandoned, delete_removed
from maskboard.app.kit.settings import Settings
from maskboard.app.submissions.resumable import collect_expired
from maskboard.app.submissions.retention import remove_old_zips
from maskboard.app.web.receipts import KEPT_FOR, FormReceipt


def tidy(db: Db) -> None:
    collect_abandoned(db)
    remove_old_zips(db)
    delete_removed(db)
    collect_expired(db)
    _forget_expired_rows(db)
    cache.trim(db.backend)
    _empty_scratch(db.settings)
    _forget_delivered_messages(db.settings)


def _forget_expired_rows(db: Db) -> None:
    for model in (Credential, RateCounter, ProviderVisit):
        db.execute(delete(model).where(model.expires_at < utcnow()))
    db.execute(delete(FormReceipt).where(FormReceipt.created_at < utcnow() - KEPT_FOR))
    db.commit()


def _empty_scratch(settings: Settings) -> None:
    for path in settings.scratch_dir.iterdir():
        with suppress(FileNotFoundError):
            if path.stat().st_mtime < time.time() - ABANDONED_AFTER.total_seconds():
                shutil.rmtree(path) if path.is_dir() else path.unlink()


def _forget_delivered_messages(settings: Settings) -> None:
    """Delete delivered messages, which Celery's SQLite transport would keep for ever."""
    if settings.broker_url is None:
        with (
            suppress(sqlite3.OperationalError),
            closing(sqlite3.connect(settings.broker_file)) as broker,
            broker,
        ):
            broker.execute("DELETE FROM kombu_message WHERE NOT visible")

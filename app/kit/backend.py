"""The database, broker and storage of one process."""

from collections.abc import Callable

from sqlalchemy import Engine
from sqlalchemy.orm import Session

from maskboard.app.kit.broker import Broker
from maskboard.app.kit.database import connect
from maskboard.app.kit.settings import Settings
from maskboard.app.kit.stores import open_store

Confirm = Callable[[list[str]], None]  # sees a change's consequences, and raises unless they are confirmed


class Backend:
    def __init__(self, settings: Settings, engine: Engine | None = None) -> None:
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        settings.scratch_dir.mkdir(exist_ok=True)
        settings.cache_dir.mkdir(exist_ok=True)
        self.settings = settings
        self.engine = engine or connect(settings.database)
        self._without_transactions = self.engine.execution_options(isolation_level="AUTOCOMMIT")
        self.store = open_store(settings)
        self.broker = Broker(settings)

    def session(self) -> "Db":
        return Db(self, self.engine)

    def polling_session(self) -> "Db":
        """A read-only session with no transaction, because a rollback drops psycopg's prepared statements."""
        return Db(self, self._without_transactions)

    def close(self) -> None:
        self.broker.close()
        self.engine.dispose()


class Db(Session):
    """The database session that services take as their first argument. A service commits its own changes."""

    def __init__(self, backend: Backend, engine: Engine) -> None:
        super().__init__(engine, expire_on_commit=False)
        self.backend = backend
        self.settings = backend.settings
        self.confirm: Confirm | None = None  # set by the request or the command that uses the session

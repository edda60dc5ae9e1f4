"""Bring a database to the current schema."""

from importlib.resources import files

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from filelock import FileLock
from sqlalchemy import Connection, Engine, func, select

import maskboard.app.operations.models  # noqa: F401  (a foreign key works only once its table is loaded)
from maskboard.app.kit.errors import Conflict

_ADVISORY_LOCK = 0x6D61736B


def alembic_config() -> Config:
    config = Config()
    config.set_main_option("script_location", str(files("maskboard.migrations")).replace("%", "%%"))
    return config


def known_revisions() -> list[str]:
    """The schema revisions that this release knows, newest first."""
    return [script.revision for script in ScriptDirectory.from_config(alembic_config()).walk_revisions()]


def revision_of(connection: Connection) -> str | None:
    return MigrationContext.configure(connection).get_current_revision()


def migrate(engine: Engine, revision: str = "head") -> None:
    """Upgrade the schema, wholly or not at all. Many processes may call this at once."""
    if engine.dialect.name == "sqlite":
        with FileLock(f"{engine.url.database}.lock"):
            _upgrade(engine, revision)
    else:
        _upgrade(engine, revision)


def _upgrade(engine: Engine, revision: str) -> None:
    config, known = alembic_config(), known_revisions()
    with engine.connect() as connection:
        current = revision_of(connection)
        if [current] == known[:1]:
            return
        if current is not None and current not in known:
            raise Conflict("A newer Maskboard wrote this database. Upgrade Maskboard to open it.")
        # This connection's changed settings must not go back into the pool.
        connection.detach()
        if engine.dialect.name == "sqlite":
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")
            # A batch change rebuilds a table, which would cascade to its children.
            connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        else:
            connection.execute(select(func.pg_advisory_xact_lock(_ADVISORY_LOCK)))
        config.attributes["connection"] = connection
        command.upgrade(config, revision)
        connection.commit()

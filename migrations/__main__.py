"""Draft a migration from the models: `python -m maskboard.migrations 0007 "Add a column"`."""

import sys
from tempfile import TemporaryDirectory

from alembic import command
from sqlalchemy import URL

from maskboard.app.kit.database import connect
from maskboard.app.operations.schema import alembic_config, migrate

if __name__ == "__main__":
    revision, message = sys.argv[1:]
    with TemporaryDirectory() as scratch:
        engine = connect(URL.create("sqlite", database=f"{scratch}/draft.db"))
        migrate(engine)
        config = alembic_config()
        with engine.connect() as config.attributes["connection"]:
            command.revision(config, message, autogenerate=True, rev_id=revision)

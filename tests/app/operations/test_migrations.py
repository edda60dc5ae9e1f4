import inspect
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import text

from maskboard.app.kit.database import Base, connect
from maskboard.app.kit.errors import Conflict
from maskboard.app.kit.settings import Settings
from maskboard.app.operations import models
from maskboard.app.operations.schema import migrate
from tests.support.deployment import Deployment

pytestmark = pytest.mark.both_databases


def test_models_and_migrations_agree(site, database):
    def comparable(_item, name, *_rest):
        descending = name in ("ix_submissions_best", "ix_submissions_chosen")
        return not (descending and database == "sqlite")  # which does not report an index's order

    with site.backend.engine.connect() as connection:
        context = MigrationContext.configure(
            connection, opts={"compare_type": True, "include_object": comparable}
        )
        assert compare_metadata(context, Base.metadata) == []


def test_the_list_of_models_names_every_module_with_a_table(site):
    """The whole application is loaded here, but a migration loads only that list."""
    listed = set(re.findall(r"^import (\S+)", inspect.getsource(models), re.MULTILINE))
    assert listed == {mapper.class_.__module__ for mapper in Base.registry.mappers}


def test_every_index_of_the_models_exists(site, database):
    listing = {
        "sqlite": "SELECT name FROM sqlite_master WHERE type = 'index'",
        "postgres": "SELECT indexname FROM pg_indexes",
    }
    with site.db() as db:
        existing = set(db.scalars(text(listing[database])))
    assert {index.name for table in Base.metadata.tables.values() for index in table.indexes} <= existing


def test_a_database_from_a_newer_release_is_refused(site):
    with site.db() as db:
        db.execute(text("UPDATE alembic_version SET version_num = '9999'"))
        db.commit()
    with pytest.raises(Conflict, match="newer Maskboard"):
        migrate(site.backend.engine)


@pytest.mark.slow
def test_processes_that_start_together_migrate_once(database, request, tmp_path):
    url = request.getfixturevalue("postgres").create_database() if database == "postgres" else None
    with Deployment(tmp_path, database_url=url) as deployment, ThreadPoolExecutor() as pool:
        list(pool.map(lambda name: deployment.run("user", "create", name), ["a", "b", "c"]))
    engine = connect(Settings(data_dir=tmp_path / "data", database_url=url).database)
    with engine.connect() as connection:
        assert sorted(connection.scalars(text("SELECT name FROM users"))) == ["a", "b", "c"]
    engine.dispose()

"""Fixtures that every test can ask for.

A test that uses `site` or `deployment` runs on Postgres, and on SQLite too if it is marked `both_databases`.
With MASKBOARD_TEST_DATABASES=sqlite, all of them run on SQLite instead.
"""

import logging
import os
from contextlib import ExitStack, closing

import pytest
from playwright.sync_api import expect

from maskboard.app.kit.logs import configure_logging
from maskboard.app.kit.settings import Settings
from maskboard.worker.sandbox import Sandbox
from tests.support.browser import chromium
from tests.support.databases import PostgresDatabase, SqliteDatabase, migrated
from tests.support.deployment import Deployment
from tests.support.needs import DATABASES
from tests.support.samples import Samples
from tests.support.services import Postgres, Redis
from tests.support.site import Site

# A developer's own settings must not point a test at a real server.
for _name in [name for name in os.environ if name.startswith(("MASKBOARD_", "AWS_"))]:
    if not _name.startswith("MASKBOARD_TEST_"):
        del os.environ[_name]
configure_logging()


@pytest.fixture(autouse=True)
def _log_everything():
    """A command that an earlier test ran in this process may have made the log quieter."""
    logging.getLogger("maskboard").setLevel(logging.INFO)


@pytest.fixture(scope="session")
def samples(tmp_path_factory):
    return Samples(tmp_path_factory.mktemp("samples"))


@pytest.fixture(scope="session")
def postgres():
    """Shared. A test that stops Postgres starts one of its own."""
    with Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def postgres_template(postgres):
    return migrated(postgres.create_database())


@pytest.fixture(scope="session")
def sqlite_template(tmp_path_factory):
    path = tmp_path_factory.mktemp("template") / "maskboard.db"
    migrated(f"sqlite:///{path}")
    return path


def pytest_generate_tests(metafunc):
    """Give `database` its values. A test about one kind alone parametrizes it itself."""
    test = metafunc.definition
    chosen = any(mark.args[0] == "database" for mark in test.iter_markers("parametrize"))
    if "database" in metafunc.fixturenames and not chosen:
        usual = "postgres" if "postgres" in DATABASES else "sqlite"
        metafunc.parametrize("database", DATABASES if test.get_closest_marker("both_databases") else [usual])


@pytest.fixture(scope="session")
def reused_databases():
    """One database of each kind, whose engine keeps its connections and compiled SQL between tests."""
    by_kind = {}
    yield by_kind
    for database in by_kind.values():
        database.engine.dispose()


@pytest.fixture
def empty_database(database, reused_databases, request, tmp_path_factory):
    """A test about the database gets a new one, because it may change more than the rows."""

    def create():
        template = request.getfixturevalue(f"{database}_template")
        if database == "sqlite":
            return SqliteDatabase(template, tmp_path_factory.mktemp("database"))
        return PostgresDatabase(template, request.getfixturevalue("postgres"))

    if request.node.get_closest_marker("both_databases"):
        with closing(create()) as own:
            yield own
        return
    if database in reused_databases:
        reused_databases[database].empty()
    else:
        reused_databases[database] = create()
    yield reused_databases[database]


@pytest.fixture
def database_url(empty_database):
    return empty_database.url


@pytest.fixture(scope="session")
def sandbox():
    warm = Sandbox(seconds=300, memory_bytes=2**31)
    yield warm
    warm.stop()


@pytest.fixture
def make_site(empty_database, tmp_path, samples, sandbox):
    """Takes settings. A second call is a second web process, on the same database and files."""
    # The copy shares the engine's pool, but a listener that a test adds to it ends with the test.
    unused_engines = {empty_database.url: empty_database.engine.execution_options()}
    with ExitStack() as stack:

        def make(**settings):
            given = {"data_dir": tmp_path / "data", "database_url": empty_database.url} | settings
            engine = unused_engines.pop(given["database_url"], None)
            return stack.enter_context(Site(Settings(**given), samples, sandbox, engine))

        yield make


@pytest.fixture
def site(make_site):
    """With no challenge yet: `site.apply()` makes one."""
    return make_site()


@pytest.fixture
def deployment(database, request, tmp_path):
    """Nothing is running yet. On SQLite it is the embedded set-up; on Postgres it has a Redis."""
    with ExitStack() as stack:
        urls = {}
        if database == "postgres":
            urls = {"database_url": request.getfixturevalue("database_url")}
            urls["broker_url"] = stack.enter_context(Redis()).url
        yield stack.enter_context(Deployment(tmp_path / "deployment", **urls))


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=60_000)
    with chromium() as running:
        yield running

"""Fixtures that every test can ask for. A test that uses `site` runs once on each database."""

import os
import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect
from sqlalchemy import URL

from maskboard.app.kit.database import connect
from maskboard.app.kit.logs import configure_logging
from maskboard.app.kit.settings import Settings
from maskboard.app.operations.schema import migrate
from maskboard.worker.sandbox import Sandbox
from tests.support.browser import chromium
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
    url = postgres.create_database()
    _migrate(Settings(database_url=url).database)
    return url


@pytest.fixture(scope="session")
def sqlite_template(tmp_path_factory):
    path = tmp_path_factory.mktemp("template") / "maskboard.db"
    _migrate(URL.create("sqlite", database=str(path)))
    return path


@pytest.fixture(params=DATABASES)
def database(request):
    """The kind. `@pytest.mark.parametrize("database", ["sqlite"])` keeps a test to one."""
    return request.param


@pytest.fixture
def database_url(database, request, tmp_path):
    """A migrated, empty database."""
    if database == "sqlite":
        yield f"sqlite:///{shutil.copy(request.getfixturevalue('sqlite_template'), tmp_path)}"
    else:
        server = request.getfixturevalue("postgres")
        url = server.create_database(template=request.getfixturevalue("postgres_template"))
        yield url
        server.drop_database(url)


@pytest.fixture(scope="session")
def sandbox():
    warm = Sandbox(seconds=300, memory_bytes=2**31)
    yield warm
    warm.stop()


@pytest.fixture
def make_site(database_url, tmp_path, samples, sandbox):
    """Takes settings. A second call is a second web process, on the same database and files."""
    with ExitStack() as stack:

        def make(**settings):
            given = {"data_dir": tmp_path / "data", "database_url": database_url} | settings
            return stack.enter_context(Site(Settings(**given), samples, sandbox))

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


def _migrate(url):
    engine = connect(url)
    migrate(engine)
    engine.dispose()

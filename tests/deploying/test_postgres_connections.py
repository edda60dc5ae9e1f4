"""Options in the database URL, and a real PgBouncer."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import psycopg
import pytest

from maskboard.app.kit.database import connect
from maskboard.app.kit.settings import Settings
from tests.support.deployment import Deployment
from tests.support.fronts import PgBouncer
from tests.support.samples import PHASE

SETTINGS = "SELECT current_setting('idle_in_transaction_session_timeout'), current_setting('jit')"


@contextmanager
def connection_to(url):
    engine = connect(Settings(database_url=url).database)
    try:
        with engine.connect() as connection:
            yield connection
    finally:
        engine.dispose()


def test_options_in_the_url_are_kept_and_ours_fill_the_gaps(postgres):
    query = "?connect_timeout=17&options=-c%20statement_timeout%3D7min%20-c%20jit%3Don"
    with connection_to(postgres.create_database() + query) as connection:
        connection.exec_driver_sql("SELECT 1")
        connection.rollback()
        assert connection.exec_driver_sql(SETTINGS).one() == ("1min", "on")
        assert connection.exec_driver_sql("SHOW statement_timeout").scalar() == "7min"
        driver = connection.connection.driver_connection
        given = driver.info.get_parameters()
        assert (given["connect_timeout"], given["keepalives_idle"]) == ("17", "10")
        assert driver.prepare_threshold is not None


def test_behind_a_pooler_the_settings_hold_in_our_transactions_and_in_no_others(postgres):
    with PgBouncer(postgres, pool_mode="transaction", default_pool_size=1) as pooler:
        url = pooler.url_of(postgres.create_database())
        with connection_to(url) as connection, psycopg.connect(url, autocommit=True) as neighbour:
            for _ in range(2):
                assert connection.exec_driver_sql(SETTINGS).one() == ("1min", "off")
                connection.commit()
                assert neighbour.execute(SETTINGS).fetchone() == ("0", "on")


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["session", "transaction"])
def test_a_site_migrates_scores_and_backs_up_through_pgbouncer(postgres, samples, tmp_path, mode):
    # Round robin gives each transaction another session, as a busy pooler does.
    with (
        PgBouncer(postgres, pool_mode=mode, server_round_robin=1, default_pool_size=50) as pooler,
        Deployment(tmp_path, database_url=pooler.url_of(postgres.create_database())) as site,
    ):
        site.serve()
        site.run("challenge", "apply", samples.challenge_file(tmp_path / "challenge.yaml"))
        results = samples.results().read_bytes()

        def submit(token):
            with site.api(token) as api:
                address = api.post(f"{PHASE}/submissions", files={"file": results}).headers["Location"]
                return {api.get(address, params={"wait": 60}).json()["status"] for _ in range(10)}

        with ThreadPoolExecutor() as teams:
            assert list(teams.map(submit, site.tokens("a", "b", "c", "d"))) == [{"finished"}] * 4
        site.run("backup", "backup.zip")
        site.run("restore", "backup.zip", database_url=pooler.url_of(postgres.create_database()))
        log = site.log.read_text()
    assert [line for line in log.splitlines() if "_failed" in line or "database_unreachable" in line] == []

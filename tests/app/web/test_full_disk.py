"""A full disk is called that, whichever part meets it."""

import click
import pytest
from sqlalchemy import event, text
from sqlalchemy.exc import OperationalError

from maskboard.app.web.problems import as_app_error
from maskboard.cli.backend import open_backend
from maskboard.worker.main import run_and_log_errors

pytestmark = pytest.mark.both_databases

# Postgres has no quota, so a trigger raises the error that a full disk would.
NO_ROOM = """
CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS
    $$ BEGIN RAISE disk_full USING MESSAGE = 'could not extend file: No space left on device'; END $$;
CREATE TRIGGER no_room BEFORE INSERT OR UPDATE ON submissions EXECUTE FUNCTION no_room();
"""


def fill(engine):
    if engine.name == "sqlite":
        with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            connection.execute(text("VACUUM"))
        event.listen(engine, "checkout", lambda raw, *_: raw.execute("PRAGMA max_page_count = 1"))
    else:
        with engine.begin() as connection:
            connection.execute(text(NO_ROOM))


def test_a_team_a_worker_and_a_command_all_name_the_full_disk(make_site, caplog):
    site = make_site(max_description_length=50_000)
    site.apply()
    team = site.user("team-a")
    team.upload().raise_for_status()
    fill(site.backend.engine)

    refusal = team.upload(site.samples.results(seed=1), description="x" * 50_000)
    assert (refusal.status_code, refusal.json()["code"]) == (503, "storage_full")

    def write():
        with site.db() as db:
            db.execute(text("UPDATE submissions SET description = :long"), {"long": "x" * 50_000})

    caplog.clear()
    run_and_log_errors(write)
    assert [record.msg["event"] for record in caplog.records] == ["storage_full"]

    with (
        pytest.raises(click.ClickException, match=r"is full|No space"),
        open_backend(site.settings),
    ):
        write()


def test_an_outage_names_only_the_part_that_is_away():
    of_database = as_app_error(OperationalError(None, None, Exception("connection refused")))
    of_storage = as_app_error(ConnectionRefusedError())
    assert of_database.code == of_storage.code == "unavailable"
    assert ("database" in of_database.detail, "database" in of_storage.detail) == (True, False)

"""Large rows pass through a few at a time, however slowly. The memory itself is in benchmarks/backup.py."""

import random
import time
from contextlib import closing

import pytest
from sqlalchemy import event, make_url, select

from maskboard.app.kit.backend import Backend
from maskboard.app.kit.settings import Settings
from maskboard.app.operations.backups import tables
from maskboard.app.operations.backups.backup import back_up
from maskboard.app.operations.backups.restore import restore
from maskboard.app.operations.schema import migrate
from maskboard.app.submissions.models import Evaluation

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("column", ["record", "notes"])
@pytest.mark.both_databases
def test_large_rows_are_read_and_written_a_few_at_a_time(site, column):
    site.apply()
    site.user("team-a").upload()
    large = random.Random(1).randbytes(3 * 10**6) if column == "record" else [{"text": "x" * 3 * 10**6}]
    written, fetched = [], []

    with site.backend.engine.begin() as connection:
        table = tables.reflect(connection)["evaluations"]
        (first,) = map(dict, tables.rows_of(connection, table))

        @event.listens_for(connection, "before_execute")
        def note_the_batch(_connection, statement, rows, _row, options):
            if statement.is_insert:
                written.append(len(rows) or 1)
            elif "yield_per" in options:
                fetched.append(options["yield_per"])

        tables.insert(connection, table, (first | {"id": id_, column: large} for id_ in range(10, 15)))
        assert [row[column] == large for row in tables.rows_of(connection, table)] == [False] + [True] * 5

    assert (written, fetched) == ([2, 2, 1], [2])


@pytest.mark.parametrize("database", ["postgres"])
def test_a_slow_backup_and_restore_outlast_the_limit_on_idle_transactions(
    site, database_url, postgres, tmp_path, monkeypatch
):
    site.apply()
    site.user("team-a").submit()
    rows_of = tables.rows_of

    def slow_rows(connection, table):
        if table.name == "evaluations":
            time.sleep(1.5)
        return rows_of(connection, table)

    def impatient(url, data_dir):
        url = make_url(url).update_query_dict({"options": "-c idle_in_transaction_session_timeout=1000"})
        return closing(Backend(Settings(data_dir=data_dir, database_url=url.render_as_string())))

    empty = postgres.create_database()
    with closing(Backend(Settings(data_dir=tmp_path / "restored", database_url=empty))) as target:
        migrate(target.engine)
    monkeypatch.setattr(tables, "rows_of", slow_rows)
    with impatient(database_url, site.settings.data_dir) as source:
        back_up(source, tmp_path / "backup.zip")
    with impatient(empty, tmp_path / "restored") as target:
        restore(target, tmp_path / "backup.zip")
        with target.session() as db:
            assert db.scalars(select(Evaluation.status)).all() == ["finished"]
            shown = db.connection().exec_driver_sql("SHOW idle_in_transaction_session_timeout")
            assert shown.scalar() == "1s"
    postgres.drop_database(empty)

import os
import sqlite3
from contextlib import closing

import pytest

from maskboard.app.kit.broker import EVALUATE_TASK, create_celery
from maskboard.worker.housekeeping import tidy


def test_old_scratch_goes_and_new_scratch_stays(site):
    scratch = site.settings.scratch_dir
    (scratch / "old-folder").mkdir()
    for name in ("old-folder/part", "old-file", "new-file"):
        (scratch / name).touch()
    for name in ("old-folder", "old-file"):
        os.utime(scratch / name, (0, 0))

    with site.db() as db:
        tidy(db)

    assert [path.name for path in scratch.iterdir()] == ["new-file"]


@pytest.mark.both_databases
def test_the_embedded_broker_forgets_delivered_messages(site):
    with create_celery(site.settings) as celery, celery.connection_for_read() as connection:
        for _ in range(3):
            celery.send_task(EVALUATE_TASK)
        connection.default_channel.basic_get("maskboard", no_ack=True)

    with site.db() as db:
        tidy(db)

    with closing(sqlite3.connect(site.settings.broker_file)) as broker:
        assert broker.execute("SELECT visible FROM kombu_message").fetchall() == [(1,), (1,)]

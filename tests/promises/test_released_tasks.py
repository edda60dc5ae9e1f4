"""Work that the released commit queued still runs.

released-task.json is the message that 3ca48ad put in Redis. Like format-1.zip, it is never made again.
"""

from pathlib import Path

import pytest
import redis
from sqlalchemy import select

from maskboard.app.submissions.models import Status, Submission
from tests.support.needs import FORMAT_1
from tests.support.services import wait_until


@pytest.mark.slow
@pytest.mark.parametrize("database", ["postgres"])
def test_a_task_that_the_release_queued_still_runs(deployment):
    deployment.run("restore", FORMAT_1)

    def statuses():
        with backend.session() as db:
            return db.scalars(select(Submission.status).order_by(Submission.id)).all()

    with deployment.backend() as backend, redis.from_url(deployment.settings["broker_url"]) as broker:
        assert statuses() == [Status.FINISHED, Status.QUEUED]
        broker.flushall()  # so that no other message can wake the worker
        broker.lpush("maskboard", Path(__file__).with_name("released-task.json").read_bytes())
        deployment.worker()
        wait_until(lambda: "worker_woken" in deployment.log.read_text(), 120, "the task to run")
        wait_until(lambda: statuses() == [Status.FINISHED] * 2, 120, "the score")

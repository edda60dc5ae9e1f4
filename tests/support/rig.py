"""A running deployment with a challenge in it, and the means to stop a worker at a known point."""

import itertools
import json
import signal
import sqlite3
from contextlib import closing, contextmanager, suppress

import psutil
import pytest
import redis
from sqlalchemy import select, text

from maskboard.app.kit.backend import Backend
from maskboard.app.kit.settings import Settings
from maskboard.app.organizing.settings.apply import apply_file
from maskboard.app.submissions.models import Evaluation, Submission
from maskboard.scoring.evaluation.evaluate import evaluate
from maskboard.scoring.truth.opening import open_truth
from tests.support.deployment import Deployment, family_of, signal_all
from tests.support.samples import PHASE
from tests.support.services import wait_until

LEASE = 4
PATIENCE = 90  # for a busy machine; nothing waits this long unless it is broken


def until(condition, what):
    return wait_until(condition, PATIENCE, what)


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def stop(process):
    process.suspend()
    until(lambda: process.status() == psutil.STATUS_STOPPED, "a process to freeze")


class Team:
    def __init__(self, rig, name):
        self.name, self._rig = name, rig
        (self.token,) = rig.tokens(name)
        self.api = rig.api(self.token)

    def upload(self, content=None, api=None):
        """The answer, whatever it is."""
        files = {"file": ("results.zip", content or self._rig.samples.results().read_bytes())}
        return (api or self.api).post(f"{PHASE}/submissions", files=files)

    def send(self, content=None, api=None):
        response = self.upload(content, api)
        assert response.status_code == 202, response.text
        return response.json()["id"]

    def get(self, path):
        return self.api.get(path).raise_for_status().json()

    @property
    def used(self):
        return self.get(f"{PHASE}/quota")["used"]

    def outcome(self, submission):
        until(lambda: self._rig.run_of(submission).status.is_final, "a final state")
        return self.get(f"/submissions/{submission}")

    def assert_scored(self, submission, used=1):
        """It has the right scores, and its one attempt."""
        outcome = self.outcome(submission)
        assert outcome["status"] == "finished", self._rig.run_of(submission).error
        assert outcome["scores"]["global"] == pytest.approx(self._rig.expected, abs=1e-9)
        assert self.used == used


class Rig(Deployment):
    def __init__(self, folder, samples, *, postgres=None, redis=None, **settings):
        urls = {"database_url": postgres.create_database(), "broker_url": redis.url} if postgres else {}
        super().__init__(folder, **{"lease_seconds": LEASE} | urls | settings)
        self.samples, self.postgres, self.redis = samples, postgres, redis
        self.data_dir = folder / "data"
        self.web = None
        self._workers = []
        self._names = (f"team-{number}" for number in itertools.count(1))
        self.apply_challenge(samples.challenge_file(folder / "challenge.yaml", decimals="full"))
        self._backend = Backend(Settings(data_dir=self.data_dir, **urls))
        with open_truth(samples.truth(), "semi-supervised", subset="val") as truth:
            self.expected = evaluate(samples.results(), truth).to_json()["global"]

    def apply_challenge(self, path):
        if "storage_url" in self.settings:  # only a child process is given the bucket's keys
            self.run("challenge", "apply", "--yes", path)
        else:
            with self.backend() as backend, backend.session() as db:
                db.confirm = lambda _consequences: None
                apply_file(db, path)

    def __exit__(self, *error):
        super().__exit__(*error)
        self._backend.close()

    def db(self):
        return self._backend.session()

    def team(self):
        return Team(self, next(self._names))

    def run_of(self, submission):
        """Its one evaluation."""
        with self.db() as db:
            return db.scalars(
                select(Evaluation).join(Submission).where(Submission.public_id == submission)
            ).one()

    def events(self, *names, **fields):
        """What the processes have logged."""
        found = []
        for line in self.log.read_text(errors="replace").splitlines():
            with suppress(ValueError):  # a line that a kill cut short
                entry = json.loads(line)
                if entry["event"] in names and fields.items() <= entry.items():
                    found.append(entry)
        return found

    def start_web(self):
        if self.web is None or self.web.poll() is not None:
            self.web = self.serve("--no-worker")

    def workers(self, count):
        """Exactly this many, ready for work. Those that earlier tests left are used again."""
        for worker in self._workers:
            if worker.poll() is None and all(map(is_gone, worker.children())):  # no scorer to freeze
                self.kill(worker)
        self._workers = [worker for worker in self._workers if worker.poll() is None]
        while len(self._workers) > count:
            self.kill(self._workers.pop())
        self._workers += [self.worker() for _ in range(count - len(self._workers))]
        for worker in self._workers:
            self.wait_for_worker(worker)
        return list(self._workers)

    def wait_for_worker(self, worker):
        def started():
            assert not is_gone(worker), self.log.read_text(errors="replace")[-4000:]
            return any(entry["worker"].endswith(f":{worker.pid}") for entry in self.events("worker_started"))

        until(started, "a worker to start")

    def kill(self, process):
        process.kill()
        process.wait()

    def hold_mid_score(self, team, workers):
        """Send a submission that cannot finish, as every scoring process is frozen. Returns its id."""
        until(self._is_idle, "earlier work to end")
        for worker in workers:
            stop(scorer_of(worker))
        submission = team.send()
        until(lambda: self.events("scoring_started", submission_id=submission), "scoring to start")
        return submission

    def _is_idle(self):
        with self.db() as db:
            return all(status.is_final for status in db.scalars(select(Evaluation.status)))

    def holder(self, submission, workers, tries=1):
        """The worker that has this try."""

        def claimed():
            run = self.run_of(submission)
            return run.status == "running" and run.tries == tries and run.worker

        name = until(claimed, f"try {tries}")
        return next(worker for worker in workers if name.endswith(f":{worker.pid}"))

    def freeze(self, worker):
        """Between two transactions: frozen inside one, it would hold up the others until it thaws."""

        def frozen_without_locks():
            stop(worker)
            if self._nobody_holds_a_lock():
                return True
            worker.resume()
            return False

        until(frozen_without_locks, "a moment between transactions")

    def _nobody_holds_a_lock(self):
        if self.postgres:
            with self.db() as db:
                return not db.scalar(
                    text(
                        "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND "
                        "pid <> pg_backend_pid() AND (backend_xid IS NOT NULL OR state = 'active')"
                    )
                )
        with suppress(sqlite3.OperationalError), _write_lock(self.data_dir / "maskboard.db", timeout=0.5):
            return True
        return False

    @contextmanager
    def broker_away(self):
        """No message gets in meanwhile."""
        if self.redis:
            self.redis.stop()
            try:
                yield
            finally:
                self.redis.start()
        else:
            with _write_lock(self.data_dir / "broker.db", timeout=PATIENCE):
                yield

    def messages_waiting(self):
        if self.redis:
            with redis.Redis.from_url(self.redis.url) as client:
                return client.llen("maskboard")
        with closing(sqlite3.connect(self.data_dir / "broker.db", timeout=PATIENCE)) as broker:
            # The first process to use the queue makes its table, which can be after a worker has started.
            made = "SELECT name FROM sqlite_master WHERE name = 'kombu_message'"
            until(lambda: broker.execute(made).fetchall(), "the queue's table")
            return broker.execute("SELECT count(*) FROM kombu_message WHERE visible").fetchone()[0]

    def stored_uploads(self):
        return set(self.data_dir.glob("files/submissions/*"))

    def thaw_all(self):
        for worker in self._workers:
            signal_all(family_of(worker), signal.SIGCONT)


def children_of(parent, count):
    """Wait for exactly this many live children. A new one takes a moment to start, and a dead one to go."""

    def settled():
        children = [child for child in parent.children() if not is_gone(child)]
        return len(children) == count and children

    return until(settled, f"{count} child processes")


def scorer_of(worker):
    return children_of(worker, 1)[0]


@contextmanager
def _write_lock(path, timeout):
    with closing(sqlite3.connect(path, timeout=timeout)) as connection:
        connection.execute("BEGIN IMMEDIATE")
        yield


def leaderboards(api):
    """Every one on the server, by path."""
    paths = [
        f"/challenges/{challenge['slug']}/tracks/{track['slug']}/phases/{phase['slug']}/leaderboard"
        for listed in api.get("/challenges").json()["items"]
        for challenge in [api.get(f"/challenges/{listed['slug']}").json()]
        for track in challenge["tracks"]
        for phase in track["phases"]
    ]
    return {path: api.get(path).raise_for_status().json() for path in paths}

"""The memory that `backup` and `restore` take on Postgres, with many large results."""

import os
import re
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import Engine, func, select

from benchmarks.figures import Figure
from maskboard.app.operations.backups import tables
from tests.support.deployment import MASKBOARD, Deployment
from tests.support.samples import PHASE, Samples
from tests.support.services import Postgres

RESULTS = int(os.environ.get("BENCH_RESULTS", "1000"))
RESULT_BYTES = 4 * 10**6
TARGET_MB = 300


def measure(_runs: int) -> list[Figure]:
    """Measure a backup and a restore once, since that needs five times the results' size on disk."""
    with TemporaryDirectory(prefix="maskboard-bench-") as folder, Postgres() as postgres:
        source_url = postgres.create_database()
        with Deployment(Path(folder, "source"), database_url=source_url) as source:
            _queue_a_submission(source)
            idle, _ = _cost(source, "backup", f"{folder}/small.zip")
            with source.backend() as backend:
                _add_results(backend.engine)
                stored = _records(backend.engine)
            costs = {"Backup": _cost(source, "backup", f"{folder}/large.zip")}
        postgres.drop_database(source_url)
        with Deployment(Path(folder, "target"), database_url=postgres.create_database()) as target:
            costs["Restore"] = _cost(target, "restore", f"{folder}/large.zip")
            with target.backend() as backend:
                assert len(stored) == RESULTS and _records(backend.engine) == stored
    return [
        Figure(
            f"{work} of {RESULTS:,} results of 4 MB",
            f"{peak:.0f} MB, {seconds:.0f} s of CPU",
            f"{idle:.0f} MB to back up none",
            f"{peak / idle:.2f}× the memory",
            f"under {TARGET_MB} MB",
            peak < TARGET_MB,
        )
        for work, (peak, seconds) in costs.items()
    ]


def _queue_a_submission(deployment: Deployment) -> None:
    samples = Samples(deployment.folder)
    deployment.run("challenge", "apply", samples.challenge_file(deployment.folder / "c.yaml"))
    web = deployment.serve("--no-worker")
    with deployment.api(deployment.tokens("team-a")[0]) as api:
        api.post(f"{PHASE}/submissions", files={"file": samples.results().read_bytes()}).raise_for_status()
    web.terminate()
    web.wait()


def _add_results(engine: Engine) -> None:
    """Copy the one evaluation. A real record is stored compressed, so random bytes stand in for it."""
    with engine.begin() as connection:
        table = tables.reflect(connection)["evaluations"]
        (first,) = map(dict, tables.rows_of(connection, table))
        copies = (
            first | {"id": first["id"] + number, "status": "finished", "record": os.urandom(RESULT_BYTES)}
            for number in range(1, RESULTS + 1)
        )
        tables.insert(connection, table, copies)


def _records(engine: Engine) -> list[str]:
    """The hash of each stored record."""
    with engine.connect() as connection:
        columns = tables.reflect(connection)["evaluations"].c
        hashes = select(func.md5(columns.record)).where(columns.record.is_not(None))
        return list(connection.scalars(hashes.order_by(columns.id)))


def _cost(deployment: Deployment, *args: str) -> tuple[float, float]:
    """A command's peak resident megabytes, as Linux records them, and its CPU seconds."""
    process, peak, seconds = deployment.start([*MASKBOARD, *args]), 0.0, 0.0
    while process.poll() is None:
        with suppress(OSError):
            if found := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text()):
                peak, seconds = int(found[1]) * 1024 / 1e6, sum(process.cpu_times()[:2])
        time.sleep(0.05)
    assert process.returncode == 0, deployment.log.read_text()[-4000:]
    return peak, seconds

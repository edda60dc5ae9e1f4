"""The busiest reads, on Postgres with 100,000 submissions from 2,000 teams, beside a tenth of both.

Requests go straight to the application, so that no fixed cost of a socket flatters the ratio.
"""

import logging
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from fastapi.testclient import TestClient
from sqlalchemy import Engine, func, select, update

from benchmarks.figures import Figure, median_seconds
from maskboard.app.accounts import credentials
from maskboard.app.accounts.models import CredentialKind
from maskboard.app.accounts.schemas import LogIn
from maskboard.app.accounts.service import create_user
from maskboard.app.challenges.models import Challenge
from maskboard.app.kit.backend import Db
from maskboard.app.kit.logs import configure_logging
from maskboard.app.kit.settings import Settings
from maskboard.app.main import create_app
from maskboard.app.organizing.settings.apply import apply_file
from maskboard.app.submissions.models import Submission
from maskboard.app.teams.service import enrol
from maskboard.cli.backend import open_backend
from tests.support import crowd
from tests.support.samples import PHASE, Samples
from tests.support.services import Postgres

SUBMISSIONS_A_TEAM = 50
REQUESTS_A_RUN = 30
Reads = dict[str, Callable[[], object]]


def measure(runs: int) -> list[Figure]:
    configure_logging(logging.WARNING)
    figures = []
    with Postgres() as postgres, ExitStack() as stack:
        sites = {size: stack.enter_context(_site(postgres, size)) for size in (2000, 200)}
        for name in sites[2000][1]:
            queries = [_queries(engine, reads[name]) for engine, reads in sites.values()]
            works = {str(size): reads[name] for size, (_, reads) in sites.items()}
            full, tenth = median_seconds(works, runs * REQUESTS_A_RUN).values()
            figures.append(
                Figure(
                    f"{name}, 100,000 submissions from 2,000 teams",
                    f"{full * 1000:.1f} ms, {queries[0]} queries",
                    f"a tenth: {tenth * 1000:.1f} ms, {queries[1]} queries",
                    f"{full / tenth:.2f}× as slow",
                    "at most 2×, same queries",
                    full / tenth <= 2 and queries[0] == queries[1],
                )
            )
    return figures


def _queries(engine: Engine, read: Callable[[], object]) -> int:
    read()
    with crowd.counting_queries(engine) as statements:
        read()
    return len(statements)


@contextmanager
def _site(postgres: Postgres, teams: int) -> Iterator[tuple[Engine, Reads]]:
    with (
        TemporaryDirectory() as scratch,
        open_backend(Settings(data_dir=Path(scratch), database_url=postgres.create_database())) as backend,
    ):
        with backend.session() as db:
            challenge = apply_file(db, Samples(Path(scratch)).challenge_file(Path(scratch, "c.yaml")))
            phase = challenge.phases[0]
            first, first_token = _team(db, challenge, "first")
            last, last_token = _team(db, challenge, "last")
            everyone = [first, last, *crowd.add_teams(db, phase, teams - 2)]
            crowd.add_submissions(db, phase, everyone, SUBMISSIONS_A_TEAM)
            # Finding a team's row on another page takes one more query, so its place is not left to chance.
            for team, score in ((first, 1), (last, 0)):
                db.execute(update(Submission).where(Submission.team_id == team).values(rank_score=score))
            db.commit()
            polled = db.scalar(select(func.max(Submission.public_id)).where(Submission.team_id == first))
        with backend.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            connection.exec_driver_sql("VACUUM ANALYZE")  # as autovacuum would have by now
        requests = {
            "Status poll": (f"/api/v1/submissions/{polled}", first_token),
            "Leaderboard page, for the first team": (f"{PHASE}/leaderboard", first_token),
            "Leaderboard page, for the last team": (f"{PHASE}/leaderboard", last_token),
            "Leaderboard in the API": (f"/api/v1{PHASE}/leaderboard", first_token),
            "A team's history page": (f"{PHASE}/submissions", first_token),
        }
        with TestClient(create_app(backend)) as client:
            reads: Reads = {name: partial(_read, client, *request) for name, request in requests.items()}
            yield backend.engine, reads


def _team(db: Db, challenge: Challenge, name: str) -> tuple[int, str]:
    """Make a team, and return its id and a token of its one member."""
    user = create_user(db, LogIn(name=name, password="never used to log in"))
    return enrol(db, None, challenge, name, [user]).id, credentials.issue(db, user, CredentialKind.TOKEN)


def _read(client: TestClient, path: str, token: str) -> None:
    headers = {"Authorization": f"Bearer {token}"}
    client.get(path, headers=headers, follow_redirects=False).raise_for_status()

"""Send submissions while killing servers and workers at random, then count what went wrong.

    python -m benchmarks.chaos --submissions 500 --seed 1 [--embedded]

The phase has a private part, and half of the zips hold a results.json. Half of the uploads go by tus,
are cut in the middle, and resume on another web process.
The seed fixes the uploads and the order of the faults. Where each fault lands is up to the machine.
"""

import hashlib
import io
import math
import random
import time
import zipfile
from collections import Counter
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import httpx2
from sqlalchemy import func, select

from benchmarks.chaos_counts import Counts, Sent, count, note_every_ending
from benchmarks.chaos_fleet import Fleet
from benchmarks.chaos_samples import ChaosSamples, write_samples
from benchmarks.chaos_senders import Receipt, Sender, Upload
from benchmarks.figures import Figure, markdown_table
from maskboard.app.kit.backend import Backend
from maskboard.app.organizing.settings.apply import apply_file
from maskboard.app.submissions.models import Evaluation, Status, Submission
from tests.support.deployment import Deployment
from tests.support.services import Postgres, Redis, Server

QUOTA = 5
LEASE_SECONDS = 3
SUBMISSIONS_A_FAULT = 20
STUCK_AFTER_SECONDS = 60  # in which nothing more has ended


@dataclass(frozen=True)
class Report:
    counts: Counts
    accepted: int
    refused: int  # for quota
    statuses: Counter[str]
    faults: Counter[str]
    sent_again: int  # uploads that met a dead or unready server
    resumed: int  # uploads that went on from the middle
    run_again: int  # runs that a fault cut short


def run(submissions: int, seed: int, *, embedded: bool) -> Report:
    chance = random.Random(seed)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="maskboard-chaos-")))
        servers: dict[str, Server] = {}
        urls = {}
        if not embedded:
            postgres, redis = stack.enter_context(Postgres()), stack.enter_context(Redis())
            servers = {"Postgres": postgres, "Redis": redis}
            urls = {"database_url": postgres.create_database(), "broker_url": redis.url}
        deployment = stack.enter_context(Deployment(folder, lease_seconds=LEASE_SECONDS, **urls))
        backend: Backend = stack.enter_context(deployment.backend())
        samples = write_samples(folder / "samples", QUOTA)
        with backend.session() as db:
            apply_file(db, samples.challenge_file)
            note_every_ending(db)
        tokens = deployment.tokens(*(f"team-{n}" for n in range(math.ceil(submissions / QUOTA))))
        uploads = _plan_uploads(samples, tokens, chance)
        fleet = Fleet(deployment, backend, servers, chance)

        faults = _plan_faults(list(fleet.faults), submissions, chance)
        answers = _send_through_faults(fleet, uploads, faults, chance)
        _wait_while_work_ends(backend)
        fleet.require_alive()

        ids = [answer.submission_id for answer in answers]
        acknowledged = {id_: upload.sent for upload, id_ in zip(uploads, ids, strict=True) if id_}
        with backend.session() as db:
            return Report(
                counts=count(db, acknowledged, QUOTA),
                accepted=len(acknowledged),
                refused=ids.count(None),
                statuses=Counter(map(str, db.scalars(select(Submission.status)))),
                faults=Counter(faults),
                sent_again=sum(answer.met_outage for answer in answers),
                resumed=sum(answer.resumed for answer in answers),
                run_again=db.scalar(select(func.count()).where(Evaluation.tries > 1)) or 0,
            )


def _plan_uploads(samples: ChaosSamples, tokens: list[str], chance: random.Random) -> list[Upload]:
    """Each team sends one good zip more than it may, all at once, and some send an invalid one too."""
    uploads: list[Upload] = []
    for token in tokens:
        chosen = chance.choices(samples.good, k=QUOTA + 1) + [samples.invalid] * (chance.random() < 0.3)
        for sample in chance.sample(chosen, len(chosen)):
            buffer = io.BytesIO(sample.path.read_bytes())
            with zipfile.ZipFile(buffer, "a") as archive:
                archive.comment = b"%d" % len(uploads)  # or it would be taken for a repeat
            sent = Sent(hashlib.sha256(buffer.getvalue()).hexdigest(), sample.live, sample.private)
            cut_at = chance.randrange(1, len(buffer.getvalue())) if len(uploads) % 2 else None
            uploads.append(Upload(token, buffer.getvalue(), sent, chance.randrange(2), cut_at))
    return uploads


def _plan_faults(kinds: list[str], submissions: int, chance: random.Random) -> list[str]:
    """Choose the faults: every kind equally often, so that even a short run meets each."""
    faults = kinds * math.ceil(submissions / SUBMISSIONS_A_FAULT / len(kinds))
    return chance.sample(faults, len(faults))


def _send_through_faults(
    fleet: Fleet, uploads: list[Upload], faults: list[str], chance: random.Random
) -> list[Receipt]:
    pauses = [chance.uniform(0, 0.5) for _ in faults]
    answers: list[Future[Receipt]] = []
    limits = httpx2.Limits(max_keepalive_connections=0)
    with httpx2.Client(timeout=120, limits=limits, trust_env=False) as http, ThreadPoolExecutor(8) as pool:
        for number, (fault, pause) in enumerate(zip(faults, pauses, strict=True), 1):
            share = uploads[len(answers) : len(uploads) * number // len(faults)]
            answers += [pool.submit(Sender(http, fleet.ports, upload).send) for upload in share]
            time.sleep(pause)
            fleet.faults[fault]()
            for answer in answers:
                answer.result()
    return [answer.result() for answer in answers]


def _wait_while_work_ends(backend: Backend) -> None:
    unfinished = select(func.count()).where(Submission.status.in_([Status.QUEUED, Status.RUNNING]))
    last, changed_at = None, time.monotonic()
    while last != 0 and time.monotonic() - changed_at < STUCK_AFTER_SECONDS:
        time.sleep(0.25)
        with backend.session() as db:
            if (left := db.scalar(unfinished)) != last:
                last, changed_at = left, time.monotonic()


def figures(report: Report, *, embedded: bool) -> list[Figure]:
    set_up = "Embedded" if embedded else "Postgres and Redis"
    ends = ", ".join(f"{n} {status}" for status, n in report.statuses.most_common())
    context = {
        "accepted": f"{report.accepted} ({ends})",
        "refused for quota": report.refused,
        "faults": report.faults.total(),
        "uploads sent again": report.sent_again,
        "uploads resumed": report.resumed,
        "runs cut short": report.run_again,
    }
    return [Figure(f"{set_up}: {name}", str(value)) for name, value in context.items()] + [
        Figure(f"{set_up}: {name.replace('_', ' ')}", str(n), target="0", met=n == 0)
        for name, n in asdict(report.counts).items()
    ]


def measure(runs: int) -> list[Figure]:
    """Run each set-up once, since a count has no median. `runs` is the seed."""
    return [
        figure
        for embedded in (True, False)
        for figure in figures(run(500, runs, embedded=embedded), embedded=embedded)
    ]


@click.command(help=__doc__)
@click.option("--submissions", default=500, show_default=True, type=click.IntRange(1), help="At least.")
@click.option("--seed", default=1, show_default=True)
@click.option("--embedded", is_flag=True, help="Use SQLite, not Postgres and Redis.")
def main(submissions: int, seed: int, embedded: bool) -> None:
    report = run(submissions, seed, embedded=embedded)
    click.echo(markdown_table(figures(report, embedded=embedded)))
    if report.counts != Counts():
        raise click.ClickException("A count is not 0.")


if __name__ == "__main__":
    main()

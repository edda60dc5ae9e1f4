"""A deadline: 200 teams upload a full-size entry at once, while each of them polls every second.

python -m benchmarks.rush [--teams 200] [--processes 1] [--no-drain]
"""

import asyncio
import random
import ssl
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPException
from statistics import quantiles
from typing import Any

import click
import httpx2

from benchmarks.figures import Figure, markdown_table
from benchmarks.server import fresh_upload, stand_in_deployment
from tests.support.deployment import Deployment
from tests.support.samples import PHASE
from tests.support.services import HOST

TEAMS = 200
GIVE_UP_SECONDS = 1800
BOUNDARY = "rush-7c1f0e5a9b3d4268"


@dataclass
class Tally:
    teams: int
    start: float = 0
    polls: list[tuple[float, float]] = field(default_factory=list)  # when each was sent, and its seconds
    accepted_after: list[float] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    finished: int = 0
    lost: int = 0
    drained: float = 0
    web_cpu_seconds: float = 0

    def now(self) -> float:
        return time.perf_counter() - self.start

    @property
    def arrival(self) -> float:
        return max(self.accepted_after, default=0)

    def poll_seconds(self, *, while_arriving: bool) -> list[float]:
        return [seconds for sent, seconds in self.polls if sent <= self.arrival or not while_arriving]


def measure(_runs: int, teams: int = TEAMS, processes: int = 1, *, drain: bool = True) -> list[Figure]:
    """Run the rush once, which gives thousands of measurements."""
    with stand_in_deployment() as deployment:
        names = [f"team-{number}" for number in range(teams)]
        tally = _run(deployment, deployment.tokens(*names), ["--processes", str(processes)], drain)
    outcome = "; ".join([f"{len(tally.errors)} errors, {tally.lost} lost", *sorted(set(tally.errors))])
    work = f"{teams} uploads at once, {teams} clients polling"
    figures = [
        Figure(work, outcome, target="none", met=not (tally.errors or tally.lost)),
        Figure("Until the last upload is accepted", f"{tally.arrival:.1f} s"),
        Figure("The web processes' CPU time", f"{tally.web_cpu_seconds:.1f} s"),
        Figure("A poll's p95, while the uploads arrive", _p95(tally.poll_seconds(while_arriving=True))),
    ]
    if drain:
        figures += [
            Figure("Until the last is scored, by one worker", f"{tally.drained:.0f} s"),
            Figure("A poll's p95, over the whole rush", _p95(tally.poll_seconds(while_arriving=False))),
        ]
    return figures


def _p95(seconds: list[float]) -> str:
    return f"{quantiles(seconds, n=20, method='inclusive')[-1] * 1000:,.0f} ms, of {len(seconds):,} polls"


def _run(deployment: Deployment, tokens: list[str], flags: list[str], drain: bool) -> Tally:
    server, tally = deployment.serve("--no-worker", *flags), Tally(len(tokens))
    deployment.worker()
    # Something to poll until the real upload has its id.
    earlier = [_upload(deployment.port, token, b"not a zip") for token in tokens]
    deployment.api(tokens[-1]).get(earlier[-1], params={"wait": 60}).raise_for_status()

    def web_cpu_seconds() -> float:
        return sum(sum(process.cpu_times()[:2]) for process in (server, *server.children()))

    before = web_cpu_seconds()
    asyncio.run(_rush(deployment.port, tokens, earlier, tally, drain))
    tally.web_cpu_seconds = web_cpu_seconds() - before
    if drain:
        on_board = deployment.api().get(f"{PHASE}/leaderboard").json()["total"]
        tally.lost = tally.teams - min(tally.finished, on_board)
    else:
        tally.lost = tally.teams - len(tally.accepted_after)
    return tally


async def _rush(port: int, tokens: list[str], earlier: list[str], tally: Tally, drain: bool) -> None:
    unused_tls = ssl.create_default_context()  # making one for each client takes seconds
    clients = [
        httpx2.AsyncClient(
            headers={"Authorization": f"Bearer {token}"}, timeout=300, trust_env=False, verify=unused_tls
        )
        for token in tokens
    ]
    contents = [fresh_upload(number) for number in range(tally.teams)]

    def upload(token: str, content: bytes) -> str:
        location = _upload(port, token, content)
        tally.accepted_after.append(tally.now())
        return location

    # Uploads go from threads. In the pollers' event loop, they would add its delays to every poll.
    with ThreadPoolExecutor(tally.teams) as senders:
        loop, tally.start = asyncio.get_running_loop(), time.perf_counter()
        uploads = [
            loop.run_in_executor(senders, upload, *sent) for sent in zip(tokens, contents, strict=True)
        ]
        stop = loop.create_future() if drain else asyncio.gather(*uploads, return_exceptions=True)
        await asyncio.gather(
            *(_poll(*team, stop, tally) for team in zip(clients, earlier, uploads, strict=True))
        )
    tally.drained = tally.now()


async def _poll(
    client: httpx2.AsyncClient,
    earlier: str,
    sending: asyncio.Future[str],
    stop: asyncio.Future[Any],
    tally: Tally,
) -> None:
    await asyncio.sleep(random.Random(earlier).random())
    try:
        while tally.now() < GIVE_UP_SECONDS:
            url, sent = sending.result() if sending.done() else earlier, tally.now()
            if stop.done():
                break
            status = (await client.get(url)).raise_for_status().json()["status"]
            tally.polls.append((sent, tally.now() - sent))
            if url != earlier and status not in ("queued", "running"):
                tally.finished += status == "finished"
                break
            await asyncio.sleep(1)
    except (httpx2.HTTPError, HTTPException, OSError) as error:
        tally.errors.append(type(error).__name__)
    await client.aclose()


def _upload(port: int, token: str, content: bytes) -> str:
    """Upload a zip without copying it, which takes little CPU, and return the submission's URL."""
    head = f'--{BOUNDARY}\r\nContent-Disposition: form-data; name="file"; filename="results.zip"\r\n\r\n'
    body = [head.encode(), content, f"\r\n--{BOUNDARY}--\r\n".encode()]
    headers = {
        "Authorization": f"Bearer {token}",
        "Content-Type": f"multipart/form-data; boundary={BOUNDARY}",
        "Content-Length": str(sum(map(len, body))),
    }
    with closing(HTTPConnection(HOST, port, timeout=300)) as connection:
        connection.request("POST", f"/api/v1{PHASE}/submissions", body, headers)
        response = connection.getresponse()
        if response.status != 202:
            raise HTTPException(f"An upload was answered {response.status}: {response.read()!r}")
        return response.headers["Location"]


@click.command(help=__doc__)
@click.option("--teams", default=TEAMS, show_default=True, type=click.IntRange(10))
@click.option("--processes", default=1, show_default=True, help="Web processes.")
@click.option("--drain/--no-drain", default=True, help="--no-drain stops when the last upload is accepted.")
def main(teams: int, processes: int, drain: bool) -> None:
    click.echo(markdown_table(measure(1, teams, processes, drain=drain)))


if __name__ == "__main__":
    main()

"""From the first byte of an upload to `finished`, through a running server."""

import itertools
import time
from statistics import median

import httpx2

from benchmarks.figures import Figure
from benchmarks.peers import inflate_floor, peer_run
from benchmarks.scorer import beside_floor, faster
from benchmarks.server import fresh_upload, stand_in_deployment
from tests.support.samples import PHASE

UPLOADS_A_RUN = 3
_numbers = itertools.count()


def measure(runs: int) -> list[Figure]:
    with stand_in_deployment() as production, stand_in_deployment(embedded=True) as embedded:
        clients = {}
        for name, deployment in {"Postgres and Redis": production, "embedded": embedded}.items():
            deployment.serve()
            clients[name] = deployment.api(deployment.tokens("team-a")[0])
            _turnaround(clients[name])  # waits for the worker to start
        peer, floor = [], []
        ours: dict[str, list[float]] = {name: [] for name in clients}
        for _ in range(runs):
            peer.append(peer_run())
            for _ in range(UPLOADS_A_RUN):
                floor.append(inflate_floor())
                for name, client in clients.items():
                    ours[name].append(_turnaround(client))
    return [
        f for name, times in ours.items() for f in _figures(name, median(times), median(peer), median(floor))
    ]


def _turnaround(client: httpx2.Client) -> float:
    content = fresh_upload(next(_numbers))
    start = time.perf_counter()
    accepted = client.post(f"{PHASE}/submissions", files={"file": content})
    ended = client.get(accepted.headers["Location"], params={"wait": 60}).json()
    if (accepted.status_code, ended["status"]) != (202, "finished"):
        raise RuntimeError(f"The upload was not scored: {ended}")
    return time.perf_counter() - start


def _figures(name: str, ours: float, peer: float, floor: float) -> list[Figure]:
    work = f"Upload to `finished`, {name}"
    return [faster(work, ours, ("vos-benchmark", peer), 8), beside_floor(work, ours, floor)]

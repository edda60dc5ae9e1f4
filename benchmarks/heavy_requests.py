"""What a crowd of sign-ups and one very long interaction cost the web process."""

import secrets
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import httpx2
import numpy as np
import psutil

from benchmarks.figures import Figure, seconds
from maskboard.scoring import synthetic
from maskboard.scoring.interactive.rle import encode_masks
from tests.support.deployment import Deployment
from tests.support.samples import PHASE, Samples

SIGN_UPS, FRAMES = 60, 1500
WIDTH, HEIGHT = 854, 480


def measure(runs: int) -> list[Figure]:
    with TemporaryDirectory(prefix="maskboard-bench-") as scratch:
        folder = Path(scratch)
        scene = synthetic.make_scene(1, sequences=1, frames=FRAMES, width=WIDTH, height=HEIGHT)
        synthetic.write_truth(scene, folder / "long.zip", images=False)
        file = Samples(folder).challenge_file(
            folder / "c.yaml", track={"protocol": "interactive"}, truth={"path": str(folder / "long.zip")}
        )
        rounds = [_run(file) for _ in range(runs)]
    growth, quiet, slowest = map(median, zip(*rounds, strict=True))
    return [
        Figure(
            f"The slowest page while {SIGN_UPS} people sign up at once",
            f"{slowest:.2f} s",
            f"a quiet server: {quiet:.3f} s",
        ),
        Figure(f"The web process's growth in one interaction of {FRAMES:,} frames", f"{growth:.0f} MB"),
    ]


def _run(challenge_file: Path) -> tuple[float, ...]:
    with TemporaryDirectory() as folder, Deployment(Path(folder)) as deployment:
        deployment.run("challenge", "apply", challenge_file)
        web = deployment.serve("--no-worker")
        with deployment.api() as api:
            token = _sign_up(api, "first")
        return _growth_in_an_interaction(deployment, web, token), *_page_among_sign_ups(deployment)


def _sign_up(api: httpx2.Client, name: str) -> str:
    answer = api.post("/signup", json={"name": name, "password": secrets.token_urlsafe()})
    return str(answer.raise_for_status().json()["token"])


def _page_among_sign_ups(deployment: Deployment) -> tuple[float, float]:
    """A page's seconds before the crowd comes, and at worst among it."""
    with deployment.api() as crowd, deployment.api() as visitor:

        def visit() -> float:
            return seconds(lambda: visitor.get(f"{deployment.url}/challenges/davis").raise_for_status())

        quiet = min(visit(), visit())
        with _meanwhile([partial(_sign_up, crowd, f"team-{k}") for k in range(SIGN_UPS)]) as is_busy:
            times = [visit()]
            while is_busy():
                times.append(visit())
    return quiet, max(times)


def _growth_in_an_interaction(deployment: Deployment, web: psutil.Process, token: str) -> float:
    mask = np.zeros((1, HEIGHT, WIDTH), np.uint8)
    mask[:, 100:300, 200:500] = 1
    masks = {"size": [FRAMES, HEIGHT, WIDTH], "frames": encode_masks(mask, 1)["frames"] * FRAMES}
    base = f"{PHASE}/interactive/api"
    with deployment.api(token) as api:
        api.headers["Session-Key"] = secrets.token_hex(32)
        before = peak = web.memory_info().rss
        name = api.get(f"{base}/dataset/samples").raise_for_status().json()[0][0][0]
        api.get(f"{base}/dataset/scribbles/{name}/001").raise_for_status()
        body = {"sequence": name, "scribble_idx": 1, "interaction": 1, "timing": 1, "pred_masks": masks}

        def interact() -> None:
            if not any(
                api.post(f"{base}/evaluation/interaction", json=body).raise_for_status().json()["scribbles"]
            ):
                raise RuntimeError("The interaction got no strokes, so it may not have been scored.")

        with _meanwhile([interact]) as is_busy:
            while is_busy():
                peak = max(peak, web.memory_info().rss)
                time.sleep(0.01)
    return (peak - before) / 1e6


@contextmanager
def _meanwhile(requests: Sequence[Callable[[], object]]) -> Iterator[Callable[[], bool]]:
    """Send the requests all at once, and yield a test of whether some are unanswered."""
    with ThreadPoolExecutor(len(requests)) as pool:
        answers = [pool.submit(request) for request in requests]
        yield lambda: not all(answer.done() for answer in answers)
        for answer in answers:
            answer.result()

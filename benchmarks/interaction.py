"""One interaction beside davisinteractive's own local service, and a page's time while interactions run."""

import json
import secrets
import statistics
import subprocess
import tempfile
import time
import zipfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import httpx2
import numpy as np
from PIL import Image

from benchmarks.figures import Figure, seconds
from benchmarks.peers import stand_in
from maskboard.scoring.interactive.interaction import interact
from maskboard.scoring.interactive.rle import encode_masks
from maskboard.scoring.interactive.samples import CompressedMasks
from maskboard.scoring.truth.opening import open_truth
from tests.support.deployment import Deployment, clean_environment
from tests.support.official_client import official_python

TARGET = 4
OBJECTS = {"bike-packing": 2, "blackswan": 1, "dogs-jump": 3}
PHASE = "/challenges/bench/tracks/interactive/phases/dev"
INTERACTIONS = 8
BUSY_USERS = 4

# Its time is taken inside, after its imports and after one interaction to warm it up.
_PEER_SCRIPT = f"""
import time
import numpy as np
from davisinteractive.dataset import Davis
from davisinteractive.evaluation import EvaluationService

Davis.sets["val"][:] = names = {list(OBJECTS)}
masks = {{name: np.load(name + ".npy") for name in names}}
service = EvaluationService("val", davis_root="DAVIS", max_t=240, max_i=8)
service.post_predicted_masks("blackswan", 2, masks["blackswan"], 1.0, 1, "user", "session")
start = time.perf_counter()
for name in names:
    service.post_predicted_masks(name, 1, masks[name], 1.0, 1, "user", "session")
print((time.perf_counter() - start) / len(names))
"""

Masks = dict[str, dict[str, Any]]


def measure(runs: int) -> list[Figure]:
    truth = stand_in().truth.with_name("interactive.zip")
    with tempfile.TemporaryDirectory() as scratch, Deployment(Path(scratch)) as deployment:
        masks = _unpack(truth, deployment.folder)
        tokens = _serve(deployment, truth)
        play = partial(_play, deployment, masks)
        list(play(tokens[0], 1))
        rounds = [
            (_peer(deployment.folder), statistics.fmean(play(tokens[0], 1)), _uncached(truth, masks))
            for _ in range(runs)
        ]
        peer, served, uncached = map(statistics.median, zip(*rounds, strict=True))

        with deployment.api() as browser, ThreadPoolExecutor(BUSY_USERS) as pool:
            visit = partial(_visit, browser, f"{deployment.url}{PHASE}/leaderboard")
            idle, busy = [visit() for _ in range(40)], []
            playing = [pool.submit(list, play(token, INTERACTIONS)) for token in tokens]
            while not all(session.done() for session in playing):
                busy.append(visit())
            for session in playing:
                session.result()
    return [
        _against_peer("One interaction, over HTTP and stored", served, peer),
        _against_peer("Scoring and robot alone, with the truth read anew", uncached, peer),
        Figure(
            f"Leaderboard page while {BUSY_USERS} users interact without pause (median, 95th percentile)",
            _spread(busy),
            f"idle: {_spread(idle)}",
        ),
    ]


def _against_peer(work: str, ours: float, peer: float) -> Figure:
    ratio = peer / ours
    beside = f"davisinteractive 1.0.4, local: {peer * 1000:.0f} ms"
    return Figure(work, f"{ours * 1000:.0f} ms", beside, f"{ratio:.1f}x", f"{TARGET}x", ratio >= TARGET)


def _unpack(truth: Path, folder: Path) -> Masks:
    """OSVOS's results: as arrays on disk for the peer, and returned as requests hold them."""
    with zipfile.ZipFile(truth) as archive:
        archive.extractall(folder)
    encoded = {}
    with zipfile.ZipFile(stand_in().semi_supervised) as results:
        for name, objects in OBJECTS.items():
            files = sorted((folder / "DAVIS/Annotations/480p" / name).iterdir())
            masks = np.array([Image.open(results.open(f"{name}/{file.name}")) for file in files])
            np.save(folder / f"{name}.npy", masks)
            encoded[name] = encode_masks(masks, objects)
    return encoded


def _serve(deployment: Deployment, truth: Path) -> list[str]:
    phase = {"slug": "dev", "title": "Dev", "truth": {"path": str(truth.resolve()), "set": "val"}}
    track = {"slug": "interactive", "title": "Interactive", "protocol": "interactive", "phases": [phase]}
    file = deployment.folder / "challenge.yaml"
    file.write_text(json.dumps({"slug": "bench", "title": "Benchmark", "tracks": [track]}))
    deployment.run("challenge", "apply", file)
    tokens = deployment.tokens(*(f"team-{number}" for number in range(BUSY_USERS)))
    deployment.serve("--no-worker")
    return tokens


def _play(deployment: Deployment, masks: Masks, token: str, interactions: int) -> Iterator[float]:
    """A session with a sample of each sequence, and the seconds that each interaction took."""
    base = f"{PHASE}/interactive/api"
    with deployment.api(token) as api:
        api.headers["Session-Key"] = secrets.token_hex(32)
        api.get(f"{base}/dataset/samples").raise_for_status()
        for name in OBJECTS:
            api.get(f"{base}/dataset/scribbles/{name}/001").raise_for_status()
            for interaction in range(1, interactions + 1):
                body = {"sequence": name, "scribble_idx": 1, "interaction": interaction, "timing": 1}
                start = time.perf_counter()
                answer = api.post(f"{base}/evaluation/interaction", json=body | {"pred_masks": masks[name]})
                took = time.perf_counter() - start
                if not any(answer.raise_for_status().json()["scribbles"]):
                    raise RuntimeError("An interaction got no strokes, so it may not have been scored.")
                yield took
        api.post(f"{base}/evaluation/finish").raise_for_status()


def _peer(folder: Path) -> float:
    command = [str(official_python()), "-P", "-W", "ignore", "-c", _PEER_SCRIPT]
    return float(subprocess.check_output(command, cwd=folder, env=clean_environment()))


def _uncached(path: Path, masks: Masks) -> float:
    def one(name: str) -> None:
        with open_truth(path, "interactive", subset="val") as truth:
            interact(name, CompressedMasks(truth, name).open()[:], OBJECTS[name], masks[name])

    return statistics.fmean(seconds(partial(one, name)) for name in OBJECTS)


def _visit(browser: httpx2.Client, url: str) -> float:
    time.sleep(0.05)
    return seconds(lambda: browser.get(url).raise_for_status())


def _spread(times: list[float]) -> str:
    return ", ".join(f"{value * 1000:.0f} ms" for value in np.percentile(times, [50, 95]))

"""Work other than plain scoring: proposals, the report, T, shared masks and speckle."""

import json
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from io import BytesIO
from pathlib import Path
from statistics import median

import numpy as np
from PIL import Image

from benchmarks.figures import Figure, seconds
from benchmarks.peers import TRUE_MASKS, data_folder, stand_in
from benchmarks.protocols import Split, looped_clip, remembering_encoder, zipped
from benchmarks.released import Cost, beside_release
from benchmarks.scorer import SEQUENCE, Job, resized
from maskboard.scoring.protocols import PROTOCOLS
from maskboard.scoring.protocols.common.examples import example_truth
from maskboard.scoring.truth.importing import import_truth

Work = Callable[[], object]

MEVIS = Split(targets=20, frames=65, width=1280, height=720)
FRAMES_AT_4K = 60
SPECKLE = 0.002  # of all pixels


def measure(runs: int) -> list[Figure]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        return [*_beside_release(folder, runs), _shared_masks(folder, runs), _speckle(folder, runs)]


def _beside_release(folder: Path, runs: int) -> Iterator[Figure]:
    files, data = stand_in(), data_folder()
    semi = Job(files.semi_supervised, files.truth, "semi-supervised").arguments
    single = Job(data / "results/2016/osvos.zip", data / "truth/davis2016-val.zip", "single-object").arguments
    for work, arguments, least in (
        ("Semi-supervised", semi, 1),
        ("Unsupervised, RVOS", Job(files.unsupervised, files.truth, "unsupervised").arguments, 2),
        ("`score --report`", [*semi, "--report", str(folder / "report.html")], 1.5),
        ("T on DAVIS 2016", [*single, "--stability", "--attributes", str(data / "db_info.yaml")], 2),
    ):
        ours, theirs = beside_release(arguments, runs)
        speed = theirs.seconds / ours.seconds
        peer, result = f"the last release: {_shown(theirs)}", f"{speed:.2f} times as fast"
        yield Figure(work, _shown(ours), peer, result, f"at least {least}", speed >= least)


def _shared_masks(folder: Path, runs: int) -> Figure:
    clip = looped_clip(stand_in().truth, TRUE_MASKS, MEVIS)
    videos = {f"clip-{place}": clip for place in range(MEVIS.targets // int(clip[0].max()))}
    files = dict(example_truth(PROTOCOLS["mevis"], videos, remembering_encoder()))
    metadata_path = next(path for path in files if path.endswith("meta_expressions.json"))

    def importing(copies: int) -> Work:
        metadata = json.loads(files[metadata_path])
        for video in metadata["videos"].values():
            video["expressions"] = dict(enumerate([*video["expressions"].values()] * copies))
        changed = files | {metadata_path: json.dumps(metadata).encode()}
        download = zipped(folder / f"mevis-{copies}.zip", changed.items())
        return partial(import_truth, download, folder / "stored.zip", "mevis")

    work = "`import_truth`, MeViS, ten times the expressions"
    return _growth(work, importing(10), ("once", importing(1)), 2, runs)


def _speckle(folder: Path, runs: int) -> Figure:
    files, random = stand_in(), np.random.default_rng(0)

    def at_4k(source: Path, prefix: str) -> dict[str, bytes]:
        with zipfile.ZipFile(source) as archive:
            names = (f"{SEQUENCE}/{frame:05d}.png" for frame in range(FRAMES_AT_4K))
            return {name: resized(archive.read(prefix + name), (3840, 2160)) for name in names}

    def speckled(png: bytes) -> bytes:
        clean = Image.open(BytesIO(png))
        ids = np.array(clean)
        specks = random.integers(ids.size, size=int(SPECKLE * ids.size))
        ids.flat[specks] = random.integers(1, max(int(ids.max()), 1) + 1, len(specks))
        clean.frombytes(ids.tobytes())
        clean.save(file := BytesIO(), "PNG")
        return file.getvalue()

    truth = zipped(folder / "4k-truth.zip", at_4k(files.truth, TRUE_MASKS).items())

    def scoring(name: str, masks: dict[str, bytes]) -> Work:
        return Job(zipped(folder / f"4k-{name}.zip", masks.items()), truth, "semi-supervised").call

    clean = at_4k(files.semi_supervised, "")
    noisy = scoring("speckled", {name: speckled(png) for name, png in clean.items()})
    return _growth(f"4K with {SPECKLE:.1%} speckle", noisy, ("clean", scoring("clean", clean)), 2.5, runs)


def _growth(work: str, harder: Work, base: tuple[str, Work], most: float, runs: int) -> Figure:
    """Compare two calls in this process. A command's start would hide much of the difference."""
    rounds = [(_cost(harder), _cost(base[1])) for _ in range(runs)]
    hard, easy = (Cost(*map(median, zip(*costs, strict=True))) for costs in zip(*rounds, strict=True))
    ratio = hard.seconds / easy.seconds
    peer, result = f"{base[0]}: {_shown(easy)}", f"{ratio:.2f} times the time"
    return Figure(work, _shown(hard), peer, result, f"under {most}", ratio < most)


def _cost(work: Work) -> Cost:
    before = time.process_time()
    return Cost(seconds(work), time.process_time() - before)


def _shown(cost: Cost) -> str:
    return f"{cost.seconds:.2f} s ({cost.cpu_seconds:.2f} of CPU)"

"""What the scorer is measured against: vos-benchmark, and the time needed just to inflate the masks."""

import os
import subprocess
import sys
import tempfile
import time
import zipfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from maskboard.scoring.archives.deflate import zlib
from maskboard.scoring.contract.batches import warm_allocator
from maskboard.scoring.masks import png

PROJECT = Path(__file__).resolve().parents[1]
CORES = 2
TRUE_MASKS = "DAVIS/Annotations/480p/"  # in the stand-in truth

_PEER = PROJECT / ".tools" / "vos-benchmark"
_PEER_VERSION = "0.1.0"
_PEER_SCRIPT = (
    "import sys; from vos_benchmark.benchmark import benchmark; "
    f"benchmark([sys.argv[1]], [sys.argv[2]], num_processes={CORES}, verbose=False)"
)


@dataclass(frozen=True)
class StandIn:
    """A truth of DAVIS 2017 val's size, with real results for it."""

    truth: Path
    semi_supervised: Path
    unsupervised: Path


def data_folder() -> Path:
    data = Path(os.environ.get("MASKBOARD_TEST_DATA") or PROJECT.parent / "shared" / "data")
    if not data.is_dir():
        raise FileNotFoundError(f"The benchmarks need the DAVIS data: set MASKBOARD_TEST_DATA (not {data})")
    return data


def stand_in() -> StandIn:
    data = data_folder()
    results = data / "results" / "2017"
    return StandIn(data / "truth" / "davis2017-standin.zip", results / "osvos.zip", results / "rvos.zip")


def peer_run() -> float:
    """Seconds for one whole run of vos-benchmark on the stand-in set, semi-supervised, in two processes.

    The first call installs the peer and unpacks the zips for it; neither is in the seconds returned.
    """
    python, folder = _peer_python(), Path(_unpacked().name)
    truth = folder / "truth" / "DAVIS" / "Annotations" / "480p"
    start = time.perf_counter()
    subprocess.run([python, "-P", "-c", _PEER_SCRIPT, truth, folder / "results"], check=True)
    return time.perf_counter() - start


def inflate_floor(results: Path | None = None, truth: Path | None = None) -> float:
    """Seconds that one thread needs just to inflate the pixels of both sides' PNGs, which are in memory."""
    streams = [
        *_pixel_streams(results or stand_in().semi_supervised, ""),
        *_pixel_streams(truth or stand_in().truth, TRUE_MASKS),
    ]
    warm_allocator()
    start = time.perf_counter()
    for stream, size in streams:
        zlib.decompress(stream, zlib.MAX_WBITS, size)
    return time.perf_counter() - start


@cache
def _pixel_streams(path: Path, folder: str) -> list[tuple[bytes, int]]:
    """Each PNG's compressed pixels, and the size that they inflate to."""
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if name.startswith(folder) and name.endswith(".png")]
        streams = [png.parse(archive.read(name)).pixels for name in names]
    return [(stream, len(zlib.decompress(stream))) for stream in streams]


@cache
def _peer_python() -> Path:
    python = _PEER / "bin" / "python"
    probe = [str(python), "-P", "-c", "import vos_benchmark.benchmark"]
    if not python.exists() or subprocess.run(probe, capture_output=True).returncode:
        subprocess.run([sys.executable, "-m", "venv", "--clear", _PEER], check=True)
        install = [str(python), "-m", "pip", "install", "--quiet"]
        # It asks for the desktop build of OpenCV, which does not load on a server.
        subprocess.run([*install, "opencv-python-headless", "scikit-image", "tqdm"], check=True)
        subprocess.run([*install, "--no-deps", f"vos-benchmark=={_PEER_VERSION}"], check=True)
    return python


@cache
def _unpacked() -> "tempfile.TemporaryDirectory[str]":
    """Unpack the zips for the peer, into a folder that is removed when the process ends."""
    folder = tempfile.TemporaryDirectory(prefix="maskboard-peer-")
    for name, path in (("truth", stand_in().truth), ("results", stand_in().semi_supervised)):
        with zipfile.ZipFile(path) as archive:
            archive.extractall(Path(folder.name, name))
    return folder

"""Each referring protocol, from PNGs and from a results.json, beside mevis from PNGs on the same masks."""

import json
import tempfile
from pathlib import Path

from benchmarks.figures import Figure, median_seconds
from benchmarks.peers import stand_in
from benchmarks.protocols import Split, looped_clip, remembering_encoder, zipped
from benchmarks.scorer import Job
from maskboard.scoring.protocols import PROTOCOLS
from maskboard.scoring.protocols.common.examples import example_json, example_results, example_truth

MAX_TIME_RATIO = 1.25
SPLIT = Split(targets=60, frames=65, width=1280, height=720)
PEER = "`mevis` from PNGs"


def measure(runs: int) -> list[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        jobs = _jobs(Path(folder))
        took = median_seconds({work: job.call for work, job in jobs.items()}, runs)
    peer = took.pop(PEER)
    return [
        Figure(
            work,
            f"{seconds:.2f} s",
            f"{PEER}: {peer:.2f} s",
            f"{seconds / peer:.2f} times the time",
            f"at most {MAX_TIME_RATIO}",
            seconds <= MAX_TIME_RATIO * peer,
        )
        for work, seconds in took.items()
    ]


def _jobs(folder: Path) -> dict[str, Job]:
    data, encode, jobs = stand_in(), remembering_encoder(), {}
    true = looped_clip(data.truth, "DAVIS/Annotations/480p/", SPLIT)
    videos = [f"clip-{place}" for place in range(SPLIT.targets // int(true[0].max()))]
    truth = dict.fromkeys(videos, true)
    predicted = dict.fromkeys(videos, looped_clip(data.semi_supervised, "", SPLIT))
    for name in ("mevis", "revos", "ref-sav", "reason-vos", "long-rvos"):
        protocol, files = PROTOCOLS[name], dict(example_truth(PROTOCOLS[name], truth, encode))
        for path in (path for path in files if path.endswith("valid_.json")):
            files[path] = _with_targets_only(files[path])
        download = zipped(folder / f"{name}-truth.zip", files.items())
        pngs = zipped(folder / f"{name}.zip", example_results(protocol, truth, predicted, encode))
        (folder / f"{name}.json").write_text(json.dumps(example_json(protocol, truth, predicted)))
        jobs[f"`{name}` from PNGs"] = Job(pngs, download, name)
        jobs[f"`{name}` from JSON"] = Job(folder / f"{name}.json", download, name)
    return jobs


def _with_targets_only(content: bytes) -> bytes:
    """Drop the expressions that have no target, so that every protocol scores the same masks."""
    metadata = json.loads(content)
    for video in metadata["videos"].values():
        video["expressions"] = {key: about for key, about in video["expressions"].items() if about["anno_id"]}
    return json.dumps(metadata).encode()

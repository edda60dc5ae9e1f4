"""A valid submission that finds nothing, made from a manifest alone."""

import io
import json
import zipfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from PIL import Image

from maskboard.scoring.archives.packing import member
from maskboard.scoring.contract.json_benchmark import JsonBenchmark, PublicFacts
from maskboard.scoring.truth.manifest import Manifest


def write_sample(manifest: Manifest, dest: Path) -> None:
    with zipfile.ZipFile(dest, "w") as archive:
        for path, content in sample_files(manifest):
            archive.writestr(member(path, zipfile.ZIP_DEFLATED), content)


def sample_files(manifest: Manifest) -> Iterator[tuple[str, bytes]]:
    """The path and the content of each file of the sample."""
    protocol, empty_mask = manifest.protocol, cache(_empty_mask)
    if isinstance(protocol, JsonBenchmark):
        results = protocol.empty_results(PublicFacts(manifest.sequences, manifest.public))
        yield "results.json", json.dumps(results).encode()
        return
    for run in protocol.masks.runs or [""]:
        for sequence in manifest.sequences.values():
            by_target = {target.name: target.frames for target in sequence.targets}
            for target, frames in (by_target if protocol.per_target else {"": sequence.frames}).items():
                for frame in frames:
                    path = "/".join(
                        filter(None, [run, sequence.name, target, sequence.naming.file_name(frame)])
                    )
                    yield path, empty_mask(sequence.width, sequence.height)


def _empty_mask(width: int, height: int) -> bytes:
    file = io.BytesIO()
    Image.new("L", (width, height)).save(file, "PNG")
    return file.getvalue()

"""The zip that a server keeps of one split.

It has one layout for every protocol: Annotations/, JPEGImages/ and Scribbles/, each with a folder a
sequence. truth.json describes the sequences and their targets. A `JsonBenchmark` has instead one file
a video in Annotations/, named by its digest.
"""

import json
import zipfile
from contextlib import closing
from pathlib import Path
from typing import Any

from maskboard.scoring.archives.packing import member, replacing
from maskboard.scoring.archives.sources import Entry, Source
from maskboard.scoring.contract.base import Benchmark
from maskboard.scoring.contract.download import AnnotatedSequence, Download, unusable
from maskboard.scoring.contract.json_benchmark import JsonBenchmark
from maskboard.scoring.contract.targets import SequenceFacts
from maskboard.scoring.masks.run_lengths import RunLengthMasks
from maskboard.scoring.masks.stores import MaskStore, PngMasks
from maskboard.scoring.problems.findings import UnusableTruth
from maskboard.scoring.problems.limits import TRUTH_LIMITS
from maskboard.scoring.problems.messages import Flaw, Report, shown
from maskboard.scoring.truth.json_truth import HeldVideo, JsonTruth
from maskboard.scoring.truth.manifest import sequence_from_json, sequence_to_json
from maskboard.scoring.truth.opening import open_truth, open_truth_source
from maskboard.scoring.truth.reading import Truth

_INDEX = "truth.json"
_MASKS = "Annotations/"


def write_stored_truth(truth: Truth, sequences: list[SequenceFacts], dest: Path) -> None:
    with replacing(dest) as file, zipfile.ZipFile(file, "w") as archive:
        for sequence in sequences:
            files = truth.files[sequence.name]
            for path, content in files.masks.files_to_keep():
                archive.writestr(member(f"{_MASKS}{sequence.name}/{path}"), content)
            for folder, pattern, entries in (
                ("JPEGImages", "{:05d}.jpg", files.images),
                ("Scribbles", "{:03d}.json", files.scribbles),
            ):
                for number, entry in entries.items():
                    path = f"{folder}/{sequence.name}/{pattern.format(number)}"
                    archive.writestr(member(path), truth.read_file(entry))
        index = {"sequences": [sequence_to_json(s, list_targets=True) for s in sequences]}
        archive.writestr(member(_INDEX), json.dumps(index))


def write_json_truth(truth: JsonTruth, dest: Path) -> None:
    with replacing(dest) as file, zipfile.ZipFile(file, "w") as archive:
        for video in truth.held.values():
            archive.writestr(member(f"{_MASKS}{video.digest}.json.gz"), video.packed)
        secrets = [(video.targets, video.digest) for video in truth.held.values()]
        archive.writestr(member(_INDEX), json.dumps(truth.manifest.to_json() | {"videos": secrets}))


def open_stored_truth(path: Path, protocol: Benchmark, digest: str | None = None) -> Truth:
    """Open a stored truth. `digest` is the one that its import gave."""
    source = open_truth_source(path)
    try:
        truth = _open_by_index(source, protocol)
    except BaseException:
        source.close()
        raise
    if truth is None:  # Formats 1 and 2 stored a plain DAVIS truth with no index, as a valid download.
        source.close()
        truth = open_truth(path, protocol)
    truth.digest = digest
    return truth


def _open_by_index(source: Source, protocol: Benchmark) -> Truth | None:
    index = next((entry for entry in source.entries if entry.path == _INDEX), None)
    if index is None:
        return None
    described = _read_json(source, index)
    sequences = [sequence_from_json(s, protocol) for s in described["sequences"]]
    if isinstance(protocol, JsonBenchmark):
        with closing(source):
            held = _held_videos(source, sequences, described["videos"])
        return JsonTruth(protocol, held, described.get("public", {}))
    download = Download(source, None, "", Report())
    files = {
        s.name: AnnotatedSequence(
            s.frames,
            _masks(download, s, protocol),
            images=download.beside_masks(_MASKS, s.name),
            scribbles=download.scribbles(_MASKS, s.name),
        )
        for s in sequences
    }
    return Truth(source, protocol, files, sequences)


def _held_videos(
    source: Source, sequences: list[SequenceFacts], secrets: list[tuple[int, str]]
) -> dict[str, HeldVideo]:
    entries, held = {entry.path: entry for entry in source.entries}, {}
    for facts, (targets, digest) in zip(sequences, secrets, strict=True):
        if not (entry := entries.get(f"{_MASKS}{digest}.json.gz")):
            raise unusable("damaged_truth", f"The stored truth has lost {shown(facts.name)}.")
        held[facts.name] = HeldVideo(facts, targets, digest, _read(source, entry))
    return held


def _masks(download: Download, sequence: SequenceFacts, protocol: Benchmark) -> MaskStore:
    folder, source = _MASKS + sequence.name, download.source
    needed = {t.name: t.frames for t in sequence.targets} if protocol.per_target else {"": sequence.frames}
    strings = {
        e.name.removesuffix(".json"): e for e in download.folders.get(folder, ()) if e.name.endswith(".json")
    }
    if strings.keys() == needed.keys():
        return RunLengthMasks(
            sequence.geometry, list(needed), lambda target: _read_json(source, strings[target])
        )
    files = {
        target: download.numbered_files(f"{folder}/{target}".rstrip("/"), ("png",), sequence.name)
        for target in needed
    }
    # A zip's checksums cover its files but not their names, and a lost mask would be scored as empty.
    if any(not files[target].keys() >= set(frames) for target, frames in needed.items()):
        raise unusable("damaged_truth", f"The stored truth has lost masks of {shown(sequence.name)}.")
    return PngMasks(source, files, TRUTH_LIMITS)


def _read_json(source: Source, entry: Entry) -> Any:
    return json.loads(_read(source, entry))


def _read(source: Source, entry: Entry) -> bytes:
    try:
        return source.read(entry, TRUTH_LIMITS.max_frame_bytes)
    except Flaw as flaw:
        raise UnusableTruth([flaw.about(f"In the truth, {shown(entry.path)}:")]) from None

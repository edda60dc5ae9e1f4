"""Opens a truth as it was downloaded: its protocol finds the files, and each sequence is described."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from maskboard.scoring.archives.json_files import open_json_source
from maskboard.scoring.archives.sources import Source
from maskboard.scoring.archives.zips import open_source
from maskboard.scoring.contract.base import Benchmark
from maskboard.scoring.contract.batches import split_frames
from maskboard.scoring.contract.download import AnnotatedSequence, Download, unusable
from maskboard.scoring.contract.json_benchmark import JsonBenchmark
from maskboard.scoring.contract.options import OBJECTS, SCORED_FRAMES, Option
from maskboard.scoring.contract.targets import SequenceFacts
from maskboard.scoring.masks.arrays import MasksBySequence
from maskboard.scoring.masks.bits import Ids
from maskboard.scoring.masks.ids import require_size
from maskboard.scoring.problems.findings import UnusableTruth
from maskboard.scoring.problems.limits import TRUTH_LIMITS
from maskboard.scoring.problems.messages import Flaw, Report, listed, near_name, plural, shown
from maskboard.scoring.protocols import protocol_of
from maskboard.scoring.truth.from_arrays import find_in_arrays
from maskboard.scoring.truth.json_truth import JsonTruth
from maskboard.scoring.truth.reading import TRUTH_ADVICE, Truth, TruthOrigin, read_with_flaws, within_sequence
from maskboard.scoring.truth.resemblance import resemblance

_OPTION_ADVICE = {
    "scored_frames": "The first and last frames are not scored. To score them, use `--scored-frames all`, or "
    "`scored_frames: all` on a track.",
    "objects": "Objects are counted in the first frame. To count them in every frame, use "
    "`--objects any-frame`, or `objects: any-frame` on a track.",
}


class UnknownSequences(ValueError):
    """The part that was asked for is no part of the truth."""


def open_truth(
    path: Path | MasksBySequence,
    protocol: Benchmark | str,
    *,
    subset: str | None = None,
    resolution: str = "480p",
    sequences: Iterable[str] | None = None,
) -> Truth:
    """Open a folder, a zip or arrays. This reads only each sequence's ends; `import_truth` checks them all.

    `sequences` names a part of the split. Raises UnusableTruth, or UnknownSequences.
    """
    protocol, problems = protocol_of(protocol), Report(TRUTH_ADVICE)
    if isinstance(path, Mapping):
        files = find_in_arrays(path, protocol, problems)
        described = _describe_all(files, sequences, protocol, problems)
        truth = Truth(None, protocol, files, described, origin=TruthOrigin(tuple(files), subset, resolution))
    else:
        truth = open_usable_part(path, protocol, subset, resolution, problems, sequences)
    if problems:
        truth.close()
        raise truth.refusal(problems)
    return truth


def open_usable_part(
    path: Path,
    protocol: Benchmark,
    subset: str | None,
    resolution: str,
    problems: Report,
    sequences: Iterable[str] | None = None,
) -> Truth:
    """Open a truth without the sequences that cannot be used, which are described in `problems`."""
    source = open_truth_source(path, or_bare_json=isinstance(protocol, JsonBenchmark))
    try:
        location = path.resolve().as_posix() if path.is_dir() else ""
        download = Download(source, subset, resolution, problems, location)
        download.warnings += (lookalike := resemblance(download, protocol))
        try:
            if isinstance(protocol, JsonBenchmark):
                with closing(source):
                    whole = JsonTruth.read(download, protocol)
                return whole if sequences is None or problems else whole.part(_chosen(whole.held, sequences))
            files = protocol.find_truth(download)
        except UnusableTruth as refusal:
            raise UnusableTruth([*download.other_image_formats(), *refusal.problems, *lookalike]) from None
        described = _describe_all(files, sequences, protocol, problems)
        origin = TruthOrigin(tuple(files), download.split, resolution, frozenset(download.unannotated))
        return Truth(source, protocol, files, described, download.warnings, origin)
    except BaseException:
        source.close()
        raise


def open_truth_source(path: Path, *, or_bare_json: bool = False) -> Source:
    if not path.exists():
        raise unusable("truth_not_found", f"The truth was not found at {shown(str(path), 200)}.")
    try:
        return (open_json_source if or_bare_json else open_source)(path, TRUTH_LIMITS)
    except Flaw as flaw:
        raise UnusableTruth([flaw.about("The truth", whole=True)]) from None


def _describe_all(
    files: Mapping[str, AnnotatedSequence],
    wanted: Iterable[str] | None,
    protocol: Benchmark,
    problems: Report,
) -> list[SequenceFacts]:
    if not files and not problems:
        raise unusable("no_scored_frames", "The truth has no target with a frame to score.")
    described = []
    # A truth with problems is refused for those, and may seem to lack a sequence because of them.
    for name in files if wanted is None or problems else _chosen(files, wanted):
        try:
            described.append(_describe(name, files[name], protocol))
        except Flaw as flaw:
            problems.add_flaw(name, flaw)
    return described


def _chosen(names: Collection[str], wanted: Iterable[str]) -> list[str]:
    """The wanted sequences in the truth's order, so that the order of asking changes nothing."""
    asked = {wanted} if isinstance(wanted, str) else set(map(str, wanted))
    if not asked:
        raise UnknownSequences("Name at least one sequence to score.")
    if unknown := sorted(asked.difference(names)):
        hint = near_name(unknown[0], names)
        raise UnknownSequences(
            f"The truth has no sequence {listed(unknown)}{hint}. It has {listed(names, 8)}."
        )
    return [name for name in names if name in asked]


def _describe(name: str, annotated: AnnotatedSequence, protocol: Benchmark) -> SequenceFacts:
    frames, targets = annotated.frames, annotated.targets
    one_is_enough = protocol.option("scored_frames") == "all" and not protocol.masks.gives_first_frame
    if len(frames) == 1 and not (targets or one_is_enough):
        raise Flaw("first_frames_only", f"only frame {frames[0]:05d} is annotated")
    scored = (
        tuple(sorted({f for t in targets for f in t.frames})) if targets else protocol.scored_frames(frames)
    )
    if not scored:
        raise Flaw(
            "no_scored_frames",
            f"it has {plural(len(frames), 'frame')}, and none to score",
            _option_for(protocol, SCORED_FRAMES),
        )

    size, *others = annotated.masks.end_sizes()
    try:
        # Otherwise a first frame of the wrong size would be blamed on teams.
        require_size(others[-1] if others else size, size, TRUTH_LIMITS)
    except Flaw as flaw:
        raise within_sequence(flaw) from None
    sequence = SequenceFacts(name, frames, scored, size.width, size.height, targets, annotated.naming)
    video = annotated.video_frames or annotated.images
    if len(video) > len(frames) and len(video) == max(video) - min(video) + 1:
        sequence = replace(sequence, video_end=max(video))

    def read(wanted: tuple[int, ...]) -> Iterator[tuple[int, Ids]]:
        for batch in split_frames(sequence, wanted):
            masks, flaws = read_with_flaws(annotated.masks, batch, protocol)
            if flaws:
                raise flaws[min(flaws)]
            yield from zip(batch.frames, masks.ids, strict=True)

    if targets:
        return sequence
    try:
        found = protocol.find_targets(sequence, read)
    except Flaw as flaw:
        if flaw.code == "no_objects":
            flaw.fix = _option_for(protocol, OBJECTS)
        raise
    if not (with_frames := tuple(target for target in found if target.frames)):
        raise Flaw("no_scored_frames", "its objects enter too late", _option_for(protocol, SCORED_FRAMES))
    unscored = tuple(int(target.name) for target in found if not target.frames)
    return replace(sequence, targets=with_frames, unscored_ids=unscored)


def _option_for(protocol: Benchmark, option: Option) -> str:
    """Advice that names an option, where the protocol has it and it is not yet in use."""
    offered = option in protocol.choices and option.name not in protocol.options
    return _OPTION_ADVICE[option.name] if offered else ""

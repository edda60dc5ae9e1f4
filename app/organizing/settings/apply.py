"""Make a challenge match its file."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from sqlalchemy import ColumnElement, select

from maskboard.app.accounts.models import User
from maskboard.app.challenges.access import find_challenge, new_challenge
from maskboard.app.challenges.challenge_file import MAX_FILE_BYTES, parse_challenge_file
from maskboard.app.challenges.content.images import CheckedImage
from maskboard.app.challenges.models import Challenge, Phase, StoredTruth, Track
from maskboard.app.challenges.spec import AttributesSpec, ChallengeSpec, TrackSpec, TruthSpec
from maskboard.app.challenges.truths import read_attributes, store_truth
from maskboard.app.kit.backend import Db
from maskboard.app.kit.database import JsonObject
from maskboard.app.kit.errors import AppError, InvalidInput
from maskboard.app.organizing import changes
from maskboard.app.organizing.content import rules
from maskboard.app.organizing.content.files import read_face
from maskboard.scoring.analysis.attributes import Attributes
from maskboard.scoring.benchmark.base import Benchmark
from maskboard.scoring.protocols import Protocol


@dataclass(frozen=True)
class ResolvedTruth:
    """The truth and attributes that a phase's `truth` block names. Each is None if it was not found."""

    truth: StoredTruth | None = None
    attributes: JsonObject | None = None  # from a file of their own


ResolvedTruths = Mapping[tuple[str, str], ResolvedTruth]  # by track and phase


def apply_file(db: Db, file: Path) -> Challenge:
    """For the command line alone: the file may name any path on this machine."""
    spec = parse_challenge_file(_head(file))
    images = read_face(db, spec, file.parent)

    @cache
    def stored(path: str, benchmark: Benchmark, subset: str | None, resolution: str) -> StoredTruth:
        return store_truth(db, _existing(file, path), benchmark, subset, resolution)

    def resolve(source: TruthSpec, benchmark: Benchmark) -> ResolvedTruth:
        truth = None
        if source.path:
            truth = stored(source.path, benchmark, source.set, source.resolution)
            if source.digest and source.digest != truth.digest:
                raise InvalidInput(f"The truth at that path has another digest, {truth.digest}.")
        elif source.digest and not (truth := with_digest(db, source.digest, benchmark)):
            raise InvalidInput(
                "This server holds no truth with that digest for the track's protocol and options. "
                "Give the truth's path."
            )
        if isinstance(source.attributes, str):
            return ResolvedTruth(truth, read_attributes(_head(_existing(file, source.attributes))))
        return ResolvedTruth(truth)

    resolved = resolve_truths(spec, resolve)
    challenge = find_challenge(db, spec.slug) or new_challenge(db, spec.slug)
    with changes.editing(db, challenge):
        apply_spec(db, None, challenge, spec, resolved, images)
        changes.publish(db, None, challenge)
    return challenge


def with_digest(
    db: Db, digest: str, benchmark: Benchmark, *conditions: ColumnElement[bool]
) -> StoredTruth | None:
    """A truth that was imported under other options would be scored by those, so it is not found."""
    held = select(StoredTruth).where(
        StoredTruth.digest == digest,
        StoredTruth.protocol == Protocol(benchmark.name),
        StoredTruth.file.has(removed_at=None),
    )
    truth = db.scalar(held.where(*conditions).order_by(StoredTruth.id.desc()).limit(1))
    return truth if truth and truth.benchmark == benchmark else None


def resolve_truths(
    spec: ChallengeSpec, resolve: Callable[[TruthSpec, Benchmark], ResolvedTruth]
) -> ResolvedTruths:
    """Every phase's truth, or one error that lists each fault."""
    resolved, faults = {}, []
    for track in spec.tracks:
        for phase in track.phases:
            try:
                if phase.truth:
                    resolved[track.slug, phase.slug] = resolve(phase.truth, track.benchmark)
            except AppError as error:
                faults.append(f"The truth of {track.slug}/{phase.slug} cannot be used:\n{error}")
    if faults:
        raise InvalidInput("\n\n".join(faults), code="unusable_truth")
    return resolved


def apply_spec(
    db: Db,
    actor: User | None,
    challenge: Challenge,
    spec: ChallengeSpec,
    resolved: ResolvedTruths,
    images: Sequence[CheckedImage],
) -> None:
    """Call it inside `service.editing`."""
    changes.configure_challenge(db, actor, challenge, spec)
    rules.apply_pages(db, actor, challenge, spec.pages)
    rules.put_images(db, actor, challenge, images)
    tracks = {track.slug: track for track in challenge.tracks}
    for position, track_spec in enumerate(spec.tracks):
        track = tracks.pop(track_spec.slug, None) or Track(slug=track_spec.slug, challenge=challenge)
        track.position = position
        changes.configure_track(db, actor, track, track_spec)
        _apply_phases(db, actor, track, track_spec, resolved)
    for track in tracks.values():
        changes.remove_track(db, actor, track)
    challenge.tracks.sort(key=lambda track: track.position)


def _apply_phases(
    db: Db, actor: User | None, track: Track, spec: TrackSpec, resolved: ResolvedTruths
) -> None:
    phases = {phase.slug: phase for phase in track.phases}
    for position, phase_spec in enumerate(spec.phases):
        phase = phases.pop(phase_spec.slug, None) or Phase(slug=phase_spec.slug, track=track)
        phase.position = position
        changes.configure_phase(db, actor, phase, phase_spec)
        if phase_spec.truth:
            _apply_truth(db, actor, phase, phase_spec.truth, resolved[track.slug, phase.slug])
    for phase in phases.values():
        changes.remove_phase(db, actor, phase)
    track.phases.sort(key=lambda phase: phase.position)


def _apply_truth(
    db: Db, actor: User | None, phase: Phase, source: TruthSpec, resolved: ResolvedTruth
) -> None:
    if resolved.truth is None:
        if phase.truth is not None:
            # The block describes a different truth, so it must not make the phase's current one public.
            return
    elif source.path or phase.truth is None or phase.truth.digest != resolved.truth.digest:
        # A digest alone does not tell two copies apart, of which one may lack the video frames.
        changes.set_truth(db, actor, phase, resolved.truth)
    attributes = None
    if isinstance(source.attributes, AttributesSpec):
        attributes = Attributes.from_json(source.attributes.model_dump()).to_json()
    elif source.attributes is not None:
        attributes = resolved.attributes or phase.attributes
    changes.describe_truth(db, actor, phase, public=source.public, attributes=attributes)


def _head(path: Path) -> bytes:
    """Read just enough to tell that the file is too large, in case it is the truth's zip by mistake."""
    with path.open("rb") as file:
        return file.read(MAX_FILE_BYTES + 1)


def _existing(challenge_file: Path, named: str) -> Path:
    path = challenge_file.parent / os.path.expanduser(named)  # noqa: PTH111  (Path's raises for ~nobody)
    if not path.exists():
        raise InvalidInput(f"{path} does not exist. A path is absolute, or relative to the challenge file.")
    return path

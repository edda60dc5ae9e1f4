"""The rules for changing a challenge. The challenge file, the forms and the API all go through them.

None of these commits, so that a whole file is applied or refused as one. Call them inside `editing`.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from sqlalchemy import select
from sqlalchemy.exc import IntegrityError

from maskboard.app.accounts.models import User
from maskboard.app.audit.service import audit
from maskboard.app.challenges.models import Challenge, Phase, StoredTruth, Track
from maskboard.app.challenges.spec import ChallengeSettings, PhaseSettings
from maskboard.app.challenges.track_spec import TrackSettings
from maskboard.app.kit.backend import Db
from maskboard.app.kit.database import Base, JsonObject
from maskboard.app.kit.errors import Conflict
from maskboard.app.organizing.disclosure.comparing import comparing
from maskboard.app.organizing.disclosure.leaks import find_leaks, refuse_new_leaks
from maskboard.app.organizing.preview import Preview, changes_since, snapshot
from maskboard.app.submissions.models import Submission
from maskboard.app.submissions.queue import settling
from maskboard.app.submissions.queue.settling import round_rank_scores
from maskboard.app.web.prose import file_name

_DECIDE_THE_TRUTH = ("protocol", "scored_frames", "objects")  # A truth is imported for one choice of these.

Review = Callable[[Preview], None]  # sees what an edit would do, and raises to stop it


@contextmanager
def reviewing(db: Db, review: Review) -> Iterator[None]:
    """Show `review` each edit in this block, with all its changes, in place of the usual question."""
    db.info["review"] = review
    try:
        yield
    finally:
        del db.info["review"]


@contextmanager
def editing(db: Db, challenge: Challenge, part: Track | Phase | None = None) -> Iterator[None]:
    """Lock the challenge, then check, compare and save it. `part` was looked up before the lock."""
    try:
        with comparing(db, challenge) as comparison:
            if part is not None and part not in (*challenge.tracks, *challenge.phases):
                raise Conflict(f"{part.slug} was removed a moment ago.")
            if review := db.info.get("review"):
                before = snapshot(challenge)
                comparison.confirm = lambda found: review(Preview(found, changes_since(before, challenge)))
            leaks = find_leaks(db, challenge)
            yield
            db.flush()
            refuse_new_leaks(leaks, find_leaks(db, challenge))
    except IntegrityError:  # a slug was taken, or a first upload arrived, while this ran
        db.rollback()
        raise Conflict("Someone else's change came first. Nothing was saved; try again.") from None


def configure_challenge(
    db: Db, actor: User | None, challenge: Challenge, settings: ChallengeSettings
) -> None:
    values = settings.model_dump(include=set(ChallengeSettings.model_fields))
    values["logo"] = settings.logo and file_name(settings.logo)
    change_row(db, actor, challenge, challenge, challenge.slug, values)


def publish(db: Db, actor: User | None, challenge: Challenge, published: bool = True) -> None:
    change_row(db, actor, challenge, challenge, challenge.slug, {"published": published})


def configure_track(db: Db, actor: User | None, track: Track, settings: TrackSettings) -> None:
    values = settings.model_dump(include=set(TrackSettings.model_fields))
    for name in _DECIDE_THE_TRUTH:
        if track.id is not None and values[name] != getattr(track, name):
            _drop_truths(db, actor, track, name)
    changed = change_row(db, actor, track.challenge, track, track.slug, values)
    for phase in track.phases:
        if "stability" in changed:
            settling.measure_again(db, phase)
        if "rank_by" in changed:
            round_rank_scores(db, phase)


def _drop_truths(db: Db, actor: User | None, track: Track, setting: str) -> None:
    if any(has_submissions(db, phase) for phase in track.phases):
        message = f"The track {track.slug} has submissions, so its {setting} cannot change. Add a new track."
        raise Conflict(message, fields={setting: message})
    for phase in track.phases:
        if phase.truth is not None:
            details = {"digest": phase.truth.digest, "changed": setting}
            audit(db, actor, track.challenge, "phase.truth_dropped", phase.reference, **details)
        phase.truth = phase.pending_truth = None


def configure_phase(db: Db, actor: User | None, phase: Phase, settings: PhaseSettings) -> None:
    values = settings.model_dump(include=set(PhaseSettings.model_fields))
    values["decimals"] = None if settings.decimals == "full" else settings.decimals
    if "decimals" in _change_phase(db, actor, phase, values):
        round_rank_scores(db, phase)


def pause(db: Db, actor: User | None, phase: Phase, paused: bool) -> None:
    _change_phase(db, actor, phase, {"paused": paused})


def set_truth(db: Db, actor: User | None, phase: Phase, truth: StoredTruth) -> None:
    if truth is phase.truth:
        return
    if needs_rescore(db, phase, truth):
        require_rescorable(db, phase)
        raise Conflict(
            f"{phase.reference} has submissions, so its truth changes only through a rescore. Upload the new "
            f"truth at {phase.path}/truth on the server, preview the ranks, and switch. Nothing was changed.",
            code="rescore_needed",
        )
    phase.truth = truth
    audit(db, actor, phase.challenge, "phase.truth_set", phase.reference, digest=truth.digest)


def needs_rescore(db: Db, phase: Phase, truth: StoredTruth) -> bool:
    # A phase without a truth can hold only imported results.
    return phase.truth is not None and truth.digest != phase.truth.digest and has_submissions(db, phase)


def require_rescorable(db: Db, phase: Phase) -> None:
    if not phase.benchmark.takes_uploads and has_submissions(db, phase):
        raise Conflict(
            f"{phase.reference} has interactive sessions, which cannot be rescored: each scribble answered "
            "the masks before it, by the old truth. Close this phase, and add a new one for the new truth.",
            code="cannot_rescore",
        )


def describe_truth(
    db: Db, actor: User | None, phase: Phase, *, public: bool, attributes: JsonObject | None
) -> None:
    _change_phase(db, actor, phase, {"truth_is_public": public})
    if attributes != phase.attributes:
        before, after = (
            given["stability_sequences"] if given else None for given in (phase.attributes, attributes)
        )
        phase.attributes = attributes
        tagged = len(attributes["sequences"]) if attributes else None
        audit(db, actor, phase.challenge, "phase.attributes_set", phase.reference, sequences=tagged)
        if before != after:
            settling.measure_again(db, phase)


def remove_phase(db: Db, actor: User | None, phase: Phase) -> None:
    if has_submissions(db, phase):
        raise Conflict(
            f"{phase.reference} has submissions, so it cannot be removed. Give it a closing time instead.",
            code="has_submissions",
        )
    audit(db, actor, phase.challenge, "phase.removed", phase.reference)
    phase.track.phases.remove(phase)


def remove_track(db: Db, actor: User | None, track: Track) -> None:
    for phase in list(track.phases):
        remove_phase(db, actor, phase)
    audit(db, actor, track.challenge, "track.removed", track.slug)
    track.challenge.tracks.remove(track)


def has_submissions(db: Db, phase: Phase) -> bool:
    return db.scalar(select(Submission.id).where(Submission.phase_id == phase.id).limit(1)) is not None


def _change_phase(db: Db, actor: User | None, phase: Phase, values: Mapping[str, Any]) -> set[str]:
    return change_row(db, actor, phase.challenge, phase, phase.reference, values)


def change_row(
    db: Db,
    actor: User | None,
    challenge: Challenge,
    row: Base,
    subject: str,
    values: Mapping[str, Any],
    kind: str = "",
) -> set[str]:
    """Apply and audit the settings that differ, and return their names."""
    verb = "created" if row.id is None else "changed"
    changes = {name: [getattr(row, name), new] for name, new in values.items() if getattr(row, name) != new}
    for name, (_, new) in changes.items():
        setattr(row, name, new)
    if changes:
        db.add(row)
        db.flush()
        audit(db, actor, challenge, f"{kind or type(row).__name__.lower()}.{verb}", subject, **changes)
    return set(changes)

"""An organizer's changes to a challenge, its tracks and its phases: one at a time, and each committed."""

from collections.abc import Sequence
from typing import Any, TypeVar

from pydantic import ValidationError

from maskboard.app.accounts import codes
from maskboard.app.accounts.models import Organizer, User
from maskboard.app.challenges.access import new_challenge
from maskboard.app.challenges.content.images import CheckedImage
from maskboard.app.challenges.models import Challenge, Phase, Track
from maskboard.app.challenges.spec import (
    MAX_PHASES,
    MAX_TRACKS,
    ChallengeSettings,
    ChallengeSpec,
    PhaseSettings,
    settings_of,
)
from maskboard.app.challenges.track_spec import TrackSettings
from maskboard.app.kit.backend import Db
from maskboard.app.kit.database import Base, utcnow
from maskboard.app.kit.errors import Conflict, Forbidden, InvalidInput, NotFound
from maskboard.app.kit.text import Input
from maskboard.app.organizing import changes as rules
from maskboard.app.organizing.disclosure.comparing import name_settings
from maskboard.app.organizing.schemas import (
    ChallengeChanges,
    Changes,
    NewChallenge,
    NewPhase,
    NewTrack,
    PhaseChanges,
    TrackChanges,
)
from maskboard.app.organizing.settings.apply import ResolvedTruths, apply_spec
from maskboard.app.organizing.template import tracks_of
from maskboard.app.submissions.visibility import is_revealed

Settings = TypeVar("Settings", bound=Input)


def require_creator(db: Db, user: User) -> User:
    if not (user.is_admin or user.may_create_challenges):
        raise Forbidden("Ask one of this server's admins to let you create challenges.")
    codes.require_for_rights(db, user)
    return user


def create(db: Db, actor: User, new: NewChallenge) -> Challenge:
    spec = ChallengeSpec(**new.model_dump(exclude={"template"}), tracks=tracks_of(new.template))
    return create_draft(db, actor, spec, {}, [])


def create_draft(
    db: Db, actor: User, spec: ChallengeSpec, resolved: ResolvedTruths, images: Sequence[CheckedImage]
) -> Challenge:
    require_creator(db, actor)
    challenge = new_challenge(db, spec.slug)
    challenge.organizers = [Organizer(user=actor)]
    with rules.editing(db, challenge):
        apply_spec(db, actor, challenge, spec, resolved, images)
    return challenge


def change_challenge(db: Db, actor: User, challenge: Challenge, changes: ChallengeChanges) -> None:
    with rules.editing(db, challenge):
        rules.configure_challenge(db, actor, challenge, _changed(challenge, ChallengeSettings, changes))


def publish(db: Db, actor: User, challenge: Challenge, published: bool) -> None:
    name_settings(db, "published")
    with rules.editing(db, challenge):
        rules.publish(db, actor, challenge, published)


def get_track(challenge: Challenge, slug: str) -> Track:
    for track in challenge.tracks:
        if track.slug == slug:
            return track
    raise NotFound("This challenge has no such track.")


def add_track(db: Db, actor: User, challenge: Challenge, new: NewTrack) -> Track:
    with rules.editing(db, challenge):
        position = _next_position(challenge.tracks, new.slug, "track", MAX_TRACKS)
        track = Track(slug=new.slug, position=position, challenge=challenge)
        rules.configure_track(db, actor, track, new)
    return track


def change_track(db: Db, actor: User, track: Track, changes: TrackChanges) -> None:
    with rules.editing(db, track.challenge, track):
        rules.configure_track(db, actor, track, _changed(track, TrackSettings, changes))


def remove_track(db: Db, actor: User, track: Track) -> None:
    name_settings(db, "remove phase")
    with rules.editing(db, track.challenge, track):
        rules.remove_track(db, actor, track)


def add_phase(db: Db, actor: User, track: Track, new: NewPhase) -> Phase:
    with rules.editing(db, track.challenge, track):
        position = _next_position(track.phases, new.slug, "phase", MAX_PHASES)
        phase = Phase(slug=new.slug, position=position, track=track)
        rules.configure_phase(db, actor, phase, new)
    return phase


def change_phase(db: Db, actor: User, phase: Phase, changes: PhaseChanges) -> None:
    with rules.editing(db, phase.challenge, phase):
        rules.configure_phase(db, actor, phase, _changed(phase, PhaseSettings, changes))


def remove_phase(db: Db, actor: User, phase: Phase) -> None:
    name_settings(db, "remove phase")
    with rules.editing(db, phase.challenge, phase):
        rules.remove_phase(db, actor, phase)


def pause(db: Db, actor: User, phase: Phase, paused: bool) -> None:
    with rules.editing(db, phase.challenge, phase):
        rules.pause(db, actor, phase, paused)


def reveal(db: Db, actor: User, phase: Phase) -> None:
    with rules.editing(db, phase.challenge, phase):
        if not is_revealed(phase):
            now = PhaseChanges(reveal_at=utcnow().replace(microsecond=0))
            rules.configure_phase(db, actor, phase, _changed(phase, PhaseSettings, now))


def _changed(row: Base, model: type[Settings], changes: Changes) -> Settings:
    """Validate all the settings together, because a change can clash with one that is not changed."""
    current: dict[str, Any] = settings_of(row, model)
    try:
        return model.model_validate(changes.onto(current))
    except ValidationError as error:
        raise InvalidInput.from_validation(error.errors()) from None


def _next_position(siblings: Sequence[Track | Phase], slug: str, kind: str, limit: int) -> int:
    if any(sibling.slug == slug for sibling in siblings):
        raise _slug_taken(f"There is a {kind} {slug} already. Choose another short name.")
    if len(siblings) >= limit:
        raise Conflict(f"There can be at most {limit} {kind}s.")
    return max((sibling.position + 1 for sibling in siblings), default=0)


def _slug_taken(message: str) -> Conflict:
    return Conflict(message, code="slug_taken", fields={"slug": message})

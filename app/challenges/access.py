"""Find a challenge or a part of one by name, and say which challenges a user may see."""

from sqlalchemy import ColumnElement, or_, select, true
from sqlalchemy.orm import contains_eager

from maskboard.app.accounts import codes
from maskboard.app.accounts.models import Organizer, User
from maskboard.app.challenges.content.models import ChallengeImage, ChallengePage
from maskboard.app.challenges.downloads.models import HostedFile
from maskboard.app.challenges.models import Challenge, Phase, Track
from maskboard.app.kit.backend import Db
from maskboard.app.kit.database import lock
from maskboard.app.kit.errors import Conflict, NotFound


def organized_by(user: User) -> ColumnElement[bool]:
    return true() if user.is_admin else Challenge.organizers.any(Organizer.user_id == user.id)


def visible_to(db: Db, user: User | None) -> ColumnElement[bool]:
    if user is None or codes.rights_are_withheld(db, user):
        return Challenge.published.is_(True)
    return or_(Challenge.published, organized_by(user))


def find_challenge(db: Db, slug: str) -> Challenge | None:
    return db.scalar(select(Challenge).where(Challenge.slug == slug))


def new_challenge(db: Db, slug: str) -> Challenge:
    """Make an unsaved challenge, unless its short name is taken in any letter case."""
    if taken := db.scalar(select(Challenge.slug).where(Challenge.slug_key == slug.lower())):
        why = "" if taken == slug else f": it differs from {taken} by letter case alone"
        message = f"The short name {slug} is taken{why}. Choose another."
        raise Conflict(message, code="slug_taken", fields={"slug": message})
    return Challenge(slug=slug, slug_key=slug.lower())


def get_challenge(db: Db, slug: str) -> Challenge:
    challenge = find_challenge(db, slug)
    if challenge is None:
        raise no_challenge(slug)
    return challenge


def get_phase(db: Db, challenge: Challenge, track: str, phase: str) -> Phase:
    named_phase = db.scalar(
        select(Phase)
        .join(Track)
        .options(contains_eager(Phase.track).lazyload(Track.challenge))
        .where(Track.challenge_id == challenge.id, Track.slug == track, Phase.slug == phase)
    )
    if named_phase is None:
        known = ", ".join(other.reference for other in challenge.phases) or "none yet"
        raise NotFound(
            f"There is no phase {challenge.slug}/{track}/{phase}. This challenge's phases: {known}."
        )
    return named_phase


def get_page(challenge: Challenge, slug: str) -> ChallengePage:
    for page in challenge.pages:
        if page.slug == slug:
            return page
    raise NotFound("This challenge has no such page. It may have been removed.")


def get_image(challenge: Challenge, name: str) -> ChallengeImage:
    if (image := challenge.image(name)) is None:
        raise NotFound("This challenge has no such image. It may have been removed.")
    return image


def get_file(challenge: Challenge, name: str) -> HostedFile:
    if (hosted := challenge.file(name)) is None:
        raise NotFound("This challenge has no such file. It may have been removed.")
    return hosted


def no_challenge(slug: str) -> NotFound:
    return NotFound(f"There is no challenge {slug!r}.")


def lock_challenge(db: Db, challenge: Challenge) -> None:
    """Hold off other edits, and results being recorded, until the commit."""
    lock(db, challenge)
    for track in challenge.tracks:
        db.refresh(track)
    for phase in sorted(challenge.phases, key=lambda phase: phase.id):
        lock(db, phase)

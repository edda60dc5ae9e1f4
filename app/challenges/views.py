"""Reading challenges."""

from sqlalchemy import Select, select
from sqlalchemy.orm import selectinload

from maskboard.app.accounts.models import User
from maskboard.app.challenges.access import visible_to
from maskboard.app.challenges.models import Challenge, Phase, Track
from maskboard.app.kit.backend import Db
from maskboard.app.kit.database import JsonObject
from maskboard.app.kit.errors import NotFound
from maskboard.scoring.truth.manifest import Manifest


def challenges(db: Db, user: User | None) -> Select[Challenge]:
    with_phases = selectinload(Challenge.tracks).selectinload(Track.phases)
    with_content = selectinload(Challenge.pages), selectinload(Challenge.images)
    return (
        select(Challenge)
        .where(visible_to(db, user))
        .options(with_phases, *with_content)
        .order_by(Challenge.id.desc())
    )


def manifest(phase: Phase) -> JsonObject:
    if phase.truth is None:
        raise NotFound("This phase has no manifest yet: the organizers are still preparing it.")
    return phase.truth.manifest


def example_paths(stored: JsonObject) -> list[str]:
    """The first two files of a submission that fits this manifest, if it is made of masks."""
    shortened = Manifest.from_json(stored | {"sequences": stored["sequences"][:1]})
    protocol, (sequence,) = shortened.protocol, shortened.sequences.values()
    if not protocol.has_pictures:
        return []
    folders, frames = [*protocol.masks.runs[:1], sequence.name], sequence.frames
    if protocol.per_target:
        folders.append(sequence.targets[0].name)
        frames = sequence.targets[0].frames
    return ["/".join([*folders, sequence.naming.file_name(frame)]) for frame in frames[:2]]

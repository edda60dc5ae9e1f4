"""Reading challenges."""

import hashlib
import json
from itertools import islice
from pathlib import Path

from sqlalchemy import Select, select
from sqlalchemy.orm import selectinload

from maskboard.app.accounts.models import User
from maskboard.app.challenges.access import visible_to
from maskboard.app.challenges.models import Challenge, Phase, Track
from maskboard.app.kit.backend import Db
from maskboard.app.kit.cache import cached
from maskboard.app.kit.database import JsonObject
from maskboard.app.kit.errors import NotFound
from maskboard.scoring.submission.sample import sample_files, write_sample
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
    return [path for path, _ in islice(sample_files(shortened), 2)] if shortened.protocol.has_pictures else []


def sample_zip(db: Db, phase: Phase) -> Path:
    """The phase's sample submission, in the cache."""
    if not phase.protocol.takes_uploads:
        raise NotFound("An interactive phase takes no zip, so it has no sample.")
    stored = manifest(phase)
    name = f"sample-{hashlib.sha256(json.dumps(stored).encode()).hexdigest()}.zip"
    db.commit()  # Writing a large sample should hold no transaction open.
    return cached(db.backend, name, lambda path: write_sample(Manifest.from_json(stored), path))

"""Keeps what each track remembers of its protocol up to date."""

from sqlalchemy import select

from maskboard.app.challenges.absent import facts_of
from maskboard.app.challenges.models import Track
from maskboard.app.kit.backend import Db
from maskboard.app.kit.logs import log


def remember_protocols(db: Db) -> None:
    """Store each installed protocol's facts with its tracks, and log those that are missing."""
    for track in db.scalars(select(Track)):
        if track.is_installed:
            track.protocol_facts = facts_of(track.protocol)
        else:
            log.warning("protocol_missing", protocol=track.protocol_name, track=track.path)
    db.commit()

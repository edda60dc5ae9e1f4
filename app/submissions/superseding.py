"""A failed submission is superseded once another upload of its file holds the attempt that it gave back."""

from collections.abc import Iterable

from sqlalchemy import select
from sqlalchemy.orm import aliased

from maskboard.app.kit.backend import Db
from maskboard.app.kit.files import StoredFile
from maskboard.app.submissions.models import Status, Submission


def successors(db: Db, listed: Iterable[Submission]) -> dict[int, str]:
    """For each that is superseded, by its id, the public id of the upload that stands in for it."""
    refunded = [one.id for one in listed if one.status == Status.FAILED and not one.holds_attempt]
    if not refunded:
        return {}
    other, other_file = aliased(Submission), aliased(StoredFile)
    same_place = (other.team_id == Submission.team_id) & (other.phase_id == Submission.phase_id)
    pairs = (
        select(Submission.id, other.public_id)
        .join(Submission.file)
        .join(other, same_place & other.holds_attempt)
        .join(other_file, other_file.id == other.file_id)
        .where(Submission.id.in_(refunded), other_file.sha256 == StoredFile.sha256)
    )
    return dict(db.execute(pairs).all())

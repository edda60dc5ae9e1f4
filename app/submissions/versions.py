"""Scores from another version of a protocol than the one installed. They stand, marked, until a rescore."""

from collections.abc import Collection

from sqlalchemy import select

from maskboard.app.challenges.models import Phase
from maskboard.app.kit.backend import Db
from maskboard.app.submissions.models import Evaluation, Status, Submission


def other_versions(db: Db, phase: Phase, submission_ids: Collection[int] | None = None) -> list[int]:
    """The other versions that scored these submissions, or else any of the phase's."""
    among = Submission.phase_id == phase.id if submission_ids is None else Submission.id.in_(submission_ids)
    versions = select(Evaluation.protocol_version).select_from(Submission).join(Submission.evaluation)
    scored = versions.where(among, Evaluation.status == Status.FINISHED)
    return sorted(db.scalars(scored.where(Evaluation.protocol_version != phase.protocol.version).distinct()))


def version_caveat(phase: Phase, versions: Collection[int]) -> str:
    return (
        f"Some scores are by version {' or '.join(map(str, versions))} of the {phase.protocol_name} "
        f"protocol, and new ones by version {phase.protocol.version}. The versions cannot be compared."
    )

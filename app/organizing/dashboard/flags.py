"""Submissions that deserve a look: a perfect score, or the same masks or file from two teams.

A flag is a query, so it follows merges and rescores, and goes once its cause is disqualified.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from sqlalchemy import (
    ColumnElement,
    CompoundSelect,
    Select,
    distinct,
    exists,
    false,
    func,
    literal,
    or_,
    select,
    union_all,
)
from sqlalchemy.orm import InstrumentedAttribute

from maskboard.app.challenges.models import Challenge
from maskboard.app.kit.backend import Db
from maskboard.app.kit.files import StoredFile
from maskboard.app.organizing.dashboard.schemas import FlaggedOut, FlagKind, FlagOut
from maskboard.app.submissions.models import Evaluation, Review, Submission, case_name
from maskboard.app.teams.models import Team
from maskboard.scoring.contract.columns import Column

_TOLERANCE = 1e-9  # A mean of perfect scores may be off in its last bits.
_SHARED: dict[FlagKind, InstrumentedAttribute[Any]] = {
    FlagKind.PERFECT_SCORE: Submission.public_id,
    FlagKind.SAME_MASKS: Evaluation.mask_digest,
    FlagKind.SAME_FILE: StoredFile.sha256,
}


def flags(
    db: Db, challenge: Challenge, offset: int, limit: int, *, dealt_with: bool = False
) -> tuple[list[FlagOut], int]:
    """One page of flags, newest first, and how many there are in all."""
    flag = _all_flags(challenge).subquery().c
    reviewed = exists().where(
        Review.challenge_id == challenge.id, Review.kind == flag.kind, Review.number == flag.latest
    )
    newest = (
        select(flag.kind, flag.shared, flag.latest, func.count().over().label("total"))
        .where(reviewed if dealt_with else ~reviewed)
        .order_by(flag.latest.desc(), flag.kind)
    )
    rows = db.execute(newest.offset(offset).limit(limit)).all()
    cases = {(FlagKind(kind), shared): case_name(kind, latest) for kind, shared, latest, _ in rows}
    members = _members(db, challenge, list(cases)) if cases else {}
    listed = [
        FlagOut(case=case, kind=key[0], submissions=members[key])
        for key, case in cases.items()
        if key in members
    ]
    return listed, rows[0].total if rows else 0


def newest_submission(db: Db, challenge: Challenge, kind: str, submission_id: int) -> Submission | None:
    """That submission, if it is the newest one in a flag of this kind."""
    flag = _all_flags(challenge).subquery().c
    flagged = db.scalar(select(flag.latest).where(flag.kind == kind, flag.latest == submission_id))
    return db.get(Submission, submission_id) if flagged else None


def _all_flags(challenge: Challenge) -> CompoundSelect[Any]:
    def of_kind(kind: FlagKind) -> Select[*tuple[Any, ...]]:
        latest = func.max(Submission.id).label("latest")
        return _by_shared_value(challenge, kind, latest).having(func.count().filter(~Team.is_baseline) > 0)

    def repeated(kind: FlagKind) -> Select[*tuple[Any, ...]]:
        # Few values occur twice. Finding them in one table first avoids most of the joins.
        column = _SHARED[kind]
        twice = select(column).group_by(column).having(func.count() > 1).correlate(None)
        return of_kind(kind).where(column.in_(twice)).having(func.count(distinct(Team.id)) > 1)

    might_be_perfect, is_perfect = _perfect_scores(challenge)
    return union_all(
        of_kind(FlagKind.PERFECT_SCORE).where(might_be_perfect).having(func.count().filter(is_perfect) > 0),
        repeated(FlagKind.SAME_FILE),
        repeated(FlagKind.SAME_MASKS).having(func.count(distinct(StoredFile.sha256)) > 1),
    )


def _perfect_scores(challenge: Challenge) -> tuple[ColumnElement[bool], ColumnElement[bool]]:
    """A quick condition on the rounded score, which spares parsing most exact scores, and the exact one."""
    phase_ids: defaultdict[tuple[Column, bool], list[int]] = defaultdict(list)
    for phase in challenge.phases:
        column = phase.protocol.perfect_column
        phase_ids[column, column == phase.ranking_column].append(phase.id)
    quick, exact = [], []
    for (column, ranks), ids in phase_ids.items():
        in_phases, threshold = Submission.phase_id.in_(ids), column.sign * column.best - _TOLERANCE
        quick.append(in_phases & (Submission.rank_score >= threshold) if ranks else in_phases)
        exact.append(in_phases & (Evaluation.scores[column.name].as_float() * column.sign >= threshold))
    return or_(false(), *quick), or_(false(), *exact)


def _members(
    db: Db, challenge: Challenge, keys: Sequence[tuple[FlagKind, str]]
) -> dict[tuple[FlagKind, str], list[FlaggedOut]]:
    firsts = union_all(
        *(
            _by_shared_value(challenge, kind, func.min(Submission.id).label("first"))
            .where(column.in_([shared for of_kind, shared in keys if of_kind == kind]))
            .group_by(Team.id)
            for kind, column in _SHARED.items()
        )
    ).subquery()
    rows = db.execute(
        select(firsts.c.kind, firsts.c.shared, Submission, Team)
        .join_from(firsts, Submission, Submission.id == firsts.c.first)
        .join(Submission.team)
        .order_by(Submission.id)
    )
    references = {phase.id: phase.reference for phase in challenge.phases}
    members = defaultdict(list)
    for kind, shared, submission, team in rows:
        members[FlagKind(kind), shared].append(
            FlaggedOut(
                submission_id=submission.public_id,
                team=team.name,
                baseline=team.is_unranked,
                phase=references[submission.phase_id],
                submitted_at=submission.created_at,
            )
        )
    return members


def _by_shared_value(
    challenge: Challenge, kind: FlagKind, aggregate: ColumnElement[int]
) -> Select[*tuple[Any, ...]]:
    return (
        select(literal(kind.value).label("kind"), _SHARED[kind].label("shared"), aggregate)
        .select_from(Submission)
        .join(Submission.team)
        .join(Submission.evaluation)
        .join(Submission.file, isouter=kind == FlagKind.PERFECT_SCORE)  # a session has none
        # IS TRUE keeps SQLite from starting at this index, and walking every submission.
        .where((Team.challenge_id == challenge.id).is_(True))
        .where(Team.disqualified_reason.is_(None), Submission.disqualified_reason.is_(None))
        .group_by(_SHARED[kind])
    )

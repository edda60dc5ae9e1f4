from typing import Annotated

from fastapi import APIRouter, Depends, Query

from maskboard.app.organizing.dashboard import failures, flags, service
from maskboard.app.organizing.dashboard.schemas import (
    CaseDecision,
    DashboardOut,
    FailureOut,
    FlagOut,
    TeamStorageOut,
)
from maskboard.app.submissions import views
from maskboard.app.submissions.dependencies import OwnSubmission
from maskboard.app.submissions.schemas import SubmissionOut
from maskboard.app.submissions.service import retry
from maskboard.app.submissions.storage import use_by_team
from maskboard.app.teams.dependencies import OrganizerViewer
from maskboard.app.web.paging import Items, PagingDep
from maskboard.app.web.paths import CHALLENGE, SUBMISSION
from maskboard.app.web.sessions import DbDep

router = APIRouter(tags=["Dashboard"])
DealtWith = Annotated[bool, Query(description="List those that are dealt with, in place of the open ones.")]


def _flags(
    db: DbDep, viewer: OrganizerViewer, paging: PagingDep, dealt_with: DealtWith = False
) -> list[FlagOut]:
    listed, total = flags.flags(db, viewer.challenge, paging.offset, paging.limit, dealt_with=dealt_with)
    paging.has_more = paging.offset + paging.limit < total
    return listed


def _failures(
    db: DbDep, viewer: OrganizerViewer, paging: PagingDep, dealt_with: DealtWith = False
) -> list[FailureOut]:
    return failures.present(db, paging.fetch(db, failures.failures(viewer.challenge, dealt_with=dealt_with)))


FlagsDep = Annotated[list[FlagOut], Depends(_flags)]
FailuresDep = Annotated[list[FailureOut], Depends(_failures)]


@router.get(CHALLENGE + "/dashboard")
def get_dashboard(db: DbDep, viewer: OrganizerViewer) -> DashboardOut:
    """The queue, the workers, submissions by day, and what needs an organizer."""
    return service.dashboard(db, viewer.challenge)


@router.get(CHALLENGE + "/failures")
async def list_failures(listed: FailuresDep, paging: PagingDep) -> Items[FailureOut]:
    """Runs that the server gave up on, with their cause. Newest first."""
    return paging.items(listed)


@router.get(CHALLENGE + "/flags")
async def list_flags(listed: FlagsDep, paging: PagingDep) -> Items[FlagOut]:
    """Perfect scores, and the same masks or file from several teams. Newest first."""
    return paging.items(listed)


@router.post(CHALLENGE + "/reviews", status_code=204)
def review_case(db: DbDep, viewer: OrganizerViewer, decision: CaseDecision) -> None:
    """Mark a flag or a failure as dealt with. A flag reopens by itself when another submission joins it."""
    service.review(db, viewer, decision)


@router.post(SUBMISSION + "/retry")
def retry_submission(db: DbDep, own: OwnSubmission) -> SubmissionOut:
    """Score a failed submission again. For organizers. One that was refunded needs a free attempt."""
    submission, viewer = own
    retry(db, viewer.require_organizer(), submission)
    return views.present(db, submission, viewer)


def _storage(db: DbDep, viewer: OrganizerViewer, paging: PagingDep) -> list[TeamStorageOut]:
    rows = db.execute(use_by_team(viewer.challenge).offset(paging.offset).limit(paging.limit + 1)).all()
    paging.has_more = len(rows) > paging.limit
    return [TeamStorageOut(team=name, used_bytes=size) for name, size in rows[: paging.limit]]


StorageDep = Annotated[list[TeamStorageOut], Depends(_storage)]


@router.get(CHALLENGE + "/storage")
async def list_storage(teams: StorageDep, paging: PagingDep) -> Items[TeamStorageOut]:
    """What each team keeps on the server. Largest first."""
    return paging.items(teams)

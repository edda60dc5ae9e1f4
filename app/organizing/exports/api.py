from fastapi import APIRouter, Request

from maskboard.app.challenges.schemas import ChallengeOut
from maskboard.app.organizing.exports import downloads, service
from maskboard.app.organizing.exports.schemas import ExportsOut
from maskboard.app.teams.dependencies import OrganizerViewer
from maskboard.app.web.paths import API, CHALLENGE
from maskboard.app.web.sessions import DbDep
from maskboard.app.web.urls import origin

router = APIRouter(tags=["Exports"])
router.include_router(downloads.router)


@router.get(CHALLENGE + "/exports")
def list_exports(request: Request, viewer: OrganizerViewer) -> ExportsOut:
    """Where to download this challenge's results."""
    return service.exports(viewer.challenge, origin(request) + API)


@router.post(CHALLENGE + "/archive")
def archive_challenge(db: DbDep, viewer: OrganizerViewer) -> ChallengeOut:
    """Close every phase. Nothing is deleted or revealed."""
    service.set_archived(db, viewer.require_organizer(), viewer.challenge, True)
    return ChallengeOut.model_validate(viewer.challenge)


@router.post(CHALLENGE + "/unarchive")
def unarchive_challenge(db: DbDep, viewer: OrganizerViewer) -> ChallengeOut:
    """Let each phase follow its own window again."""
    service.set_archived(db, viewer.require_organizer(), viewer.challenge, False)
    return ChallengeOut.model_validate(viewer.challenge)

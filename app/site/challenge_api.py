from dataclasses import asdict
from typing import Any

from fastapi import APIRouter

from maskboard.app.accounts.dependencies import MaybeUser
from maskboard.app.challenges import views
from maskboard.app.challenges.schemas import ChallengeOut, PhaseOut
from maskboard.app.teams.dependencies import AnyViewer, PhaseDep
from maskboard.app.web.paging import Items, PagingDep
from maskboard.app.web.paths import CHALLENGE, PHASE
from maskboard.app.web.sessions import DbDep

router = APIRouter(tags=["Challenges"])


@router.get("/challenges")
def list_challenges(db: DbDep, user: MaybeUser, paging: PagingDep) -> Items[ChallengeOut]:
    """Published challenges, and your own drafts."""
    return paging.items(
        [ChallengeOut.model_validate(challenge) for challenge in paging.fetch(db, views.challenges(db, user))]
    )


@router.get(CHALLENGE)
def get_challenge(viewer: AnyViewer) -> ChallengeOut:
    """A challenge, with its tracks and phases."""
    return ChallengeOut.model_validate(viewer.challenge)


@router.get(PHASE)
def get_phase(phase: PhaseDep) -> PhaseOut:
    """A phase's window, limits and rules of visibility."""
    return PhaseOut.model_validate(phase)


@router.get(PHASE + "/manifest")
def get_manifest(db: DbDep, phase: PhaseDep) -> dict[str, Any]:
    """The public facts that a submission is checked against: sequences, frames, sizes and limits."""
    return views.manifest(phase) | {"limits": asdict(db.settings.limits)}

"""Route dependencies that find the challenge and phase in a path, and what the user is to them."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends

from maskboard.app.accounts.dependencies import CurrentUser, MaybeUser
from maskboard.app.accounts.models import User
from maskboard.app.challenges.access import get_challenge, get_phase
from maskboard.app.challenges.models import Phase
from maskboard.app.kit.backend import Db
from maskboard.app.teams.viewers import Viewer, viewer_of
from maskboard.app.web.sessions import DbDep


@dataclass(frozen=True)
class PhaseAddress:
    """A phase's place in a path. Async routes look it up inside `Sessions.run`."""

    challenge: str
    track: str
    phase: str

    def look_up(self, db: Db, user: User | None) -> tuple[Phase, Viewer]:
        viewer = viewer_of(db, get_challenge(db, self.challenge), user)
        return get_phase(db, viewer.challenge, self.track, self.phase), viewer


async def _phase_address(challenge: str, track: str, phase: str) -> PhaseAddress:
    return PhaseAddress(challenge, track, phase)


def _viewer(db: DbDep, user: MaybeUser, challenge: str) -> Viewer:
    return viewer_of(db, get_challenge(db, challenge), user)


AnyViewer = Annotated[Viewer, Depends(_viewer)]


async def _known_viewer(_user: CurrentUser, viewer: AnyViewer) -> Viewer:
    return viewer


async def _organizer(_user: CurrentUser, viewer: AnyViewer) -> Viewer:
    viewer.require_organizer()
    return viewer


def _phase(db: DbDep, viewer: AnyViewer, track: str, phase: str) -> Phase:
    return get_phase(db, viewer.challenge, track, phase)


KnownViewer = Annotated[Viewer, Depends(_known_viewer)]
OrganizerViewer = Annotated[Viewer, Depends(_organizer)]
PhaseDep = Annotated[Phase, Depends(_phase)]
PhaseAddressDep = Annotated[PhaseAddress, Depends(_phase_address)]

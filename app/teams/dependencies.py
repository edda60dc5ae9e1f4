"""The paths of teams, and route dependencies that find a path's challenge and what the user is to it."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Path, Query

from maskboard.app.accounts.dependencies import CurrentUser, MaybeUser
from maskboard.app.accounts.models import User
from maskboard.app.challenges.access import get_challenge, get_phase
from maskboard.app.challenges.models import Phase
from maskboard.app.kit.backend import Db
from maskboard.app.teams.schemas import MAX_ID
from maskboard.app.teams.viewers import Viewer, viewer_of
from maskboard.app.web.paths import CHALLENGE, PHASE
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


OWN_TEAM = CHALLENGE + "/team"
INVITATION = CHALLENGE + "/invitations/{code}"
TEAMS = CHALLENGE + "/teams"
TEAM = TEAMS + "/{team}"
TEAM_IN_PHASE = PHASE + "/teams/{team}"

TeamId = Annotated[int, Path(alias="team", ge=1, le=MAX_ID)]
MemberId = Annotated[int, Path(alias="member", ge=1, le=MAX_ID)]
OtherTeamId = Annotated[int, Query(ge=1, le=MAX_ID, description="The id of the team that is absorbed.")]
Search = Annotated[
    str, Query(max_length=200, description="Part of a team's name, or of a member's name or affiliation.")
]

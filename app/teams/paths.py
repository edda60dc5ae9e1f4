"""The paths that the API and the pages share, and the parameters in them."""

from typing import Annotated

from fastapi import Path, Query

from maskboard.app.teams.schemas import MAX_ID
from maskboard.app.web.paths import CHALLENGE, PHASE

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

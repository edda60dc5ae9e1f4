"""Take a report, from the API or the form."""

from fastapi import Request

from maskboard.app.accounts.models import User
from maskboard.app.accounts.uploads import ReceivedFile, receive_file
from maskboard.app.challenges.models import Phase
from maskboard.app.kit.backend import Db
from maskboard.app.kit.database import utcnow
from maskboard.app.submissions.reports import service, views
from maskboard.app.submissions.reports.schemas import OwnReportOut
from maskboard.app.teams.dependencies import PhaseAddress
from maskboard.app.teams.models import Team
from maskboard.app.teams.service import get_team
from maskboard.app.teams.viewers import Viewer
from maskboard.app.web.sessions import sessions


async def receive(request: Request, address: PhaseAddress, team_id: int | None = None) -> OwnReportOut:
    """With `team_id`, an organizer files it for that team."""

    def look_up(db: Db, user: User) -> tuple[Phase, Viewer, Team | None]:
        phase, viewer = address.look_up(db, user)
        if team_id is None:
            return phase, viewer, viewer.team
        viewer.require_organizer()
        return phase, viewer, get_team(db, phase.challenge, team_id)

    def precheck(db: Db, user: User) -> None:
        service.require_may_send(db, *look_up(db, user), utcnow())

    def store(db: Db, user: User, file: ReceivedFile) -> OwnReportOut:
        phase, viewer, team = look_up(db, user)
        service.send(db, phase, viewer, team, file.content, file.arrived_at)
        return views.own_report(db, phase, viewer, team)

    return await receive_file(request, sessions(request).backend.settings.max_report_bytes, precheck, store)

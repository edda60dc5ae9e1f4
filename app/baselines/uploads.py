"""Take a baseline's zip, from the API or the form."""

from fastapi import Request

from maskboard.app.accounts.dependencies import identify
from maskboard.app.accounts.models import User
from maskboard.app.accounts.uploads import ReceivedFile
from maskboard.app.backend import Db
from maskboard.app.baselines import service
from maskboard.app.baselines.schemas import NewBaseline
from maskboard.app.submissions import views
from maskboard.app.submissions.schemas import SubmissionOut
from maskboard.app.submissions.uploads import as_upload
from maskboard.app.teams.dependencies import PhaseAddress
from maskboard.app.uploads.receiving import receive_zip
from maskboard.app.web.pages import parse_form
from maskboard.app.web.sessions import sessions


async def receive(request: Request, address: PhaseAddress, key: str | None = None) -> SubmissionOut:
    def precheck(db: Db, user: User) -> None:
        service.precheck(*address.look_up(db, user))

    def store(db: Db, user: User, file: ReceivedFile) -> SubmissionOut:
        name, upload = parse_form(NewBaseline, file.fields).name, as_upload(file, key)
        phase, viewer = address.look_up(db, user)
        return views.present(db, service.add(db, phase, viewer, name, upload), viewer)

    def recall(db: Db, upload_id: str) -> SubmissionOut | None:
        phase, viewer = address.look_up(db, identify(db, request))
        viewer.require_organizer()
        if earlier := service.sent_with_key(db, phase, key or upload_id):
            return views.present(db, earlier, viewer)
        return None

    max_bytes = sessions(request).backend.settings.max_upload_bytes
    return await receive_zip(request, address, max_bytes, precheck, store, recall)

"""Take an organizer's files, from the API or the forms."""

from collections.abc import Callable

from fastapi import Request

from maskboard.app.accounts.models import User
from maskboard.app.accounts.uploads import Answer, ReceivedFile, receive_file
from maskboard.app.challenges.challenge_file import MAX_FILE_BYTES
from maskboard.app.challenges.models import Phase
from maskboard.app.kit.backend import Db
from maskboard.app.organizing.changes import require_rescorable
from maskboard.app.organizing.schemas import ImportOptions, ImportOut, TruthOptions, TruthOut
from maskboard.app.organizing.settings import importing, truths, views
from maskboard.app.organizing.settings.service import require_creator
from maskboard.app.submissions.receiving import receive_zip
from maskboard.app.teams.dependencies import PhaseAddress
from maskboard.app.teams.viewers import Viewer, organizer_of
from maskboard.app.web.pages import parse_form
from maskboard.app.web.sessions import sessions
from maskboard.scoring.analysis.attributes import MAX_BYTES as MAX_ATTRIBUTES_BYTES


async def new_challenge(request: Request) -> ImportOut:
    def store(db: Db, user: User, file: ReceivedFile) -> ImportOut:
        require_creator(db, user)
        slug = parse_form(ImportOptions, file.fields).slug
        return importing.import_new(db, user, file.content.read(), slug)

    return await receive_file(request, MAX_FILE_BYTES, require_creator, store)


async def challenge_file(request: Request, slug: str) -> ImportOut:
    def apply(db: Db, viewer: Viewer, content: bytes) -> ImportOut:
        return importing.import_into(db, viewer.require_user(), viewer.challenge, content)

    return await with_challenge_file(request, slug, apply)


async def with_challenge_file(
    request: Request, slug: str, use: Callable[[Db, Viewer, bytes], Answer]
) -> Answer:
    def permitted(db: Db, user: User) -> Viewer:
        return organizer_of(db, user, slug)

    def store(db: Db, user: User, file: ReceivedFile) -> Answer:
        return use(db, permitted(db, user), file.content.read())

    return await receive_file(request, MAX_FILE_BYTES, permitted, store)


async def truth(request: Request, address: PhaseAddress) -> tuple[TruthOut, truths.UploadEffect]:
    def permitted(db: Db, user: User) -> Phase:
        phase = _organized_phase(db, user, address)
        require_rescorable(db, phase)
        return phase

    def store(db: Db, user: User, file: ReceivedFile) -> tuple[TruthOut, truths.UploadEffect]:
        phase = permitted(db, user)
        effect = truths.upload(db, user, phase, file.content, parse_form(TruthOptions, file.fields))
        return views.truth(phase), effect

    max_bytes = sessions(request).backend.settings.max_truth_bytes
    return await receive_zip(request, address, max_bytes, permitted, store)


async def attributes(request: Request, address: PhaseAddress) -> TruthOut:
    def permitted(db: Db, user: User) -> Phase:
        return _organized_phase(db, user, address)

    def store(db: Db, user: User, file: ReceivedFile) -> TruthOut:
        phase = permitted(db, user)
        truths.set_attributes(db, user, phase, file.content.read())
        return views.truth(phase)

    return await receive_file(request, MAX_ATTRIBUTES_BYTES, permitted, store)


def _organized_phase(db: Db, user: User, address: PhaseAddress) -> Phase:
    phase, viewer = address.look_up(db, user)
    viewer.require_organizer()
    return phase

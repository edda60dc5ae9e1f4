from fastapi import APIRouter, Depends, Request, Response

from maskboard.app.accounts.dependencies import PageDep, bearer
from maskboard.app.challenges.downloads.spec import FileSettings
from maskboard.app.challenges.schemas import FileOut
from maskboard.app.organizing.downloads import service
from maskboard.app.teams.dependencies import OrganizerViewer
from maskboard.app.web.pages import page_router, redirect_upload
from maskboard.app.web.paths import CHALLENGE
from maskboard.app.web.sessions import DbDep
from maskboard.app.web.uploads import upload_schema

api_router = APIRouter(tags=["Organizing"], dependencies=[Depends(bearer)])
pages_router = page_router()
upload_router = APIRouter(include_in_schema=False)
FILES = CHALLENGE + "/files"


@api_router.post(FILES, status_code=201, openapi_extra=upload_schema(FileSettings, resumable=True))
async def upload_file(request: Request, challenge: str) -> FileOut:
    """Host a file, in place of any with its name. A tus upload to any of the challenge's phases will do."""
    return await service.upload(request, challenge)


@api_router.patch(FILES + "/{name}")
def change_file(db: DbDep, viewer: OrganizerViewer, name: str, changes: service.FileChanges) -> FileOut:
    """Change the keys that you send, and no others."""
    return FileOut.of(
        viewer.challenge, service.change(db, viewer.require_user(), viewer.challenge, name, changes)
    )


@api_router.delete(FILES + "/{name}", status_code=204)
def remove_file(db: DbDep, viewer: OrganizerViewer, name: str) -> None:
    """Its content is deleted."""
    service.remove(db, viewer.require_user(), viewer.challenge, name)


@pages_router.get(CHALLENGE + "/hosting")
def files_page(page: PageDep, viewer: OrganizerViewer) -> Response:
    return page.render(
        "organizing/downloads/files.html", viewer=viewer, max_bytes=page.db.settings.max_truth_bytes
    )


@upload_router.post(FILES)
async def send_file(request: Request, challenge: str) -> Response:
    hosted = await service.upload(request, challenge)
    return redirect_upload(request, f"/challenges/{challenge}/hosting", f"{hosted.name} is on the Data page.")


@pages_router.post(FILES + "/{name}/edit")
def save_file(page: PageDep, viewer: OrganizerViewer, name: str) -> Response:
    with page.attempt():
        changes = service.FileChanges.from_form(page.form)
        service.change(page.db, viewer.require_user(), viewer.challenge, name, changes)
        return page.redirect(f"{viewer.challenge.path}/hosting", "Saved.")
    return files_page(page, viewer)


@pages_router.post(FILES + "/{name}/remove")
def drop_file(page: PageDep, viewer: OrganizerViewer, name: str) -> Response:
    with page.attempt():
        service.remove(page.db, viewer.require_user(), viewer.challenge, name)
        return page.redirect(f"{viewer.challenge.path}/hosting", "The file is removed.")
    return files_page(page, viewer)

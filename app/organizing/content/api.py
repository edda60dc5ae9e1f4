from fastapi import APIRouter, Depends, Request

from maskboard.app.accounts.dependencies import bearer
from maskboard.app.challenges.content.spec import NewPage
from maskboard.app.challenges.schemas import ImageOut, PageOut
from maskboard.app.organizing.content import service
from maskboard.app.teams.dependencies import OrganizerViewer
from maskboard.app.web.paging import Items
from maskboard.app.web.paths import CHALLENGE
from maskboard.app.web.sessions import DbDep
from maskboard.app.web.uploads import upload_schema

router = APIRouter(tags=["Organizing"], dependencies=[Depends(bearer)])


@router.post(CHALLENGE + "/pages", status_code=201)
def add_page(db: DbDep, viewer: OrganizerViewer, new: NewPage) -> PageOut:
    """Add a page of Markdown, after the others."""
    return PageOut.model_validate(service.add_page(db, viewer.require_user(), viewer.challenge, new))


@router.patch(CHALLENGE + "/pages/{slug}")
def change_page(db: DbDep, viewer: OrganizerViewer, slug: str, changes: service.PageChanges) -> PageOut:
    """Change the keys that you send, and no others."""
    return PageOut.model_validate(
        service.change_page(db, viewer.require_user(), viewer.challenge, slug, changes)
    )


@router.delete(CHALLENGE + "/pages/{slug}", status_code=204)
def remove_page(db: DbDep, viewer: OrganizerViewer, slug: str) -> None:
    """The audit log keeps its text."""
    service.remove_page(db, viewer.require_user(), viewer.challenge, slug)


@router.get(CHALLENGE + "/images")
def list_images(viewer: OrganizerViewer) -> Items[ImageOut]:
    """Every image of the challenge, the logo included."""
    return Items(items=[ImageOut.of(viewer.challenge, image) for image in viewer.challenge.images], next=None)


@router.post(CHALLENGE + "/images", status_code=201, openapi_extra=upload_schema())
async def upload_image(request: Request, challenge: str) -> ImageOut:
    """A PNG, JPEG, GIF or WebP, which pages show by its file's name. It replaces one of that name."""
    return await service.upload_image(request, challenge)


@router.delete(CHALLENGE + "/images/{image}", status_code=204)
def remove_image(db: DbDep, viewer: OrganizerViewer, image: str) -> None:
    """If it is the logo, the challenge then has none."""
    service.remove_image(db, viewer.require_user(), viewer.challenge, image)


@router.post(CHALLENGE + "/logo", status_code=201, openapi_extra=upload_schema())
async def upload_logo(request: Request, challenge: str) -> ImageOut:
    """Upload an image, and make it the logo. The settings' key `logo` picks another, or none."""
    return await service.upload_image(request, challenge, as_logo=True)

"""Where organizers write further pages, and upload the logo and images."""

from fastapi import APIRouter, Request, Response

from maskboard.app.accounts.dependencies import PageDep
from maskboard.app.challenges.access import get_page
from maskboard.app.challenges.broken_links import content_faults, text_faults
from maskboard.app.challenges.content.models import ChallengePage
from maskboard.app.challenges.content.spec import IMAGE_ENDINGS, MAX_IMAGE_BYTES, NewPage
from maskboard.app.challenges.models import Challenge
from maskboard.app.challenges.schemas import ImageOut
from maskboard.app.challenges.tabs import require_own_tab
from maskboard.app.organizing.content import service
from maskboard.app.teams.dependencies import OrganizerViewer
from maskboard.app.web.pages import Page, page_router, redirect_upload
from maskboard.app.web.paths import CHALLENGE

router = page_router()
upload_router = APIRouter(include_in_schema=False)


@router.get(CHALLENGE + "/pages")
def pages_page(page: PageDep, viewer: OrganizerViewer) -> Response:
    return page.render(
        "organizing/content/pages.html",
        viewer=viewer,
        faults=content_faults(viewer.challenge),
        images=[ImageOut.of(viewer.challenge, image) for image in viewer.challenge.images],
        endings=",".join(IMAGE_ENDINGS),
        max_bytes=MAX_IMAGE_BYTES,
    )


@router.post(CHALLENGE + "/pages")
def add_page(page: PageDep, viewer: OrganizerViewer) -> Response:
    with page.attempt():
        new = page.parse(NewPage)
        require_own_tab(viewer.challenge, new.title)
        added = service.add_page(page.db, viewer.require_user(), viewer.challenge, new)
        return _show_saved(page, viewer.challenge, added)
    return pages_page(page, viewer)


@router.get(CHALLENGE + "/pages/{slug}/edit")
def edit_page(page: PageDep, viewer: OrganizerViewer, slug: str) -> Response:
    return page.render("organizing/content/page.html", viewer=viewer, edited=get_page(viewer.challenge, slug))


@router.post(CHALLENGE + "/pages/{slug}/edit")
def change_page(page: PageDep, viewer: OrganizerViewer, slug: str) -> Response:
    with page.attempt():
        changes = service.PageChanges.from_form(page.form)
        require_own_tab(viewer.challenge, changes.title, slug)
        changed = service.change_page(page.db, viewer.require_user(), viewer.challenge, slug, changes)
        return _show_saved(page, viewer.challenge, changed)
    if any(held.slug == slug for held in viewer.challenge.pages):
        return edit_page(page, viewer, slug)
    return pages_page(page, viewer)  # It was removed meanwhile. The form for a new page keeps the text.


def _show_saved(page: Page, challenge: Challenge, saved: ChallengePage) -> Response:
    fault = next(text_faults(challenge, saved.title, saved.text), "")
    return page.redirect(challenge.page_path(saved), f"Saved. {fault}".strip())


@router.post(CHALLENGE + "/pages/{slug}/move")
def move_page(page: PageDep, viewer: OrganizerViewer, slug: str) -> Response:
    with page.attempt():
        service.change_page(
            page.db, viewer.require_user(), viewer.challenge, slug, page.parse(service.PageChanges)
        )
        return page.redirect(f"{viewer.challenge.path}/pages", "The page is moved.")
    return pages_page(page, viewer)


@router.post(CHALLENGE + "/pages/{slug}/remove")
def remove_page(page: PageDep, viewer: OrganizerViewer, slug: str) -> Response:
    with page.attempt():
        service.remove_page(page.db, viewer.require_user(), viewer.challenge, slug)
        return page.redirect(f"{viewer.challenge.path}/pages", "The page is removed.")
    return pages_page(page, viewer)


@upload_router.post(CHALLENGE + "/images")
async def upload_image(request: Request, challenge: str) -> Response:
    image = await service.upload_image(request, challenge)
    return redirect_upload(
        request, f"/challenges/{challenge}/pages", f"Uploaded. Show it with {image.markdown}"
    )


@router.post(CHALLENGE + "/images/{image}/remove")
def remove_image(page: PageDep, viewer: OrganizerViewer, image: str) -> Response:
    with page.attempt():
        service.remove_image(page.db, viewer.require_user(), viewer.challenge, image)
        return page.redirect(f"{viewer.challenge.path}/pages", "The image is removed.")
    return pages_page(page, viewer)


@upload_router.post(CHALLENGE + "/logo")
async def upload_logo(request: Request, challenge: str) -> Response:
    await service.upload_image(request, challenge, as_logo=True)
    return redirect_upload(request, f"/challenges/{challenge}/pages", "The logo is set.")


@router.post(CHALLENGE + "/logo/remove")
def clear_logo(page: PageDep, viewer: OrganizerViewer) -> Response:
    service.set_logo(page.db, viewer.require_user(), viewer.challenge, None)
    return page.redirect(f"{viewer.challenge.path}/pages", "It has no logo now. The image is still listed.")

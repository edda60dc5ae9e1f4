"""A challenge's further pages and its images, for whoever may see the challenge."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from maskboard.app.accounts.dependencies import PageDep
from maskboard.app.challenges.access import get_image, get_page
from maskboard.app.challenges.schemas import PageOut
from maskboard.app.teams.dependencies import AnyViewer
from maskboard.app.web.pages import page_router
from maskboard.app.web.paths import CHALLENGE

api_router = APIRouter(tags=["Challenges"])
pages_router = page_router()
Version = Annotated[str | None, Query(description="As in its `url`. It lets a browser keep the image.")]


@pages_router.get(CHALLENGE + "/pages/{slug}")
def further_page(page: PageDep, viewer: AnyViewer, slug: str) -> Response:
    return page.render("site/page.html", viewer=viewer, shown=get_page(viewer.challenge, slug))


@api_router.get(CHALLENGE + "/pages/{slug}")
def get_challenge_page(viewer: AnyViewer, slug: str) -> PageOut:
    """One further page, as Markdown. The challenge lists them all."""
    return PageOut.model_validate(get_page(viewer.challenge, slug))


@pages_router.get(CHALLENGE + "/images/{image}")
@api_router.get(
    CHALLENGE + "/images/{image}", response_class=Response, responses={200: {"content": {"image/*": {}}}}
)
def get_challenge_image(viewer: AnyViewer, image: str, v: Version = None) -> Response:
    """The logo, or an image of a page, as it was uploaded."""
    found = get_image(viewer.challenge, image)
    headers = {"Cache-Control": "private, max-age=31536000, immutable"} if v == found.version else {}
    return Response(found.content, headers=headers, media_type=found.media_type)

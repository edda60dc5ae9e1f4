"""An organizer's changes to a challenge's further pages and images: one at a time, and each committed."""

from fastapi import Request
from pydantic import Field

from maskboard.app.accounts.models import User
from maskboard.app.accounts.uploads import ReceivedFile, receive_file
from maskboard.app.challenges.access import get_image, get_page
from maskboard.app.challenges.content.images import MAX_IMAGE_BYTES, check_image
from maskboard.app.challenges.content.models import ChallengePage
from maskboard.app.challenges.content.spec import MAX_PAGES, NewPage, PageSettings, free_slug
from maskboard.app.challenges.models import Challenge
from maskboard.app.challenges.schemas import ImageOut
from maskboard.app.kit.backend import Db
from maskboard.app.kit.errors import Conflict
from maskboard.app.kit.text import Title
from maskboard.app.organizing.changes import editing
from maskboard.app.organizing.content import rules
from maskboard.app.organizing.disclosure.comparing import name_settings
from maskboard.app.organizing.schemas import Changes
from maskboard.app.teams.viewers import organizer_of
from maskboard.app.web.paths import API


class PageChanges(Changes, PageSettings):
    title: Title = ""
    position: int = Field(1, ge=1, le=MAX_PAGES, description="Its place among the further pages, from 1.")


def add_page(db: Db, actor: User, challenge: Challenge, new: NewPage) -> ChallengePage:
    with editing(db, challenge):
        taken: set[str | None] = {page.slug for page in challenge.pages}
        if new.slug in taken:
            message = f"There is a page {new.slug} already. Choose another short name."
            raise Conflict(message, code="slug_taken", fields={"slug": message})
        if len(taken) >= MAX_PAGES:
            raise Conflict(f"There can be at most {MAX_PAGES} further pages.")
        page = ChallengePage(slug=new.slug or free_slug(new.title, taken, kind="page"))
        rules.configure_page(db, actor, challenge, page, new)
    return page


def change_page(db: Db, actor: User, challenge: Challenge, slug: str, changes: PageChanges) -> ChallengePage:
    with editing(db, challenge):
        db.refresh(page := get_page(challenge, slug))  # it may have been read before the lock
        wanted = changes.onto({"title": page.title, "text": page.text})
        position = wanted.pop("position", None)
        rules.configure_page(db, actor, challenge, page, PageSettings(**wanted))
        if position:
            ordered = [other for other in challenge.pages if other is not page]
            ordered.insert(position - 1, page)
            rules.order_pages(db, actor, challenge, ordered)
    return page


def remove_page(db: Db, actor: User, challenge: Challenge, slug: str) -> None:
    name_settings(db, "remove page")
    with editing(db, challenge):
        rules.remove_page(db, actor, challenge, get_page(challenge, slug))


async def upload_image(request: Request, slug: str, *, as_logo: bool = False) -> ImageOut:
    def store(db: Db, user: User, file: ReceivedFile) -> ImageOut:
        challenge = organizer_of(db, user, slug).challenge
        image = check_image(file.name, file.content.read())
        if as_logo:
            name_settings(db, "logo")
        elif request.url.path.startswith(API):  # In a browser, two files often share a name by accident.
            name_settings(db, "image")
        with editing(db, challenge):
            rules.put_images(db, user, challenge, [image])
            if as_logo:
                rules.set_logo(db, user, challenge, image.name)
        return ImageOut.of(challenge, get_image(challenge, image.name))

    return await receive_file(request, MAX_IMAGE_BYTES, lambda db, user: organizer_of(db, user, slug), store)


def remove_image(db: Db, actor: User, challenge: Challenge, name: str) -> None:
    name_settings(db, "image")
    with editing(db, challenge):
        rules.remove_image(db, actor, challenge, get_image(challenge, name))


def clear_logo(db: Db, actor: User, challenge: Challenge) -> None:
    with editing(db, challenge):
        rules.set_logo(db, actor, challenge, None)

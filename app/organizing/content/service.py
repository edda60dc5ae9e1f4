"""Changes to a challenge's further pages, its images and its logo."""

from collections.abc import Sequence

from fastapi import Request
from pydantic import Field

from maskboard.app.accounts.models import User
from maskboard.app.accounts.uploads import ReceivedFile, receive_file
from maskboard.app.audit.service import audit
from maskboard.app.challenges.access import get_image, get_page
from maskboard.app.challenges.content.models import ChallengeImage, ChallengePage
from maskboard.app.challenges.content.spec import (
    MAX_BYTES_IN_ALL,
    MAX_IMAGE_BYTES,
    MAX_IMAGES,
    MAX_PAGES,
    CheckedImage,
    NewPage,
    PageSettings,
    PageSpec,
    check_image,
    free_slug,
)
from maskboard.app.challenges.models import Challenge
from maskboard.app.challenges.schemas import ImageOut
from maskboard.app.kit.backend import Db
from maskboard.app.kit.errors import Conflict
from maskboard.app.kit.text import Title, byte_size
from maskboard.app.organizing.changes import change_row, editing, next_position, require_room
from maskboard.app.organizing.disclosure.comparing import name_settings
from maskboard.app.organizing.forms import Changes, settings_after
from maskboard.app.teams.viewers import organizer_of
from maskboard.app.web.paths import API


class PageChanges(Changes, PageSettings):
    title: Title = ""
    position: int = Field(1, ge=1, le=MAX_PAGES, description="Its place among the further pages, from 1.")


def add_page(db: Db, actor: User | None, challenge: Challenge, new: NewPage) -> ChallengePage:
    with editing(db, challenge):
        taken: set[str | None] = {page.slug for page in challenge.pages}
        require_room(taken, new.slug, "page", MAX_PAGES)
        page = ChallengePage(slug=new.slug or free_slug(new.title, taken, kind="page"))
        _write_page(db, actor, challenge, page, new.title, new.text)
    return page


def change_page(db: Db, actor: User, challenge: Challenge, slug: str, changes: PageChanges) -> ChallengePage:
    with editing(db, challenge):
        db.refresh(page := get_page(challenge, slug))  # It may have been read before the lock.
        _write_page(db, actor, challenge, page, **settings_after(page, PageSettings, changes))
        if "position" in changes.model_fields_set:
            ordered = [other for other in challenge.pages if other is not page]
            ordered.insert(changes.position - 1, page)
            _order_pages(db, actor, challenge, ordered)
    return page


def remove_page(db: Db, actor: User | None, challenge: Challenge, slug: str) -> None:
    with editing(db, challenge, "remove page"):
        page = get_page(challenge, slug)
        audit(db, actor, challenge, "page.removed", page.slug, title=page.title, text=page.text)
        challenge.pages.remove(page)


def apply_pages(db: Db, actor: User | None, challenge: Challenge, specs: Sequence[PageSpec]) -> None:
    """Make the pages match those of a challenge file. Call it inside `editing`."""
    held = {page.slug: page for page in challenge.pages}
    wanted = []
    for spec in specs:
        page = held.pop(str(spec.slug), None) or ChallengePage(slug=spec.slug, text="")
        # A page whose file was not read keeps the text that it has.
        _write_page(db, actor, challenge, page, spec.title, page.text if spec.file else spec.text)
        wanted.append(page)
    for slug in held:
        remove_page(db, actor, challenge, slug)
    _order_pages(db, actor, challenge, wanted)


def _write_page(
    db: Db, actor: User | None, challenge: Challenge, page: ChallengePage, title: str, text: str
) -> None:
    if page.id is None:
        page.position = next_position(challenge.pages)
        challenge.pages.append(page)
    change_row(db, actor, challenge, page, title=title, text=text)


def _order_pages(db: Db, actor: User | None, challenge: Challenge, pages: list[ChallengePage]) -> None:
    if pages != challenge.pages:
        for position, page in enumerate(pages):
            page.position = position
        challenge.pages.sort(key=lambda page: page.position)
        audit(db, actor, challenge, "page.reordered", challenge.slug, order=[page.slug for page in pages])


def put_images(db: Db, actor: User | None, challenge: Challenge, images: Sequence[CheckedImage]) -> None:
    """Add images, each in the place of any with its name. Call it inside `editing`."""
    for new in images:
        if (image := challenge.image(new.name)) is None:
            challenge.images.append(image := ChallengeImage(name=new.name))
        if image.digest != new.digest:
            image.digest, image.media_type = new.digest, new.media_type
            image.content, image.size = new.content, len(new.content)
            audit(db, actor, challenge, "image.uploaded", new.name, digest=image.digest)
    if len(challenge.images) > MAX_IMAGES or sum(image.size for image in challenge.images) > MAX_BYTES_IN_ALL:
        raise Conflict(
            f"A challenge holds at most {MAX_IMAGES} images, of {byte_size(MAX_BYTES_IN_ALL)} in all. "
            "Remove some under Manage, Pages.",
            code="too_many_images",
        )


async def upload_image(request: Request, slug: str, *, as_logo: bool = False) -> ImageOut:
    def store(db: Db, user: User, file: ReceivedFile) -> ImageOut:
        challenge = organizer_of(db, user, slug).challenge
        image = check_image(file.name, file.content.read())
        if as_logo:
            name_settings(db, "logo")
        elif request.url.path.startswith(API):  # In a browser, two files often share a name by accident.
            name_settings(db, "image")
        with editing(db, challenge):
            put_images(db, user, challenge, [image])
            if as_logo:
                set_logo(db, user, challenge, image.name)
        return ImageOut.of(challenge, get_image(challenge, image.name))

    return await receive_file(request, MAX_IMAGE_BYTES, lambda db, user: organizer_of(db, user, slug), store)


def remove_image(db: Db, actor: User, challenge: Challenge, name: str) -> None:
    with editing(db, challenge, "image"):
        image = get_image(challenge, name)
        if challenge.logo == image.name:
            set_logo(db, actor, challenge, None)
        audit(db, actor, challenge, "image.removed", image.name, digest=image.digest)
        challenge.images.remove(image)


def set_logo(db: Db, actor: User, challenge: Challenge, name: str | None) -> None:
    with editing(db, challenge):
        change_row(db, actor, challenge, challenge, logo=name)

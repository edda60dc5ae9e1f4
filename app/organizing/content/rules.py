"""The rules for changing a challenge's further pages and its images. Call them inside `service.editing`."""

from collections.abc import Sequence

from maskboard.app.accounts.models import User
from maskboard.app.audit.service import audit
from maskboard.app.challenges.content.images import MAX_BYTES_IN_ALL, CheckedImage
from maskboard.app.challenges.content.models import ChallengeImage, ChallengePage
from maskboard.app.challenges.content.spec import MAX_IMAGES, PageSettings, PageSpec
from maskboard.app.challenges.models import Challenge
from maskboard.app.kit.backend import Db
from maskboard.app.kit.errors import Conflict
from maskboard.app.kit.text import byte_size
from maskboard.app.organizing.changes import change_row


def apply_pages(db: Db, actor: User | None, challenge: Challenge, specs: Sequence[PageSpec]) -> None:
    held = {page.slug: page for page in challenge.pages}
    wanted = []
    for spec in specs:
        page = held.pop(str(spec.slug), None) or ChallengePage(slug=spec.slug, text="")
        # A page whose file was not read keeps the text that it has.
        settings = PageSettings(title=spec.title, text=page.text if spec.file else spec.text)
        configure_page(db, actor, challenge, page, settings)
        wanted.append(page)
    for page in held.values():
        remove_page(db, actor, challenge, page)
    order_pages(db, actor, challenge, wanted)


def configure_page(
    db: Db, actor: User | None, challenge: Challenge, page: ChallengePage, settings: PageSettings
) -> None:
    if page.id is None:
        page.position = max((other.position + 1 for other in challenge.pages), default=0)
        challenge.pages.append(page)
    values = {"title": settings.title, "text": settings.text}
    change_row(db, actor, challenge, page, page.slug, values, kind="page")


def order_pages(db: Db, actor: User | None, challenge: Challenge, pages: list[ChallengePage]) -> None:
    if pages != challenge.pages:
        for position, page in enumerate(pages):
            page.position = position
        challenge.pages.sort(key=lambda page: page.position)
        audit(db, actor, challenge, "page.reordered", challenge.slug, order=[page.slug for page in pages])


def remove_page(db: Db, actor: User | None, challenge: Challenge, page: ChallengePage) -> None:
    audit(db, actor, challenge, "page.removed", page.slug, title=page.title, text=page.text)
    challenge.pages.remove(page)


def put_images(db: Db, actor: User | None, challenge: Challenge, images: Sequence[CheckedImage]) -> None:
    """An image takes the place of one with its name."""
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


def set_logo(db: Db, actor: User | None, challenge: Challenge, name: str | None) -> None:
    change_row(db, actor, challenge, challenge, challenge.slug, {"logo": name})


def remove_image(db: Db, actor: User | None, challenge: Challenge, image: ChallengeImage) -> None:
    if challenge.logo == image.name:
        set_logo(db, actor, challenge, None)
    audit(db, actor, challenge, "image.removed", image.name, digest=image.digest)
    challenge.images.remove(image)

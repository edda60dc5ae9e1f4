"""Keep a further page's tab apart from the challenge's other tabs."""

from collections.abc import Iterable

from maskboard.app.challenges.content.models import ChallengePage
from maskboard.app.challenges.models import Challenge
from maskboard.app.kit.errors import InvalidInput
from maskboard.app.kit.text import name_key
from maskboard.app.web.rendering import environment


def require_own_tab(challenge: Challenge, title: str, slug: str | None = None) -> None:
    """Refuse a new title that a tab has already. A page may keep the title that it has."""
    is_kept = any((page.slug, page.title) == (slug, title) for page in challenge.pages)
    if not is_kept and _is_taken(challenge, title, (page for page in challenge.pages if page.slug != slug)):
        raise InvalidInput.at("title", f"There is a tab named {title} already. Choose another title.")


def tab_title(challenge: Challenge, page: ChallengePage) -> str:
    """A page's title, with its place added if another tab has that title, as a file or a bundle may ask."""
    earlier = challenge.pages[: challenge.pages.index(page)]
    is_taken = _is_taken(challenge, page.title, earlier)
    return f"{page.title} (page {len(earlier) + 1})" if is_taken else page.title


def _is_taken(challenge: Challenge, title: str, pages: Iterable[ChallengePage]) -> bool:
    texts = {"Data": challenge.data or challenge.files, "Rules": challenge.rules or challenge.terms}
    titles = ["Announcements", "Your team", "Manage", *filter(texts.get, texts)]
    titles += [board.title for board in challenge.overall_boards]
    titles += [page.title for page in pages if not page.is_overview]
    return name_key(title) in map(name_key, titles)


environment.globals.update(tab_title=tab_title)

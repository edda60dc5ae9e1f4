"""What a challenge's pages name but cannot show."""

from collections.abc import Iterator

from maskboard.app.challenges.content.spec import IMAGE_ENDINGS
from maskboard.app.challenges.models import Challenge
from maskboard.app.web.paths import API
from maskboard.app.web.prose import (
    file_name,
    image_addresses,
    link_addresses,
    relative_path,
    unreadable_formulas,
)

_LONGEST_QUOTE = 80


def content_faults(challenge: Challenge) -> list[str]:
    faults = []
    if challenge.logo and not challenge.logo_url:
        faults.append(f"Upload the logo, {challenge.logo}.")
    texts = [
        ("Overview", challenge.description),
        ("Data", challenge.data),
        ("Rules", challenge.rules),
        ("Terms", challenge.terms),
    ]
    for title, text in texts + [(page.title, page.text) for page in challenge.pages]:
        faults += text_faults(challenge, title, text)
    faults += [
        f"Write the page {page.title}. It has no tab yet." for page in challenge.pages if not page.text
    ]
    return list(dict.fromkeys(faults))


def text_faults(challenge: Challenge, title: str, text: str) -> Iterator[str]:
    for address in image_addresses(text):
        if path := relative_path(address):
            name = file_name(path)
            if not name.lower().endswith(IMAGE_ENDINGS):
                yield f"{title} shows {name[:_LONGEST_QUOTE]}. Use a PNG, JPEG, GIF or WebP in its place."
            elif name not in challenge.image_urls:
                yield f"Upload the image {name[:_LONGEST_QUOTE]}, which {title} shows."
        elif address.lower().startswith(("http:", "https:", "//")):
            yield (
                f"{title} shows {address[:_LONGEST_QUOTE]}, but pages load nothing from other sites. "
                "Upload the image, and give its name."
            )
    for address in link_addresses(text):
        if (linked := _linked_file(challenge, address)) and linked not in challenge.asset_urls:
            yield f"Upload the file {linked[:_LONGEST_QUOTE]}, which {title} links to."
    for latex, cause in unreadable_formulas(text):
        yield f"In {title}, the formula {latex[:_LONGEST_QUOTE]} is shown as it was typed. {cause}"


def _linked_file(challenge: Challenge, address: str) -> str | None:
    """The name of the file that a link is meant to fetch, unless it leads to a page or another site."""
    own = address.removeprefix(API)
    is_download = own.startswith((f"{challenge.path}/files/", "files/"))
    name = file_name(relative_path(own.lstrip("/") if is_download else address) or "")
    is_page = own.lstrip("./").startswith(("pages/", "tracks/", "overall/")) or any(
        page.slug == name for page in challenge.pages
    )
    return name if is_download or ("." in name.strip(".") and not is_page) else None

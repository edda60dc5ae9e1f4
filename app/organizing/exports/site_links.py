"""Links in the static site. One to the server leads to the copy of its page, or becomes plain text."""

import html
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import SplitResult, urljoin, urlsplit

from markupsafe import Markup, escape

from maskboard.app.web.prose import markdown

# Raw HTML in Markdown stays text, so these can match only what the renderer itself wrote.
_LINK = re.compile(r'<a href="([^"]*)"([^>]*)>(.*?)</a>', re.DOTALL)
_FETCHED_IMAGE = re.compile(r'<img src="(?!data:)([^"]*)" (alt="([^"]*)"[^>]*>)')


@dataclass(frozen=True)
class Links:
    origin: str
    copies: Mapping[str, str]  # a path on the server, and the file that stands for it
    image_urls: Mapping[str, str] = field(default_factory=dict)  # on the server, by name

    def target(self, url: str, page: str = "/") -> str | None:
        """Where `url`, found on the server's `page`, should lead."""
        try:
            parts = urlsplit(urljoin(self.origin + page, url))
            if _server(parts) != _server(urlsplit(self.origin)):
                return parts.geturl()
        except ValueError:
            return None
        return self.copies.get(parts.path.rstrip("/"))

    def prose(self, text: str, page: str) -> Markup:
        def relink(link: re.Match[str]) -> str:
            target = self.target(html.unescape(link[1]), page)
            return f'<a href="{escape(target)}"{link[2]}>{link[3]}</a>' if target else link[3]

        def copy_or_words(image: re.Match[str]) -> str:
            target = self.target(html.unescape(image[1]), page)
            return f'<img src="{target}" {image[2]}' if target in self.copies.values() else image[3]

        drawn = str(markdown(text, self.image_urls))
        return Markup(_LINK.sub(relink, _FETCHED_IMAGE.sub(copy_or_words, drawn)))


def _server(url: SplitResult) -> tuple[str | None, int | None]:
    return url.hostname, None if url.port in (80, 443) else url.port

"""The latest announcements as an Atom feed (RFC 4287)."""

from datetime import datetime
from xml.etree.ElementTree import Element, SubElement, tostring

from maskboard.app.challenges.models import Challenge
from maskboard.app.kit.backend import Db
from maskboard.app.organizing.announcements.views import newest_first
from maskboard.app.web.prose import markdown

ATOM = "application/atom+xml"
_ENTRIES = 50
_NOT_IN_XML = dict.fromkeys((0xFFFE, 0xFFFF), "\ufffd")  # Control characters were refused on input.


def atom(db: Db, challenge: Challenge, origin: str) -> bytes:
    listed = db.scalars(newest_first(challenge).limit(_ENTRIES)).all()
    changes = [announcement.edited_at or announcement.created_at for announcement in listed]
    page = f"{origin}{challenge.path}/announcements"
    feed = Element("feed", {"xmlns": "http://www.w3.org/2005/Atom", "xml:base": page})
    _describe(feed, page, f"{challenge.title}: announcements", max(changes, default=challenge.created_at))
    SubElement(feed, "link", rel="self", type=ATOM, href=f"{page}.atom")
    SubElement(SubElement(feed, "author"), "name").text = f"The organizers of {challenge.title}"
    for announcement, changed_at in zip(listed, changes, strict=True):
        entry = SubElement(feed, "entry")
        _describe(entry, origin + announcement.path, announcement.title, changed_at)
        SubElement(entry, "published").text = announcement.created_at.isoformat(timespec="seconds")
        SubElement(entry, "content", type="html").text = str(
            markdown(announcement.text, challenge.image_urls)
        )
    document = tostring(feed, encoding="unicode").translate(_NOT_IN_XML)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{document}'.encode()


def _describe(element: Element, url: str, title: str, changed_at: datetime) -> None:
    SubElement(element, "id").text = url
    SubElement(element, "title").text = title
    SubElement(element, "updated").text = changed_at.isoformat(timespec="seconds")
    SubElement(element, "link", rel="alternate", type="text/html", href=url)

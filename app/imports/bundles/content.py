"""Writes a competition's pages, terms, logo and images into the new folder."""

import binascii
import posixpath
import re
from base64 import b64decode
from pathlib import Path
from urllib.parse import unquote

from bs4 import UnicodeDammit

from maskboard.app.challenges.content.spec import (
    MAX_BYTES_IN_ALL,
    MAX_IMAGE_BYTES,
    MAX_IMAGES,
    MAX_PAGES,
    check_image,
    free_slug,
)
from maskboard.app.imports.bundles.competition import Competition
from maskboard.app.imports.bundles.files import Bundle
from maskboard.app.imports.bundles.markup import as_markdown
from maskboard.app.imports.bundles.report import ConversionReport, quoted
from maskboard.app.kit.database import JsonObject
from maskboard.app.kit.errors import InvalidInput
from maskboard.app.kit.text import MAX_MARKDOWN_LENGTH, printable
from maskboard.app.web.prose import relative_path

_MAX_PAGE_BYTES = 8 * 2**20  # An editor may have pasted images into it.
_MAX_PAGES_READ = 5 * MAX_PAGES
_INLINE_IMAGE = re.compile(r"data:image/(\w{1,10})[^,]{0,100};base64,(.*)", re.DOTALL)


class ContentWriter:
    def __init__(self, bundle: Bundle, folder: Path, report: ConversionReport) -> None:
        self._bundle, self._folder, self._report = bundle, folder, report
        self._images: dict[bytes, str] = {}
        self._pages: list[JsonObject] = []

    def write(self, competition: Competition, logo: str) -> JsonObject:
        """Write the pages and the logo, and return the challenge file's keys for them."""
        keys: JsonObject = {}
        if logo and (kept := self._image(logo, "The logo")):
            keys["logo"] = kept
            self._report.carry(f"The logo, as {kept}.")
        for place, page in enumerate(competition.pages, 1):
            title = one_line(page.title, self._report) or f"Page {place}"
            if place > _MAX_PAGES_READ:
                self._report.leave(f"The page {quoted(title)}: a challenge has at most {MAX_PAGES}.")
            else:
                self._add_pages(title, self._parts(f"The page {quoted(title)}", page.path, competition))
        if competition.terms and (parts := self._parts("The terms", competition.terms, competition)):
            keys["terms"] = parts[0]
            self._report.carry("The terms, which each participant accepts.")
            self._add_pages("Terms, continued", parts[1:])
        return keys | {"pages": self._pages}

    def _add_pages(self, title: str, parts: list[str]) -> None:
        for number, text in enumerate(parts, 1):
            own_title = f"{title[:190]} ({number})" if number > 1 else title
            if len(self._pages) == MAX_PAGES:
                self._report.leave(f"The page {quoted(own_title)}: a challenge has at most {MAX_PAGES}.")
                continue
            slug = free_slug(own_title, {Path(page["file"]).stem for page in self._pages}, kind="page")
            self._save(file := f"pages/{slug}.md", f"{text}\n".encode())
            self._pages.append({"title": own_title, "file": file})
            self._report.carry(f"The page {quoted(own_title)}, as {file}.")

    def _parts(self, subject: str, path: str, competition: Competition) -> list[str]:
        """A page's text as Markdown, cut where it is too long for one page."""
        if not (entry := self._bundle.file(path)):
            self._report.leave(f"{subject}: {quoted(path)} is not in the bundle.")
            return []
        content = self._bundle.read(entry, _MAX_PAGE_BYTES)
        decoded = UnicodeDammit(content, is_html=True, user_encodings=["utf-8", "windows-1252"])
        text, encoding = decoded.unicode_markup or "", decoded.original_encoding or "utf-8"
        if not encoding.startswith("utf"):
            self._report.assume(f"{subject} is not in UTF-8, and was read as {encoding}. Check its accents.")
        if "\0" in text:
            self._report.leave(f"{subject}: {quoted(path)} is not text.")
            return []
        markdown = as_markdown(
            "\n".join(text.splitlines()),
            takes_markdown=competition.pages_take_markdown or path.lower().endswith(".md"),
            keep_image=lambda address: self._image(address, f"{subject}: its image", posixpath.dirname(path)),
            lose=lambda what: self._report.leave(f"{subject}: {what}."),
        )
        if not (parts := _cut(paragraphs(markdown))):
            self._report.leave(f"{subject}: {quoted(path)} is empty.")
        elif parts[1:]:
            self._report.assume(f"{subject} is too long for one page, so it goes on in further ones.")
        return parts

    def _image(self, address: str, subject: str, beside: str = "") -> str | None:
        """Copy an image out of the bundle, and return its new path."""
        try:
            name, content = self._find_image(address, beside)
            if content not in self._images:
                if (
                    len(self._images) == MAX_IMAGES
                    or len(content) + sum(map(len, self._images)) > MAX_BYTES_IN_ALL
                ):
                    raise InvalidInput("The challenge has no room for more images.")
                stem, ending = posixpath.splitext(check_image(name, content).name)
                slug = free_slug(stem, {Path(taken).stem for taken in self._images.values()}, kind="image")
                self._images[content] = f"images/{slug}{ending.lower()}"
                self._save(self._images[content], content)
        except InvalidInput as fault:
            self._report.leave(f"{subject} {quoted(address)}. {fault}")
            return None
        return self._images[content]

    def _find_image(self, address: str, beside: str) -> tuple[str, bytes]:
        if inline := _INLINE_IMAGE.match(address):
            try:
                return f"image.{inline[1]}", b64decode(unquote(inline[2]))
            except (binascii.Error, ValueError):
                raise InvalidInput("It is damaged.") from None
        if address.lower().startswith(("http:", "https:", "//")):
            raise InvalidInput("Pages load nothing from other sites, so download it and upload it here.")
        for path in (address, relative_path(address) or address):
            if entry := self._bundle.file(posixpath.join(beside, path)) or self._bundle.file(path):
                return entry.name, self._bundle.read(entry, MAX_IMAGE_BYTES)
        raise InvalidInput("It is not in the bundle.")

    def _save(self, path: str, content: bytes) -> None:
        (self._folder / path).parent.mkdir(exist_ok=True)
        (self._folder / path).write_bytes(content)


def one_line(text: str, report: ConversionReport, longest: int = 200) -> str:
    if len(line := printable(" ".join(text.split()))) > longest:
        report.assume(f"{quoted(line)} is cut to {longest} characters.")
    return line[:longest].strip()


def paragraphs(text: str) -> str:
    """The text without the control characters that a challenge's texts may not hold."""
    return "\n".join(map(printable, text.expandtabs(4).splitlines()))


def _cut(text: str) -> list[str]:
    parts = []
    while len(text) > MAX_MARKDOWN_LENGTH:
        end = text.rfind("\n\n", MAX_MARKDOWN_LENGTH // 2, MAX_MARKDOWN_LENGTH)
        end = end if end > 0 else MAX_MARKDOWN_LENGTH
        parts.append(text[:end])
        text = text[end:].lstrip()
    return [*parts, text] if text else parts

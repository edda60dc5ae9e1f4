"""A platform's page, in HTML or in Markdown that holds HTML, as the Markdown that challenges take."""

import html
import re
from collections.abc import Callable
from urllib.parse import quote

from bs4 import BeautifulSoup, Tag
from markdown_it import MarkdownIt
from markdownify import ATX, MarkdownConverter

from maskboard.app.imports.bundles.report import quoted
from maskboard.app.web.prose import relative_path

_TAG = re.compile(r"</?[A-Za-z][A-Za-z0-9]*(\s[^<>]*)?/?>|<!--")
_FORMULA = re.compile(
    r"\$\$(?P<block>[^$]{1,5000}?)\$\$|\\\[(?P<bracket>[^$]{1,5000}?)\\\]|\\\((?P<round>[^$]{1,1000}?)\\\)"
    r"|\$(?P<inline>[^\s$<>`](?:[^$<>`\n]{0,1000}[^\s$<>`])?)\$(?!\w)"
)
_SET_ASIDE = re.compile("\ue000([0-9]{1,9})\ue001")  # These two characters are for private use.
_EMBEDS = ["iframe", "embed", "object", "video", "audio"]
_UNSHOWN = ["script", "style", "svg", "canvas", "input", "select", "textarea"]

# Indented HTML would be taken for code.
_with_html = MarkdownIt("commonmark", {"html": True}).enable(["table", "strikethrough"]).disable("code")
_converter = MarkdownConverter(
    heading_style=ATX,
    bullets="-",
    escape_misc=True,
    table_infer_header=True,
    keep_inline_images_in=["td", "th", "a", "p", "span", "h1", "h2", "h3", "h4", "h5", "h6"],
)


def as_markdown(
    text: str, *, takes_markdown: bool, keep_image: Callable[[str], str | None], lose: Callable[[str], None]
) -> str:
    """Convert a page. `keep_image` gives an image's new address, and `lose` hears of losses."""
    if not (_TAG.search(text) or "![" in text) and (takes_markdown or "&" not in text):
        return text.strip()
    formulas: list[str] = []

    def set_aside(found: re.Match[str]) -> str:
        """Hide a formula, whose underscores and backslashes the converters take for markup."""
        if takes_markdown and (found["bracket"] or found["round"]):
            return found[0]  # In Markdown, these are escaped brackets.
        marks = "$$" if found["block"] or found["bracket"] else "$"
        latex = found[found.lastgroup or 0].strip()
        formulas.append(marks + html.unescape(re.sub(r"<br\s*/?>", " ", latex)) + marks)
        return f"\ue000{len(formulas) - 1}\ue001"

    text = _FORMULA.sub(set_aside, text.replace("\ue000", ""))
    page = BeautifulSoup(f"<div>{_with_html.render(text) if takes_markdown else text}", "lxml")
    _keep_what_can_be_shown(page, keep_image, lose)
    try:
        markdown = _converter.convert_soup(page).replace("\xa0", " ")
    except RecursionError:
        lose("hundreds of its tags are never closed, so only its text is kept")
        markdown = "\n\n".join(_converter.convert(html.escape(part)) for part in page.stripped_strings)
    return _SET_ASIDE.sub(lambda found: "".join(formulas[int(found[1]) :][:1]), markdown).strip()


def _keep_what_can_be_shown(
    page: BeautifulSoup, keep_image: Callable[[str], str | None], lose: Callable[[str], None]
) -> None:
    for tag in page.find_all([*_UNSHOWN, "title"]):
        if tag.name != "title":
            lose(f"its <{tag.name}> is left out")
        tag.extract()
    for tag in page.find_all(_EMBEDS):
        address = str(tag.get("src") or tag.get("data") or (tag.find("source") or tag).get("src") or "")
        lose(f"its <{tag.name}> is now a link" if address else f"its <{tag.name}> is left out")
        _replace_by_link(page, tag, address, tag.name.capitalize())
    for tag in page.find_all("img"):
        address = str(tag.get("src") or "")
        if kept := keep_image(address):
            tag["src"] = quote(kept)
        else:
            _replace_by_link(page, tag, address, str(tag.get("alt") or "Image"))
    for tag in page.find_all("a", href=True):
        tag["href"] = address = quote(str(tag["href"]).strip(), safe="%/:?#[]@!$&'*+,;=")
        if relative_path(address) or address.startswith(("/", "#")):
            lose(f"its link to {quoted(address)} led to a place on the platform")


def _replace_by_link(page: BeautifulSoup, tag: Tag, address: str, text: str) -> None:
    address = f"https:{address}" if address.startswith("//") else address
    if address.lower().startswith(("http://", "https://")) and not tag.find_parent("a"):
        tag.insert_before(page.new_tag("a", href=address, string=text))
    elif tag.name == "img":
        tag.insert_before(text if tag.get("alt") or tag.find_parent("a") else "")
    tag.unwrap()

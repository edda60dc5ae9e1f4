"""Organizers' Markdown as HTML, with its formulas and the challenge's own images."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup, escape
from mdit_py_plugins.dollarmath.index import dollarmath_plugin, math_inline_dollar

from maskboard.app.web.formulas import UnreadableFormula, mathml

_FORMULAS = ("math_inline", "math_inline_double", "math_block")
_ADDRESSES = {"image": "src", "link_open": "href"}
_RELATIVE = re.compile(r"(?![A-Za-z][\w+.-]*:|/)([^?#]+)")  # with no scheme and no first slash
_NO_FORMULA = re.compile(r"\$[^$`]+(`|\$\w)")  # such as $HOME/$USER, or a price and then code
_dollar_rule = math_inline_dollar(allow_space=False, allow_digits=False)
_double_dollar_rule = math_inline_dollar(allow_double=True)


def _inline_formula(state: StateInline, silent: bool) -> bool:
    """Parse a formula inside a line. A single dollar sign is often just that, so its rules are strict."""
    if state.src.startswith("$$", state.pos):
        return _double_dollar_rule(state, silent)
    return not _NO_FORMULA.match(state.src, state.pos) and _dollar_rule(state, silent)


def _formula(token: Token) -> str:
    return mathml(token.content.strip(), display=token.type != "math_inline")


def _render_formula(_renderer: object, tokens: Sequence[Token], index: int, *_rest: object) -> str:
    token = tokens[index]
    try:
        drawn = _formula(token)
    except UnreadableFormula:
        drawn = escape(token.markup + token.content + token.markup)
    return f"<p>{drawn}</p>\n" if token.block else str(drawn)


_parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
_parser.use(dollarmath_plugin, allow_labels=False, allow_blank_lines=False)
_parser.inline.ruler.at("math_inline", _inline_formula)
for _kind in _FORMULAS:
    _parser.add_render_rule(_kind, _render_formula)


def markdown(text: str, images: Mapping[str, str] | None = None) -> Markup:
    """Render Markdown, with raw HTML as text and h1 as h2. `images` has images' and files' addresses."""
    return _html(text, tuple((images or {}).items()))


@lru_cache(maxsize=64)
def _html(text: str, images: tuple[tuple[str, str], ...]) -> Markup:
    tokens, addresses = _parser.parse(text), dict(images)
    for token in _flattened(tokens):
        if token.tag == "h1":
            token.tag = "h2"
        token.attrs.pop("style", None)  # a table's alignment, which the page's policy would block
        if key := _ADDRESSES.get(token.type):
            path = relative_path(str(token.attrs[key]))
            token.attrs[key] = addresses.get(file_name(path or ""), token.attrs[key])
    return Markup(_parser.renderer.render(tokens, _parser.options, {}))


def image_addresses(text: str) -> list[str]:
    return [str(token.attrs["src"]) for token in _flattened(_parser.parse(text)) if token.type == "image"]


def link_addresses(text: str) -> list[str]:
    return [
        str(token.attrs["href"]) for token in _flattened(_parser.parse(text)) if token.type == "link_open"
    ]


def unreadable_formulas(text: str) -> Iterator[tuple[str, str]]:
    """Each formula that is shown as it was typed, and why."""
    for token in _flattened(_parser.parse(text)):
        try:
            if token.type in _FORMULAS:
                _formula(token)
        except UnreadableFormula as fault:
            yield token.content.strip(), str(fault)


def relative_path(address: str) -> str | None:
    found = _RELATIVE.match(address)
    return unquote(found[1]) if found else None


def file_name(path: str) -> str:
    """The last part of a path. An image is known by it alone, whichever folder it came from."""
    return unicodedata.normalize("NFC", re.split(r"[/\\]", path)[-1])


def _flattened(tokens: Sequence[Token]) -> Iterator[Token]:
    for token in tokens:
        yield token
        yield from _flattened(token.children or ())

"""Read what users type: names, text and dates. Any script is welcome; control characters are not."""

import difflib
import re
import unicodedata
from datetime import UTC, datetime
from typing import Annotated, Any
from urllib.parse import urlsplit

from dateutil import parser
from pydantic import AfterValidator, BaseModel, ConfigDict, StringConstraints, model_validator

# C0 and C1 controls but tab and newline, bidi overrides, and lone surrogates.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_BREAK = re.compile("[\t\n\u2028\u2029]")
_SLUG = "[A-Za-z0-9][A-Za-z0-9_.-]{0,63}"

MAX_MARKDOWN_LENGTH = 50_000


def _paragraphs(text: str) -> str:
    text = text.replace("\r\n", "\n")
    if _CONTROL.search(text):
        raise ValueError("Remove the control characters.")
    return text


def _one_line(text: str) -> str:
    if _BREAK.search(_paragraphs(text)):
        raise ValueError("Write this on one line.")
    return text


def _visible(name: str) -> str:
    if not name_key(name):
        raise ValueError("Give a name that can be seen.")
    return name


def _web_link(url: str) -> str:
    if url and (urlsplit(url).scheme not in ("http", "https") or not urlsplit(url).hostname):
        raise ValueError("Give a link that starts with https:// or http://.")
    return url


def printable(text: str) -> str:
    """Clean up text that we show but cannot ask the user to correct, such as a file's name."""
    return _BREAK.sub(" ", _CONTROL.sub("\ufffd", text))


def is_slug(text: str) -> bool:
    return bool(re.fullmatch(_SLUG, text))


def byte_size(count: int) -> str:
    """Write a size in the binary units that the settings are described in."""
    for unit, size in (("GiB", 2**30), ("MiB", 2**20), ("KiB", 2**10)):
        if count >= size:
            return f"{count / size:,.1f} {unit}"
    return f"{count} bytes"


def name_key(name: str) -> str:
    """A name without its case, width, spacing and invisible characters. Names are compared by it."""
    folded = unicodedata.normalize("NFKC", printable(name)).casefold()
    return " ".join("".join(c for c in folded if unicodedata.category(c) != "Cf").split())


def letters(name: str) -> str:
    """A name's letters and digits alone, so that "Team name" and "team_name" are one heading."""
    return "".join(filter(str.isalnum, name_key(name)))


def _sized(shortest: int, longest: int) -> StringConstraints:
    return StringConstraints(strip_whitespace=True, min_length=shortest, max_length=longest)


Line = Annotated[str, StringConstraints(strip_whitespace=True), AfterValidator(_one_line)]
Paragraphs = Annotated[str, StringConstraints(strip_whitespace=True), AfterValidator(_paragraphs)]
Name = Annotated[str, _sized(1, 64), AfterValidator(_one_line), AfterValidator(_visible)]
Title = Annotated[str, _sized(1, 200), AfterValidator(_one_line)]
Reason = Annotated[str, _sized(1, 2000), AfterValidator(_paragraphs)]
Markdown = Annotated[str, _sized(0, MAX_MARKDOWN_LENGTH), AfterValidator(_paragraphs)]
Link = Annotated[str, _sized(0, 500), AfterValidator(_one_line), AfterValidator(_web_link)]
Slug = Annotated[str, StringConstraints(pattern=f"^{_SLUG}$")]


class Input(BaseModel):
    """The base of all that users send. An unknown key is refused, and the nearest known one is named."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if isinstance(data, dict) and (unknown := [str(key) for key in data if key not in cls.model_fields]):
            raise ValueError(" ".join(map(cls._explain_unknown, unknown[:10])))
        return data

    @classmethod
    def _explain_unknown(cls, key: str) -> str:
        nearest = difflib.get_close_matches(key[:80].lower(), cls.model_fields, n=1, cutoff=0.5)
        hint = f"Did you mean {nearest[0]!r}?" if nearest else f"Known keys: {', '.join(cls.model_fields)}."
        return f"Unknown key {key[:80]!r}. {hint}"


def read_moment(text: str, *, day_first: bool = False) -> datetime:
    """Read a date and time, as UTC unless it has an offset. Raises ValueError if it is no whole date."""
    try:
        # What the text leaves out is taken from the default, so two defaults show whether it is whole.
        (moment,) = {
            parser.parse(text[:100], default=default, dayfirst=day_first, tzinfos=_offset)
            for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))  # noqa: DTZ001
        }
        if 1970 <= moment.year <= 9000:
            return moment.astimezone(UTC)
    except ArithmeticError:
        pass
    raise ValueError("The date is out of range.")


def _offset(zone_name: str | None, seconds: int | None) -> int:
    if zone_name and seconds is None:
        raise ValueError("A zone's name can stand for several offsets.")
    return seconds or 0

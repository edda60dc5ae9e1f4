"""The keys of a challenge's further pages, and the check of its images, which may hold no script."""

import hashlib
import io
import re
import unicodedata
from dataclasses import dataclass
from itertools import chain, count
from typing import Annotated, Self

from PIL import Image
from pydantic import (
    AfterValidator,
    Field,
    StringConstraints,
    TypeAdapter,
    ValidationError,
    field_validator,
    model_validator,
)

from maskboard.app.kit.errors import InvalidInput
from maskboard.app.kit.text import Input, Line, Markdown, Slug, Title, byte_size
from maskboard.app.kit.validation import plain_message
from maskboard.app.web.prose import file_name

MAX_PAGES = 20
MAX_IMAGES = 100
IMAGE_ENDINGS = (".png", ".jpg", ".jpeg", ".gif", ".webp")
_LONGEST_IMAGE_NAME = 200


def _names_an_image(path: str) -> str:
    if not path.lower().endswith(IMAGE_ENDINGS):
        svg = " An SVG can hold scripts, so export it as a PNG." if path.lower().endswith(".svg") else ""
        raise ValueError(f"Give a PNG, JPEG, GIF or WebP file, with that ending in its name.{svg}")
    if len(file_name(path)) > _LONGEST_IMAGE_NAME:
        raise ValueError(f"An image's name has at most {_LONGEST_IMAGE_NAME} characters.")
    return path


ImagePath = Annotated[Line, AfterValidator(_names_an_image)]
ImageName = Annotated[ImagePath, AfterValidator(file_name)]
ImageDigest = Annotated[str, StringConstraints(pattern="^[0-9a-f]{64}$")]


class PageSettings(Input):
    title: Title
    text: Markdown = Field("", description="The page, in Markdown.")

    @field_validator("text", mode="before")
    @classmethod
    def _blank_is_empty(cls, text: object) -> object:
        return "" if text is None else text


class NewPage(PageSettings):
    slug: Slug | None = Field(None, description="The end of its address. Absent: made from the title.")


class PageSpec(NewPage):
    file: Line | None = Field(None, description="The path of a Markdown file, in place of `text`.")

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if ("text" in self.model_fields_set) == bool(self.file):
            raise ValueError("Give the page either its `text` or a `file`.")
        return self


def free_slug(title: str, taken: set[str | None], *, kind: str) -> str:
    """A title with no Latin letter or digit, such as a Chinese one, is named after its `kind`."""
    letters = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode().lower()
    stem = "-".join(re.findall("[a-z0-9]+", letters))[:60].rstrip("-") or kind
    return next(slug for slug in chain([stem], (f"{stem}-{n}" for n in count(2))) if slug not in taken)


MAX_IMAGE_BYTES = 5 * 2**20
MAX_BYTES_IN_ALL = 25 * 2**20  # for one challenge
MAX_PIXELS = 25_000_000
_FORMATS = ["PNG", "JPEG", "GIF", "WEBP"]
_names: TypeAdapter[str] = TypeAdapter(ImageName)


@dataclass(frozen=True)
class CheckedImage:
    name: str
    media_type: str
    content: bytes

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.content).hexdigest()


def check_image(path: str, content: bytes) -> CheckedImage:
    try:
        name = _names.validate_python(path)
    except ValidationError as error:
        raise InvalidInput.at("file", plain_message(error.errors()[0])) from None
    if len(content) > MAX_IMAGE_BYTES:
        raise InvalidInput.at("file", f"{name} is larger than {byte_size(MAX_IMAGE_BYTES)}. Scale it down.")
    too_many_pixels = InvalidInput.at("file", f"{name} has more than {MAX_PIXELS:,} pixels. Scale it down.")
    try:
        with Image.open(io.BytesIO(content), formats=_FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise too_many_pixels
            image.load()
            # Pillow has another name for a phone's JPEG that holds a second picture.
            kind = "jpeg" if image.format == "MPO" else str(image.format).lower()
    except Image.DecompressionBombError:
        raise too_many_pixels from None
    except (OSError, SyntaxError, ValueError):
        raise InvalidInput.at("file", f"{name} is damaged, or is not a PNG, JPEG, GIF or WebP.") from None
    return CheckedImage(name, f"image/{kind}", content)

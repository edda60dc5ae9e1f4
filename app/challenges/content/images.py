"""Check an organizer's image. Only kinds that can hold no script are taken."""

import hashlib
import io
from dataclasses import dataclass

from PIL import Image
from pydantic import TypeAdapter, ValidationError

from maskboard.app.challenges.content.spec import ImageName
from maskboard.app.kit.errors import InvalidInput
from maskboard.app.kit.text import byte_size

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
        raise InvalidInput.at("file", error.errors()[0]["msg"].removeprefix("Value error, ")) from None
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

"""Find the pages' texts and the images that a challenge file names."""

import os
import stat
from collections.abc import Iterator
from pathlib import Path

from pydantic import ValidationError
from sqlalchemy import ColumnElement, select

from maskboard.app.challenges.challenge_file import MAX_FILE_BYTES
from maskboard.app.challenges.content.models import ChallengeImage
from maskboard.app.challenges.content.spec import (
    IMAGE_ENDINGS,
    MAX_IMAGE_BYTES,
    CheckedImage,
    PageSettings,
    PageSpec,
    check_image,
)
from maskboard.app.challenges.models import Challenge
from maskboard.app.challenges.spec import ChallengeSpec
from maskboard.app.kit.backend import Db
from maskboard.app.kit.errors import InvalidInput
from maskboard.app.web.prose import image_addresses, relative_path


def held_images(db: Db, spec: ChallengeSpec, *conditions: ColumnElement[bool]) -> list[CheckedImage]:
    """Find the file's `images` by digest, in the challenges that meet the conditions."""
    held = select(ChallengeImage.media_type, ChallengeImage.content).join(Challenge).where(*conditions)
    found = {
        digest: db.execute(held.where(ChallengeImage.digest == digest).limit(1)).first()
        for digest in set(spec.images.values())
    }
    return [CheckedImage(name, *row) for name, digest in spec.images.items() if (row := found[digest])]


def read_content(db: Db, spec: ChallengeSpec, folder: Path) -> list[CheckedImage]:
    """Read the local files that `spec` names: put each page's text into it, and return the images."""
    texts = [(folder, text) for text in (spec.description, spec.data, spec.rules, spec.terms)]
    for page in spec.pages:
        beside = folder
        if page.file:
            path = named_path(folder, page.file)
            page.text, page.file, beside = _page_text(page, path), None, path.parent
        texts.append((beside, page.text))
    paths = [named_path(folder, spec.logo)] if spec.logo else []
    paths += [path for beside, text in texts for path in _shown_in(text, beside, folder)]
    paths += [folder / name for name in spec.images]
    read: dict[str, CheckedImage] = {}
    for path in filter(_may_be_file, dict.fromkeys(paths)):
        with path.open("rb") as file:
            image = check_image(path.name, file.read(MAX_IMAGE_BYTES + 1))
        if read.setdefault(image.name, image) != image:
            raise InvalidInput(f"Two different images are named {image.name}. Rename {path}.")
    return [*read.values(), *(image for image in held_images(db, spec) if image.name not in read)]


def named_path(folder: Path, path: str) -> Path:
    """Resolve a path that a challenge file in `folder` gives."""
    return folder / os.path.expanduser(path)  # noqa: PTH111  (Path's raises for ~nobody)


def _may_be_file(path: Path) -> bool:
    """Whether it is a file, or lies in a forbidden folder. Opening it then says so."""
    try:
        return stat.S_ISREG(path.stat().st_mode)
    except (OSError, ValueError) as error:
        return isinstance(error, PermissionError)


def _page_text(page: PageSpec, path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            return PageSettings(title=page.title, text=file.read(MAX_FILE_BYTES)).text
    except OSError as error:
        cause = f"{error.strerror}. A path is absolute, or relative to the challenge file."
    except UnicodeDecodeError:
        cause = "It is not UTF-8 text. Save it as Markdown in UTF-8."
    except ValidationError as error:
        cause = str(InvalidInput.from_validation(error.errors()))
    raise InvalidInput(f"The page {page.title} cannot be read from {path}: {cause}")


def _shown_in(text: str, beside: Path, folder: Path) -> Iterator[Path]:
    """The images that a text shows. It may be someone else's, so none lies outside the folder."""
    for address in image_addresses(text):
        named = (relative_path(address) or "").replace("\\", "/")
        if named.lower().endswith(IMAGE_ENDINGS):
            for path in (beside / named, folder / named):
                if _may_be_file(path) and path.resolve().is_relative_to(folder.resolve()):
                    yield path
                    break

"""Writes a bundle's starting kits and public data into the new folder, as files to host."""

import shutil
from pathlib import Path

from maskboard.app.challenges.content.spec import free_slug
from maskboard.app.challenges.downloads.models import Audience
from maskboard.app.challenges.downloads.spec import MAX_FILES
from maskboard.app.imports.bundles.files import Bundle, normal_path
from maskboard.app.imports.bundles.keys import Keys
from maskboard.app.imports.bundles.report import ConversionReport, quoted
from maskboard.app.kit.database import JsonObject

_TITLES = {"starting_kit": "Starting kit", "public_data": "Public data"}


def write_downloads(bundle: Bundle, keys: Keys, folder: Path, report: ConversionReport) -> list[JsonObject]:
    """Copy each once, and return the challenge file's `files`."""
    named = {
        normal_path(value): (key, value)
        for key, _, value in keys.unread()
        if key in _TITLES and isinstance(value, str) and value.strip()
    }
    files: list[JsonObject] = []
    stems: set[str | None] = set()
    for path, (key, given) in named.items():
        subject = f"The {_TITLES[key].lower()} {quoted(given)}"
        entry, inner = bundle.file(path), bundle.files_under(path) if path.strip(".") else {}
        if not (entry or inner) or len(files) == MAX_FILES:
            cause = (
                f"a challenge hosts at most {MAX_FILES} files"
                if entry or inner
                else "it is not in the bundle"
            )
            report.leave(f"{subject}: {cause}. Upload it under Manage, Files.")
            continue
        name, _, ending = Path(path).name.partition(".")
        stems.add(stem := free_slug(name, stems, kind="file"))
        if entry:
            endings = [free_slug(part, set(), kind="bin") for part in ending.split(".")[-2:] if part]
            bundle.copy({(dest := folder / "files" / ".".join([stem, *endings])): entry})
        else:
            loose = folder / "loose"
            bundle.copy({loose / within: file for within, file in inner.items()})
            dest = Path(shutil.make_archive(str(folder / "files" / stem), "zip", loose))
            shutil.rmtree(loose)
        files.append(
            {"path": f"files/{dest.name}", "title": _TITLES[key], "audience": Audience.PARTICIPANTS.value}
        )
        report.carry(f"{subject}, as files/{dest.name}, for participants.")
    return files


def is_download(key: str) -> bool:
    return key in _TITLES

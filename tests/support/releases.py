"""Earlier releases, taken from git history. They run on the libraries that are installed here."""

import re
import subprocess
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

RELEASES = FIRST_RELEASE, LAST_RELEASE = ("3ca48ad", "4bae387")


def source_of(release: str) -> Path:
    """The release's files. With this folder on PYTHONPATH, `python -P -m maskboard` is that release."""
    return Path(_unpacked(release).name)


def examples_in(release: str, page: str, language: str) -> list[str]:
    """The code blocks of one page of the release's manual."""
    text = (source_of(release) / "docs" / page).read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


@cache
def _unpacked(release: str) -> "TemporaryDirectory[str]":
    """Unpack the release into a folder, which is removed when the process ends."""
    archived = subprocess.run(["git", "archive", release], cwd=Path(__file__).parents[2], capture_output=True)
    if archived.returncode:
        raise FileNotFoundError(f"This needs a clone that holds {release}: {archived.stderr.decode()}")
    folder = TemporaryDirectory(prefix=f"maskboard-{release}-")
    subprocess.run(["tar", "-x", "-C", folder.name], input=archived.stdout, check=True)
    return folder

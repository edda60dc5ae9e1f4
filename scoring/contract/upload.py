"""A team's results.json, read as a stream."""

import codecs
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, Any

from maskboard.scoring.contract.large_json import shallow
from maskboard.scoring.problems.findings import InvalidSubmission
from maskboard.scoring.problems.messages import Flaw, problem, shown

FILE_NAME = "results.json"


def invalid(code: str, message: str, fix: str = "") -> InvalidSubmission:
    return InvalidSubmission([problem(code, message, fix)])


class Upload:
    """The JSON file of a submission, whether it came bare, in a folder, in a zip or from memory."""

    def __init__(self, opener: Callable[[], IO[bytes]]) -> None:
        self._opener = opener

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The file's bytes, after any byte order mark. Raises InvalidSubmission if its zip is damaged."""
        try:
            with self._opener() as file:
                if file.read(3) != codecs.BOM_UTF8:
                    file.seek(0)
                yield file
        except Flaw as flaw:
            raise InvalidSubmission([flaw.about(f"{FILE_NAME}:")]) from None
        except (EOFError, zipfile.BadZipFile, zlib.error):
            raise invalid("damaged_zip", f"{FILE_NAME} is damaged in the zip.") from None

    def items(self, prefix: str = "item") -> Iterator[Any]:
        """Each value at a place: "item" for the top-level list's, or "videos.item" for those under a key.

        Raises InvalidSubmission if the file is not JSON, or has no list there.
        """
        import ijson  # Scoring starts sooner without it.

        holder, found = prefix.removesuffix("item").rstrip("."), False

        def watched(events: Iterator[tuple[str, str, Any]]) -> Iterator[tuple[str, str, Any]]:
            nonlocal found
            for event in events:
                found = found or event[:2] == (holder, "start_array")
                yield event

        with self.open() as file:
            try:
                events = ijson.parse(shallow(ijson.basic_parse(file, use_float=True)))
                yield from ijson.items(watched(events), prefix)
            except (ijson.JSONError, ValueError) as error:
                cause = shown(str(error).partition("\n")[0].rstrip("."), 120)
                fix = "Write it with a JSON library, as UTF-8, with no NaN or Infinity."
                raise invalid("bad_json", f"{FILE_NAME} is not valid JSON: {cause}.", fix) from None
        if not found:
            place = f'have a list at "{holder}"' if holder else "be a list"
            raise invalid("bad_json", f"{FILE_NAME} must {place}.")

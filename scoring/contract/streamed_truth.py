"""A truth's JSON file, read one value at a time."""

import zipfile
import zlib
from collections.abc import Iterator

from maskboard.scoring.archives.sources import Entry
from maskboard.scoring.contract.download import Download, unusable
from maskboard.scoring.contract.json_stream import JsonStream
from maskboard.scoring.contract.metadata import Node
from maskboard.scoring.problems.messages import Flaw, shown


def read_lists(download: Download, entry: Entry, *keys: str) -> Iterator[tuple[str, Node]]:
    """Yield each element of the lists under these keys after its key, in file order. Raises UnusableTruth."""
    try:
        with download.source.open(entry) as file:
            for (key, position), value in JsonStream(file).values(["|".join(keys), "item"]):
                yield str(key), Node(value, entry.path, f"{key}[{position}]")
    except Flaw as flaw:
        raise unusable("bad_metadata", f"{shown(entry.path)} {flaw.description}.", flaw.fix) from None
    except (EOFError, zipfile.BadZipFile, zlib.error):
        raise unusable("damaged_zip", f"{shown(entry.path)} is damaged in the zip.") from None

"""Notices a download that was made for another protocol, and would be ranked by the wrong measure."""

import re
from collections.abc import Iterable

from maskboard.scoring.contract.base import Benchmark
from maskboard.scoring.contract.download import Download
from maskboard.scoring.problems.findings import Finding
from maskboard.scoring.protocols import PROTOCOLS


def resembled(download: Download, among: Iterable[Benchmark]) -> list[Benchmark]:
    """The protocols whose downloads have files that are named like this one's."""
    # A folder's first few files and its metadata are enough to tell a download by.
    paths = [entry.path for entries in download.folders.values() for entry in entries[:3]]
    paths += [entry.path for _, entry in download.documents("[^/]+")]
    listing = "\n".join(paths)

    def fits(candidate: Benchmark) -> bool:
        return bool(candidate.listing.signature) and all(
            re.search(f"(?im)(^|/){pattern}$", listing) for pattern in candidate.listing.signature
        )

    return [protocol for protocol in among if fits(protocol)]


def resemblance(download: Download, protocol: Benchmark) -> list[Finding]:
    """One warning, or none."""
    if resembled(download, [protocol]) or not (others := resembled(download, PROTOCOLS.values())):
        return []
    other = others[0]
    text = (
        f"This truth looks like a download for the {other.name} protocol, which ranks by "
        f"{other.ranked_by.name}, but it is being read as {protocol.name}. Check the protocol."
    )
    return [Finding("other_protocol", text)]

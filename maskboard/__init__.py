"""Maskboard: exact scores for video object segmentation, locally or through a server."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from maskboard.client import Client as Client
    from maskboard.client import ServerError as ServerError
    from maskboard.interactive import InteractiveSession as InteractiveSession
    from maskboard.local import score as score
    from maskboard.scorer import Scorer as Scorer
    from maskboard.scoring.evaluation.results import ObjectResult as ObjectResult
    from maskboard.scoring.evaluation.results import Result as Result
    from maskboard.scoring.problems.findings import Finding as Finding
    from maskboard.scoring.problems.findings import InvalidSubmission as InvalidSubmission
    from maskboard.scoring.problems.findings import ScoringError as ScoringError
    from maskboard.scoring.problems.findings import UnusableTruth as UnusableTruth
    from maskboard.scoring.problems.limits import Limits as Limits

# Each name loads on first use, so that a command imports only what it needs.
_HOMES = {
    "Client": "maskboard.client",
    "Finding": "maskboard.scoring.problems.findings",
    "InteractiveSession": "maskboard.interactive",
    "InvalidSubmission": "maskboard.scoring.problems.findings",
    "Limits": "maskboard.scoring.problems.limits",
    "ObjectResult": "maskboard.scoring.evaluation.results",
    "Result": "maskboard.scoring.evaluation.results",
    "Scorer": "maskboard.scorer",
    "ScoringError": "maskboard.scoring.problems.findings",
    "ServerError": "maskboard.client",
    "UnusableTruth": "maskboard.scoring.problems.findings",
    "score": "maskboard.local",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})

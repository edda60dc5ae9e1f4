"""What /openapi.json says beyond what FastAPI derives from the routes."""

import re
from copy import deepcopy
from typing import Any

from fastapi import FastAPI

from maskboard.app.web.paths import API, CHALLENGE

_CONFIRM = {
    "name": "confirm",
    "in": "query",
    "required": False,
    "description": "Go ahead with a change that was refused as `needs_confirmation`.",
    "schema": {"type": "boolean", "default": False},
}
# These paths change no challenge.
_PARTS_OF_TEAMS = re.compile("/(team|submissions|uploads|report|interactive)(/|$)")


class DocumentedApp(FastAPI):
    def openapi(self) -> dict[str, Any]:
        document = deepcopy(super().openapi())  # FastAPI keeps the original for the next request.
        _show_optional_tokens(document["paths"])
        _show_confirming(document["paths"])
        return document


def _show_confirming(paths: dict[str, Any]) -> None:
    for path, operations in paths.items():
        if path.startswith(API + CHALLENGE) and not _PARTS_OF_TEAMS.search(path):
            for method, operation in operations.items():
                if method != "get":
                    operation.setdefault("parameters", []).append(_CONFIRM)


def _show_optional_tokens(paths: dict[str, Any]) -> None:
    """Mark the token as optional on public reads, which show more with one. `{}` stands for no token."""
    for path, operations in paths.items():
        if path.startswith(API) and "get" in operations:
            operations["get"].setdefault("security", [{"HTTPBearer": []}, {}])

"""What /openapi.json says beyond what FastAPI derives from the routes."""

import json
from typing import Any

from fastapi import FastAPI

from maskboard.app.web.paths import API, CHALLENGE

# These classes were released under shared names, which FastAPI told apart by their modules.
# Generated clients name their classes after them.
_RELEASED_NAMES = {
    "ObjectCurveOut": "app__analysis__schemas__CurveOut",
    "SequenceDetailOut": "app__analysis__schemas__SequenceOut",
    "SessionCurveOut": "app__interactive__schemas__CurveOut",
    "TruthSequenceOut": "app__organizing__schemas__SequenceOut",
}
_CONFIRM = {
    "name": "confirm",
    "in": "query",
    "required": False,
    "description": "Go ahead with a change that was refused as `needs_confirmation`.",
    "schema": {"type": "boolean", "default": False},
}
_PARTS_OF_TEAMS = {"team", "submissions", "uploads", "report", "interactive"}  # These change no challenge.


class AppWithReleasedNames(FastAPI):
    def openapi(self) -> dict[str, Any]:
        text = json.dumps(super().openapi())
        for name, released in _RELEASED_NAMES.items():
            text = text.replace(f'"#/components/schemas/{name}"', f'"#/components/schemas/{released}"')
        document: dict[str, Any] = json.loads(text)
        schemas = document["components"]["schemas"]
        for name, released in _RELEASED_NAMES.items():
            schemas[released] = schemas.pop(name) | {"title": released.rpartition("__")[2]}
        _show_optional_tokens(document["paths"])
        _show_confirming(document["paths"])
        return document


def _show_confirming(paths: dict[str, Any]) -> None:
    for path, operations in paths.items():
        if path.startswith(API + CHALLENGE) and _PARTS_OF_TEAMS.isdisjoint(path.split("/")):
            for method, operation in operations.items():
                if method != "get":
                    operation.setdefault("parameters", []).append(_CONFIRM)


def _show_optional_tokens(paths: dict[str, Any]) -> None:
    """A public read shows more with a token, such as a blind board to its organizers. `{}` allows none."""
    for path, operations in paths.items():
        if path.startswith(API) and "get" in operations:
            operations["get"].setdefault("security", [{"HTTPBearer": []}, {}])

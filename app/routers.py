"""Find the routers that the modules of `app` define, and serve them."""

import importlib
import pkgutil

from fastapi import APIRouter, FastAPI

import maskboard.app
from maskboard.app.operations import api as operations
from maskboard.app.submissions import api as submissions
from maskboard.app.submissions import tus
from maskboard.app.web.paths import API
from maskboard.app.web.problems import PROBLEM_RESPONSES


def include_routers(app: FastAPI) -> None:
    """Serve a router with tags as part of the REST API, and one outside the schema as pages.

    Any other router is a shared part, which is served only where one of those includes it.
    """
    # Routes are tried in order, and most requests poll for a submission's status.
    for router in sorted(_routers(), key=lambda router: router is not submissions.router):
        if router is operations.router or not router.include_in_schema:
            app.include_router(router)
        elif router.tags:
            app.include_router(router, prefix=API, responses=PROBLEM_RESPONSES)
    app.include_router(tus.router, include_in_schema=False)  # for browsers, which send a cookie


def _routers() -> list[APIRouter]:
    found = pkgutil.walk_packages(maskboard.app.__path__, "maskboard.app.")
    values = (value for module in found for value in vars(importlib.import_module(module.name)).values())
    return list({id(value): value for value in values if isinstance(value, APIRouter)}.values())

"""The FastAPI application."""

from importlib.metadata import version

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from fastapi.staticfiles import StaticFiles
from starlette.datastructures import State
from starlette.exceptions import HTTPException
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

from maskboard.app.accounts.dependencies import identify
from maskboard.app.accounts.passwords import password_limiter
from maskboard.app.interactive.slots import Slots
from maskboard.app.kit.backend import Backend
from maskboard.app.kit.errors import AppError, Unauthenticated
from maskboard.app.routers import include_routers
from maskboard.app.submissions.watching import Watcher
from maskboard.app.teams.viewers import teams_of
from maskboard.app.web import unsent
from maskboard.app.web.middleware import Guard
from maskboard.app.web.once import ActOnce
from maskboard.app.web.openapi import DocumentedApp
from maskboard.app.web.problems import error_response, wants_json
from maskboard.app.web.rendering import render
from maskboard.app.web.sessions import Sessions, sessions
from maskboard.app.web.uploads import UploadSlots
from maskboard.scoring.problems.protocols import MissingProtocol
from maskboard.templates import STATIC


def create_app(backend: Backend) -> FastAPI:
    app = DocumentedApp(
        title="Maskboard",
        version=version("maskboard"),
        description="Send `Authorization: Bearer TOKEN`. Errors are problem documents with a stable `code`.",
        docs_url=None,
        redoc_url=None,
        generate_unique_id_function=_operation_id,
    )
    attach(app, backend)
    _handle_errors(app)
    app.add_middleware(ActOnce)
    app.add_middleware(Guard)
    app.add_middleware(ProxyHeadersMiddleware, trusted_hosts=backend.settings.trusted_proxies)

    include_routers(app)
    app.add_api_route("/docs", _api_docs, include_in_schema=False)
    app.mount("/static", StaticFiles(directory=STATIC))
    return app


def attach(app: FastAPI, backend: Backend) -> None:
    """Give the application its state: the backend, and the limiters that its requests share."""
    sessions = Sessions(backend)
    app.state = State(
        {
            "sessions": sessions,
            "watcher": Watcher(sessions),
            "teams_of": teams_of,  # for the account page, whose package lies below `teams`
            "upload_slots": UploadSlots(backend.settings.uploads_per_user),
            "interactive_slots": Slots(),
            "password_limiter": password_limiter(),
        }
    )


def _api_docs(request: Request) -> Response:
    return render(request, "api_docs.html")


def _operation_id(route: APIRoute) -> str:
    return route.name


def _handle_errors(app: FastAPI) -> None:
    async def handler(request: Request, error: Exception) -> Response:
        request.state.refusal = error  # it may be answered by a redirect, which `ActOnce` would keep
        form = unsent.unsent_form(request, error)
        if not (hasattr(request.state, "account") or wants_json(request)):
            try:  # No route has looked who is asking, and the page's header names the account.
                await sessions(request).run(lambda db: identify(db, request))
            except Unauthenticated:
                request.state.account = None
        return unsent.offer(request, form, 403) if form else error_response(request, error)

    for kind in (AppError, HTTPException, MissingProtocol, RequestValidationError):
        app.add_exception_handler(kind, handler)

"""Around every request: an id, bounds on its body, security headers, a log line, an answer to any fault."""

import secrets
import time

import anyio
import structlog
from fastapi import Request
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from maskboard.app.kit.errors import InvalidInput
from maskboard.app.kit.logs import log
from maskboard.app.web.metrics import observe_request
from maskboard.app.web.problems import error_response
from maskboard.app.web.sessions import sessions
from maskboard.app.web.urls import origin

DEFAULT_BODY_BYTES = 2**21
SECURITY_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; "
    "img-src 'self' data:; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}


class SilentBody(HTTPException):
    """A request's body stopped arriving. FastAPI would turn an AppError from reading a body into a 400."""

    def __init__(self, seconds: float) -> None:
        super().__init__(408, f"Nothing arrived for {seconds:g} s, so the server stopped waiting.")


def allow_body(request: Request, max_bytes: int) -> None:
    """Raise this request's limit. Call it once the sender is known, and before reading."""
    request.state.max_body_bytes = max_bytes


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        request, request_id, began = Request(scope), secrets.token_hex(8), time.perf_counter()
        allow_body(request, DEFAULT_BODY_BYTES)
        status = None

        async def send_with_headers(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                _add_headers(request, MutableHeaders(scope=message), request_id)
                if status in (408, 429):  # otherwise a stalled or surplus upload keeps its file descriptor
                    MutableHeaders(scope=message)["Connection"] = "close"
            await send(message)

        with structlog.contextvars.bound_contextvars(request_id=request_id):
            try:
                if "\0" in scope["path"] or b"%00" in scope["query_string"]:  # Postgres cannot hold one
                    raise InvalidInput("An address cannot contain a NUL character.")
                await self.app(scope, _bounded(request, receive), send_with_headers)
            except Exception as error:
                if status is not None:
                    raise
                await error_response(request, error)(scope, receive, send_with_headers)
            finally:
                # The route's pattern, not the path: invitation and reset links hold secrets.
                route, seconds = getattr(scope.get("route"), "path", "other"), time.perf_counter() - began
                route = (
                    "/api/v1" + route if scope["path"].startswith("/api/v1/") and route != "other" else route
                )
                observe_request(request.method, route, status or 0, seconds)
                log.info(
                    "request", method=request.method, route=route, status=status, ms=round(seconds * 1000, 1)
                )


def _bounded(request: Request, receive: Receive) -> Receive:
    """Limit a body's size and silence. Starlette's own limit cannot be raised after authentication."""
    declared, received = int(request.headers.get("content-length", 0)), 0
    # After the body's end, `receive` only waits for a disconnect, and silence is normal.
    idle_seconds, more_to_come = sessions(request).backend.settings.upload_idle_seconds, True

    async def receive_within_limit() -> Message:
        nonlocal received, more_to_come
        limit = request.state.max_body_bytes
        if declared <= limit:
            try:
                with anyio.fail_after(idle_seconds if more_to_come else None):
                    message = await receive()
            except TimeoutError:
                raise SilentBody(idle_seconds) from None
            more_to_come = message.get("more_body", False)
            received += len(message.get("body", b""))
            if received <= limit:
                return message
        raise HTTPException(413, f"The request is larger than the limit of about {limit:,} bytes.")

    return receive_within_limit


def _add_headers(request: Request, headers: MutableHeaders, request_id: str) -> None:
    changes = getattr(request.state, "header_changes", {})  # see other_sites.py
    if request.url.path.startswith("/static/"):  # a sandboxed frame loads its styles from no origin
        changes = {"Cross-Origin-Resource-Policy": "cross-origin"}
    for name, value in (SECURITY_HEADERS | changes).items():
        if value is not None:
            headers.setdefault(name, value)
    headers["X-Request-ID"] = request_id
    versioned = request.url.path.startswith("/static/") and "v" in request.query_params
    headers.setdefault("Cache-Control", "public, max-age=31536000, immutable" if versioned else "no-store")
    if origin(request).startswith("https:"):
        headers["Strict-Transport-Security"] = "max-age=31536000"

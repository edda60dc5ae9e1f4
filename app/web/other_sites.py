"""The little that other sites may use: a public board in a frame, and its JSON. No cookie counts there."""

from fastapi import Depends, Request

from maskboard.app.web.cookies import SESSION, read_cookie

# Here None takes one of the usual security headers away.
_FRAMED = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; img-src 'self'; font-src 'self'; "
    "form-action 'none'; "
    "base-uri 'none'",
    "X-Frame-Options": None,
    "Cross-Origin-Resource-Policy": "cross-origin",
}
_READABLE = {"Access-Control-Allow-Origin": "*", "Cross-Origin-Resource-Policy": "cross-origin"}


def allow_framing(request: Request) -> None:
    """Let other sites frame this answer, which must hold no form. Call it last, so no error is framed."""
    request.state.header_changes = _FRAMED


async def _allow_reading(request: Request) -> None:
    # A browser sends Origin with a read for another site. A log-in on this site's own pages still counts.
    if "origin" in request.headers or not read_cookie(request, SESSION):
        request.state.ignores_cookies = True
        request.state.header_changes = _READABLE


# The `dependencies` of a route that scripts on any site may read. They run before the user is identified.
READABLE_ANYWHERE = (Depends(_allow_reading),)

"""Cookies, and the CSRF token that is tied to them."""

import hashlib
import hmac
import secrets

from fastapi import Request, Response

from maskboard.app.kit.errors import Forbidden
from maskboard.app.web.urls import origin

SESSION, VISITOR, FLASH = "session", "visitor", "flash"
AWAITING_CODE, SIGN_ON = "awaiting_code", "sign_on"


def read_cookie(request: Request, name: str) -> str | None:
    if getattr(request.state, "ignores_cookies", False):  # see other_sites.py
        return None
    return request.cookies.get(_full_name(request, name))


def set_cookie(
    request: Request, response: Response, name: str, value: str, max_age: int | None = None
) -> None:
    response.set_cookie(
        _full_name(request, name), value, max_age, secure=_is_https(request), httponly=True, samesite="lax"
    )


def drop_cookie(request: Request, response: Response, name: str) -> None:
    set_cookie(request, response, name, "", max_age=0)


def csrf_token(request: Request) -> str:
    """Derive the token from the session's secret or, before log-in, from a cookie that `render` sets."""
    session = getattr(request.state, "new_session", None) or read_cookie(request, SESSION)
    secret = session or read_cookie(request, VISITOR)
    if not secret:
        secret = request.state.new_visitor = getattr(request.state, "new_visitor", secrets.token_hex(24))
    return hmac.new(secret.encode(), b"csrf", hashlib.sha256).hexdigest()


def require_csrf(request: Request, sent: object) -> None:
    from_elsewhere = request.headers.get("sec-fetch-site") in ("cross-site", "same-site")
    if from_elsewhere or not hmac.compare_digest(
        str(sent).encode(errors="replace"), csrf_token(request).encode()
    ):
        cause = "This form has expired, perhaps because you logged out or in since it was opened."
        raise Forbidden(
            f"{cause} Nothing was changed. Go back, reload the page and send it again.", code="csrf"
        )


def is_from_own_page(request: Request) -> bool:
    """Whether the browser vouches that a page of this server sent the request, however old its token."""
    headers = request.headers
    return headers.get("sec-fetch-site") == "same-origin" or headers.get("origin") == origin(request)


def _is_https(request: Request) -> bool:
    return origin(request).startswith("https:")


def _full_name(request: Request, name: str) -> str:
    # The prefix stops a sibling subdomain from planting the cookie.
    return f"__Host-maskboard_{name}" if _is_https(request) else f"maskboard_{name}"

"""Jinja2, and the filters that templates share."""

import hashlib
from datetime import UTC, datetime
from functools import cache
from urllib.parse import unquote

from fastapi import Request
from fastapi.responses import HTMLResponse
from markupsafe import Markup

from maskboard.app.kit.database import utcnow
from maskboard.app.web import cookies, fields
from maskboard.app.web.prose import markdown
from maskboard.app.web.urls import origin, server_settings, with_query
from maskboard.scoring.contract.scale import Scale
from maskboard.scoring.problems.messages import plural
from maskboard.scoring.protocols import DEFAULT_PROTOCOL, PROTOCOLS
from maskboard.templates import STATIC, make_environment


def when(moment: datetime, countdown: bool = False) -> Markup:
    """Show a time in UTC. The browser adds the local time and, if asked, a countdown."""
    utc = moment.astimezone(UTC)
    return Markup('<time datetime="{}"{}>{}</time>').format(
        utc.isoformat(timespec="seconds"),
        Markup(" data-countdown" if countdown else ""),
        f"{utc:%Y-%m-%d %H:%M} UTC",
    )


def score(value: float | None, decimals: int | None, scale: Scale = Scale.FRACTION) -> str:
    """A score that `Sight` has already rounded, or with no `decimals` an exact one, cut to fit a table."""
    return "–" if value is None else scale.text(value, decimals or 6)


@cache
def static(name: str) -> str:
    version = hashlib.sha256((STATIC / name).read_bytes()).hexdigest()[:10]
    return f"/static/{name}?v={version}"


environment = make_environment()
environment.filters.update(markdown=markdown, when=when, score=score, plural=plural)
environment.globals.update(
    static=static, now=utcnow, origin=origin, with_query=with_query, csrf_token=cookies.csrf_token
)
environment.filters.update(field_text=fields.field_text, fingerprint=fields.fingerprint)
environment.globals.update(
    start_form=fields.start_form, plumbing=fields.PLUMBING, server_settings=server_settings
)
environment.globals.update(protocols=PROTOCOLS.values(), default_protocol=DEFAULT_PROTOCOL)


def render(request: Request, template: str, status: int = 200, /, **context: object) -> HTMLResponse:
    flash = unquote(cookies.read_cookie(request, cookies.FLASH) or "")
    shared: dict[str, object] = {
        "account": getattr(request.state, "account", None),
        "flash": flash,
        "error": None,
        "form": {},
    }
    response = HTMLResponse(
        environment.get_template(template).render(shared | context, request=request), status
    )
    if flash:
        cookies.drop_cookie(request, response, cookies.FLASH)
    if visitor := getattr(request.state, "new_visitor", None):
        cookies.set_cookie(request, response, cookies.VISITOR, visitor)
    return response

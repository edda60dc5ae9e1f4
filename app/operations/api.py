import secrets
from contextlib import suppress
from typing import Annotated

import anyio
from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import PlainTextResponse
from fastapi.security import HTTPAuthorizationCredentials
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from sqlalchemy import select
from sqlalchemy.exc import SQLAlchemyError

from maskboard.app.accounts import codes, credentials
from maskboard.app.accounts.dependencies import bearer
from maskboard.app.accounts.models import CredentialKind
from maskboard.app.kit.logs import log
from maskboard.app.operations.metrics import exposition, read_gauges
from maskboard.app.web.sessions import sessions
from maskboard.app.web.urls import client_address

PROXY_HEADER = "Maskboard-Proxy"
router = APIRouter(tags=["Operations"])


def _proxy_of(request: Request) -> str:
    if not (forwarded := ",".join(request.headers.getlist("x-forwarded-for"))):
        return "none"
    # A client that was taken from this header has the port that it gives, or 0. No connection has port 0.
    port = request.client.port if request.client else 0
    if port == 0 or any(hop.strip().endswith(f":{port}") for hop in forwarded.split(",")):
        return "trusted"
    log.warning("proxy_not_trusted", address=client_address(request))
    return "untrusted"


@router.get("/healthz")
async def alive(request: Request, response: Response) -> dict[str, str]:
    """The process is up. `Maskboard-Proxy` says if a proxy in between is `trusted`, `untrusted` or `none`."""
    response.headers[PROXY_HEADER] = _proxy_of(request)
    return {"status": "ok"}


@router.get(
    "/readyz", responses={503: {"model": dict[str, str], "description": "One of them is out of reach."}}
)
async def ready(request: Request, response: Response) -> dict[str, str]:
    """The database, the broker and storage can be reached."""
    backend = sessions(request).backend

    def ping_database() -> None:
        with backend.session() as db:
            db.execute(select(1))

    report = {}
    for name, ping in {
        "database": ping_database,
        "broker": backend.broker.ping,
        "storage": backend.store.ping,
    }.items():
        try:
            with anyio.fail_after(3):
                await anyio.to_thread.run_sync(ping, abandon_on_cancel=True)
            report[name] = "ok"
        except Exception as error:
            log.warning("not_ready", part=name, error=type(error).__name__)
            report[name], response.status_code = "unreachable", 503
    return report


@router.get(
    "/metrics",
    response_class=PlainTextResponse,
    responses={401: {"description": "No valid token."}, 403: {"description": "Not an admin's token."}},
)
async def metrics(
    request: Request, sent: Annotated[HTTPAuthorizationCredentials | None, Depends(bearer)]
) -> Response:
    """For Prometheus. Send the server's metrics token, or an admin's API token."""
    pool = sessions(request)
    token, expected = sent.credentials if sent else "", pool.backend.settings.metrics_token
    if not (expected and secrets.compare_digest(token.encode(), expected.encode())):
        user = (
            await pool.run(lambda db: credentials.holder(db, CredentialKind.TOKEN, token)) if token else None
        )
        refusal = "Send MASKBOARD_METRICS_TOKEN, or an admin's API token, as a bearer token.\n"
        if user is None:
            return PlainTextResponse(refusal, 401, {"WWW-Authenticate": "Bearer"})
        if not user.is_admin:
            return PlainTextResponse(refusal, 403)
        if await pool.run(lambda db: codes.rights_are_withheld(db, user)):
            return PlainTextResponse("This server requires a second factor of admins. Set one up.\n", 403)
    gauges = None
    with suppress(SQLAlchemyError):
        gauges = await pool.run(read_gauges)
    return Response(exposition(gauges), media_type=CONTENT_TYPE_PLAIN_0_0_4)

"""The talk with the provider, through Authlib: the authorization code flow, with PKCE and a nonce.

Nothing is cached, so a provider's new keys and addresses count at once in every web process.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import anyio
import httpx2
from pydantic import BaseModel, StringConstraints

from maskboard.app.accounts.sign_on.models import ProviderVisit
from maskboard.app.kit.errors import AppError, Unavailable
from maskboard.app.kit.logs import log
from maskboard.app.kit.settings import Settings

if TYPE_CHECKING:
    from authlib.integrations.starlette_client import StarletteOAuth2App

CALLBACK = "/login/sso/callback"
PATIENCE_SECONDS = 15


class VerifiedClaims(BaseModel):
    """The claims of an ID token whose signature, issuer, audience, nonce and times have been checked."""

    sub: Annotated[str, StringConstraints(pattern=r"^[^\x00]{1,255}$")]
    # These only fill in a newcomer's form.
    preferred_username: str | None = None
    name: str | None = None


async def authorization_url(settings: Settings, origin: str, visit: ProviderVisit) -> str:
    client = _client(settings)
    with _explained(settings):
        made = await client.create_authorization_url(
            origin + CALLBACK, state=visit.state, nonce=visit.nonce, code_verifier=visit.code_verifier
        )
    return str(made["url"])


async def redeem(settings: Settings, origin: str, visit: ProviderVisit, code: str) -> VerifiedClaims:
    client = _client(settings)
    with _explained(settings):
        token = await client.fetch_access_token(
            origin + CALLBACK, code=code, code_verifier=visit.code_verifier
        )
        return VerifiedClaims.model_validate(await client.parse_id_token(token, nonce=visit.nonce))


async def rehearse(settings: Settings) -> None:
    """Try the provider without a user, for `maskboard doctor`. A failure raises its own cause."""
    from authlib.integrations.base_client import OAuthError

    client = _client(settings)
    await client.load_server_metadata()  # this checks the issuer
    try:
        callback = (settings.public_url or "http://localhost") + CALLBACK
        await client.fetch_access_token(callback, code="doctor", code_verifier="doctor" * 8)
    except OAuthError as refusal:
        # The code is made up, so only a refusal of the client itself counts.
        if refusal.error in ("invalid_client", "unauthorized_client"):
            raise


def _client(settings: Settings) -> "StarletteOAuth2App":
    # Imported here, so that a server without single sign-on never loads Authlib.
    from authlib.integrations.starlette_client import StarletteIntegration, StarletteOAuth2App

    issuer = settings.oidc_issuer or ""
    return StarletteOAuth2App(
        StarletteIntegration("provider"),
        client_id=settings.oidc_client_id,
        client_secret=settings.oidc_client_secret,
        issuer=issuer,
        server_metadata_url=f"{issuer.rstrip('/')}/.well-known/openid-configuration",
        client_kwargs={
            "scope": "openid profile",
            "code_challenge_method": "S256",
            "timeout": PATIENCE_SECONDS,
        },
    )


@contextmanager
def _explained(settings: Settings) -> Iterator[None]:
    """Turn a failure into a message that says whose fault it is. The log gets the details."""
    try:
        with anyio.fail_after(PATIENCE_SECONDS):
            yield
    except (httpx2.HTTPError, TimeoutError) as error:
        log.warning("sign_on_failed", error=repr(error))
        message = f"This server cannot reach {settings.sign_on_name}. Try again shortly."
        raise Unavailable(message, code="provider_unreachable", retry_after=30) from None
    except Exception as error:  # a malformed answer can raise nearly anything inside the libraries
        log.warning("sign_on_failed", error=f"{type(error).__name__}: {error}")
        raise AppError(
            f"The answer from {settings.sign_on_name} could not be accepted. Try again. If it keeps "
            "happening, tell this server's admins: its log has the cause.",
            code="sign_on_failed",
        ) from None

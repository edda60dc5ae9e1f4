"""The talk with the provider, through Authlib: the authorization code flow, with PKCE and a nonce.

Nothing is cached, so a provider's new keys and addresses count at once in every web process.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING, Annotated

import anyio
import httpx2
from pydantic import BaseModel, StringConstraints

from maskboard.app.accounts.sign_on.models import ProviderVisit
from maskboard.app.accounts.sign_on.visits import LIFETIME
from maskboard.app.kit.errors import AppError, Unavailable
from maskboard.app.kit.logs import log
from maskboard.app.kit.settings import Settings

if TYPE_CHECKING:
    from authlib.integrations.starlette_client import StarletteOAuth2App

CALLBACK = "/login/sso/callback"
PATIENCE_SECONDS = 15
CLOCKS_DIFFER_BY = timedelta(minutes=1)


class VerifiedClaims(BaseModel):
    """The claims of an ID token whose signature, issuer, audience, nonce and times have been checked."""

    sub: Annotated[str, StringConstraints(pattern=r"^[^\x00]{1,255}$")]
    # These only fill in a newcomer's form.
    preferred_username: str | None = None
    name: str | None = None
    auth_time: float = 0  # when the provider last made the user log in

    def asked_during(self, visit: ProviderVisit) -> bool:
        """Whether the provider made the user log in for this visit, and did not just remember them."""
        return self.auth_time >= (visit.expires_at - LIFETIME - CLOCKS_DIFFER_BY).timestamp()


async def authorization_url(settings: Settings, origin: str, visit: ProviderVisit) -> str:
    # Providers differ in which of the two they heed.
    insisting = {"prompt": "login", "max_age": "0"} if visit.confirms else {}
    with _explained(settings):
        client = await _connect(settings)
        made = await client.create_authorization_url(
            origin + CALLBACK,
            state=visit.state,
            nonce=visit.nonce,
            code_verifier=visit.code_verifier,
            **insisting,
        )
    return str(made["url"])


async def redeem(settings: Settings, origin: str, visit: ProviderVisit, code: str) -> VerifiedClaims:
    from authlib.oidc.core import CodeIDToken

    class IdToken(CodeIDToken):
        def validate_amr(self) -> None:
            """Accept any `amr`. Nothing here reads it, and ORCID and CILogon send a string for a list."""

    with _explained(settings):
        client = await _connect(settings)
        token = await client.fetch_access_token(
            origin + CALLBACK, code=code, code_verifier=visit.code_verifier
        )
        claims = await client.parse_id_token(token, nonce=visit.nonce, claims_cls=IdToken)
        return VerifiedClaims.model_validate(claims)


def not_accepted(settings: Settings, cause: str) -> AppError:
    """Log the cause for the operator, and return the refusal for the user."""
    log.warning("sign_on_failed", error=cause[:500])
    return AppError(
        f"The answer from {settings.sign_on_name} could not be accepted. If that happens again, tell this "
        "server's admins: its log has the cause.",
        code="sign_on_failed",
    )


async def rehearse(settings: Settings) -> None:
    """Try the provider without a user, for `maskboard doctor`. A failure raises its own cause."""
    from authlib.integrations.base_client import OAuthError

    client = await _connect(settings)
    try:
        callback = (settings.public_url or "http://localhost") + CALLBACK
        await client.fetch_access_token(callback, code="doctor", code_verifier="doctor" * 8)
    except OAuthError as refusal:
        # The code is made up, so only a refusal of the client itself counts.
        if refusal.error in ("invalid_client", "unauthorized_client"):
            raise


async def _connect(settings: Settings) -> "StarletteOAuth2App":
    """Return a client that has read the provider's description of itself, and checked its issuer."""
    # Imported here, so that a server without single sign-on never loads Authlib.
    from authlib.integrations.base_client.errors import MismatchingIssuerError
    from authlib.integrations.starlette_client import StarletteIntegration, StarletteOAuth2App

    issuer = settings.oidc_issuer or ""
    client = StarletteOAuth2App(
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
    try:
        metadata = await client.load_server_metadata()
    except MismatchingIssuerError as mismatch:
        if "{tenantid}" in str(mismatch):
            raise ValueError(
                "MASKBOARD_OIDC_ISSUER stands for many tenants. Give your own tenant's"
            ) from None
        raise
    except httpx2.HTTPStatusError as refusal:
        if refusal.response.is_server_error:
            raise
        answer = f"{refusal.request.url} answers {refusal.response.status_code}"
        raise ValueError(f"MASKBOARD_OIDC_ISSUER names no provider: {answer}") from None
    methods = metadata.get("token_endpoint_auth_methods_supported") or ()
    if (
        settings.oidc_client_secret
        and "client_secret_post" in methods
        and "client_secret_basic" not in methods
    ):
        client.client_kwargs["token_endpoint_auth_method"] = "client_secret_post"
    return client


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
        raise not_accepted(settings, f"{type(error).__name__}: {error}") from None

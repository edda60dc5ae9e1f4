from typing import Annotated

from fastapi import APIRouter, Query, Request

from maskboard.app.accounts import administration, codes, credentials, profiles, resets, service, verification
from maskboard.app.accounts.dependencies import AdminUser, CurrentUser, ManagedUser
from maskboard.app.accounts.models import CredentialKind
from maskboard.app.accounts.passwords import HASHES_PASSWORD
from maskboard.app.accounts.schemas import (
    AccountOut,
    ApiLogIn,
    CredentialOut,
    MailSettings,
    NewPassword,
    NewToken,
    PasswordChange,
    Profile,
    ResetLinkOut,
    Rights,
    SeenByOrganizersOut,
    SignUp,
    TokenOut,
    UserName,
    Vouching,
)
from maskboard.app.web.paging import Items, PagingDep
from maskboard.app.web.paths import RowId
from maskboard.app.web.sessions import DbDep
from maskboard.app.web.urls import client_address, origin

router = APIRouter(tags=["Accounts"])
Search = Annotated[str, Query(max_length=64, description="Part of a name, an address or an affiliation.")]


@router.post("/signup", status_code=201, dependencies=HASHES_PASSWORD)
def sign_up(db: DbDep, request: Request, account: SignUp) -> TokenOut:
    """Create an account, and its first API token."""
    user = service.sign_up(db, account, client_address(request))
    return credentials.issue_token(db, user, "API sign-up")


@router.post("/login", status_code=201, dependencies=HASHES_PASSWORD)
def log_in(db: DbDep, request: Request, attempt: ApiLogIn) -> TokenOut:
    """Trade a name, a password and any second factor's code for a new API token."""
    user = service.authenticate(db, attempt, client_address(request))
    codes.check_at_api_log_in(db, user, attempt.code)
    return credentials.issue_token(db, user, "API log-in", attempt.expires_at)


@router.post("/reset", status_code=204)
def ask_for_reset_link(db: DbDep, request: Request, account: UserName) -> None:
    """Mail a reset link, if the account has an address. 404 on a server that sends no mail."""
    resets.mail_link(db, account.name, client_address(request))


@router.post("/reset/{secret}", status_code=204, dependencies=HASHES_PASSWORD)
def reset_password(db: DbDep, secret: str, change: NewPassword) -> None:
    """Set a password with a reset link's secret."""
    resets.reset_password(db, secret, change)


@router.get("/account")
def get_account(user: CurrentUser) -> AccountOut:
    """Whose token this is."""
    return AccountOut.model_validate(user)


@router.post("/account/password", status_code=204, dependencies=HASHES_PASSWORD)
def change_password(db: DbDep, request: Request, user: CurrentUser, change: PasswordChange) -> None:
    """Change your password, and end your sessions."""
    resets.change_password(db, user, change, client_address(request))


@router.put("/account/mail", dependencies=HASHES_PASSWORD)
def set_mail(db: DbDep, request: Request, user: CurrentUser, wanted: MailSettings) -> AccountOut:
    """Set where reset links and notices go."""
    service.set_mail(db, user, wanted, client_address(request))
    return AccountOut.model_validate(user)


@router.get("/account/tokens")
def list_tokens(db: DbDep, user: CurrentUser, paging: PagingDep) -> Items[CredentialOut]:
    """Your API tokens, without their secrets."""
    held = paging.fetch(db, credentials.held_by(user, CredentialKind.TOKEN))
    return paging.items([CredentialOut.model_validate(token) for token in held])


@router.post("/account/tokens", status_code=201)
def create_token(db: DbDep, user: CurrentUser, token: NewToken) -> TokenOut:
    """Create an API token. It ends no later than the token that asks for it."""
    return credentials.issue_token(db, user, token.label, token.expires_at)


@router.delete("/account/tokens/{id}", status_code=204)
def revoke_token(db: DbDep, user: CurrentUser, token_id: RowId) -> None:
    """Revoke one of your API tokens."""
    credentials.revoke(db, user, CredentialKind.TOKEN, token_id)


@router.get("/account/sessions")
def list_sessions(db: DbDep, user: CurrentUser, paging: PagingDep) -> Items[CredentialOut]:
    """The browsers that you are logged in with."""
    sessions = paging.fetch(db, credentials.held_by(user, CredentialKind.SESSION))
    return paging.items([CredentialOut.model_validate(session) for session in sessions])


@router.delete("/account/sessions/{id}", status_code=204)
def revoke_session(db: DbDep, user: CurrentUser, session_id: RowId) -> None:
    """Log one browser out."""
    credentials.revoke(db, user, CredentialKind.SESSION, session_id)


@router.get("/admin/users")
def list_users(db: DbDep, _admin: AdminUser, paging: PagingDep, search: Search = "") -> Items[AccountOut]:
    """Every account. For admins."""
    users = paging.fetch(db, administration.users(search))
    return paging.items([AccountOut.model_validate(user) for user in users])


@router.patch("/admin/users/{id}")
def set_rights(db: DbDep, admin: AdminUser, user: ManagedUser, rights: Rights) -> AccountOut:
    """Let a user create challenges, make them an admin, or disable them, which revokes all they hold."""
    administration.set_rights(db, admin, user, rights)
    return AccountOut.model_validate(user)


@router.post("/admin/users/{id}/reset-link", status_code=201)
def issue_reset_link(db: DbDep, request: Request, admin: AdminUser, user: ManagedUser) -> ResetLinkOut:
    """A link with which a user sets a new password. For admins."""
    return ResetLinkOut(url=origin(request) + resets.issue_link(db, admin, user))


@router.patch("/account")
def set_profile(db: DbDep, user: CurrentUser, wanted: Profile) -> AccountOut:
    """Set your full name and affiliation. Your teammates and your challenges' organizers see them."""
    profiles.set_profile(db, user, user, wanted)
    return AccountOut.model_validate(user)


@router.get("/account/disclosure")
def get_disclosure(user: CurrentUser) -> SeenByOrganizersOut:
    """What the organizers of a challenge see of you, once you join it."""
    return SeenByOrganizersOut.model_validate(user)


@router.post("/account/verification", status_code=204)
def ask_for_verification_link(db: DbDep, request: Request, user: CurrentUser) -> None:
    """Mail a link that verifies your address. 404 on a server that sends no mail."""
    verification.mail_link(db, user, client_address(request))


@router.post("/verify/{secret}", status_code=204)
def verify_address(db: DbDep, secret: str) -> None:
    """Verify an address with the secret of the link that was mailed to it."""
    verification.verify(db, secret)


@router.post("/admin/users/{id}/verification")
def vouch_for_address(db: DbDep, admin: AdminUser, user: ManagedUser, vouching: Vouching) -> AccountOut:
    """Mark an address as verified without a mail, or take that back. For admins."""
    administration.vouch(db, admin, user, vouching)
    return AccountOut.model_validate(user)

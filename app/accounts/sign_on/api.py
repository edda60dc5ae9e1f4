from fastapi import APIRouter, Request

from maskboard.app.accounts.dependencies import CurrentUser
from maskboard.app.accounts.passwords import HASHES_PASSWORD
from maskboard.app.accounts.schemas import Confirmation, IdentityOut
from maskboard.app.accounts.sign_on import service
from maskboard.app.web.paging import Items, PagingDep
from maskboard.app.web.paths import RowId
from maskboard.app.web.sessions import DbDep
from maskboard.app.web.urls import client_address

router = APIRouter(tags=["Accounts"])


@router.get("/account/identities")
def list_identities(db: DbDep, user: CurrentUser, paging: PagingDep) -> Items[IdentityOut]:
    """The single sign-on identities that log in to your account. Linking one takes a browser."""
    identities = paging.fetch(db, service.identities_of(user))
    return paging.items([IdentityOut.model_validate(identity) for identity in identities])


@router.post("/account/identities/{id}/unlink", status_code=204, dependencies=HASHES_PASSWORD)
def unlink_identity(
    db: DbDep, request: Request, user: CurrentUser, identity_id: RowId, proof: Confirmation
) -> None:
    """Stop an identity from logging in to your account."""
    service.unlink(db, user, identity_id, proof, client_address(request))

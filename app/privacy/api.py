from typing import Annotated

from fastapi import APIRouter, Query, Request

from maskboard.app.accounts.dependencies import AdminUser, CurrentUser, ManagedUser
from maskboard.app.accounts.passwords import HASHES_PASSWORD
from maskboard.app.privacy import erasure, preview
from maskboard.app.privacy.export import downloads
from maskboard.app.privacy.schemas import AdminDeletionOut, DeletionOut, Farewell, PrivacyOut
from maskboard.app.web.sessions import DbDep
from maskboard.app.web.urls import client_address

router = APIRouter(tags=["Accounts"])
router.include_router(downloads)
Everywhere = Annotated[bool, Query(description="Also change what `mentioned_elsewhere` lists.")]
KeepMethods = Annotated[bool, Query(description="Leave the method names on the submissions.")]


@router.get("/privacy")
def get_privacy_notice(db: DbDep) -> PrivacyOut:
    """The operator's privacy notice, and whom to ask."""
    return PrivacyOut(notice=db.settings.privacy_notice, contact=db.settings.contact)


@router.get("/account/deletion")
def preview_own_deletion(db: DbDep, user: CurrentUser, keep_methods: KeepMethods = False) -> DeletionOut:
    """What deleting your account would do. It changes nothing."""
    return preview.for_user(db, user, keep_methods)


@router.delete("/account", status_code=204, dependencies=HASHES_PASSWORD)
def delete_own_account(db: DbDep, request: Request, user: CurrentUser, farewell: Farewell) -> None:
    """Erase your account for good. Your teams' entries stay. 409 `last_admin` or `last_organizer`."""
    erasure.delete_own(db, user, farewell, client_address(request))


@router.get("/admin/users/{id}/deletion")
def preview_users_deletion(
    db: DbDep, user: ManagedUser, keep_methods: KeepMethods = False
) -> AdminDeletionOut:
    """What deleting this account would do. It changes nothing. For admins."""
    return preview.for_admin(db, user, keep_methods)


@router.delete("/admin/users/{id}", status_code=204)
def delete_user(
    db: DbDep,
    admin: AdminUser,
    user: ManagedUser,
    everywhere: Everywhere = False,
    keep_methods: KeepMethods = False,
) -> None:
    """Erase another account for good. For admins. 409 `last_organizer`."""
    erasure.delete_other(db, admin, user, everywhere, keep_methods)

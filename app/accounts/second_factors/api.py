from fastapi import APIRouter, Request

from maskboard.app.accounts.dependencies import AdminUser, CurrentUser, ManagedUser
from maskboard.app.accounts.passwords import HASHES_PASSWORD
from maskboard.app.accounts.second_factors import service
from maskboard.app.accounts.second_factors.schemas import (
    AppSecretOut,
    BothFactors,
    NewApp,
    RecoveryCodesOut,
    SecondFactorOut,
)
from maskboard.app.web.sessions import DbDep
from maskboard.app.web.urls import client_address, origin

router = APIRouter(tags=["Accounts"])


@router.get("/account/second-factor")
def get_second_factor(db: DbDep, user: CurrentUser) -> SecondFactorOut:
    """Whether you have a second factor, and whether you must."""
    return service.status(db, user)


@router.post("/account/second-factor/secret")
def offer_app_secret(request: Request, user: CurrentUser) -> AppSecretOut:
    """A new secret to give an authenticator app. This changes nothing yet."""
    return service.offer(user, origin(request))


@router.put("/account/second-factor", dependencies=HASHES_PASSWORD)
def set_up_second_factor(db: DbDep, request: Request, user: CurrentUser, new: NewApp) -> RecoveryCodesOut:
    """Add an app, or replace yours. Your sessions end. The first app also revokes your other tokens."""
    return RecoveryCodesOut(recovery_codes=service.set_up(db, user, new, client_address(request)))


@router.post("/account/second-factor/recovery-codes", dependencies=HASHES_PASSWORD)
def renew_recovery_codes(
    db: DbDep, request: Request, user: CurrentUser, proof: BothFactors
) -> RecoveryCodesOut:
    """Replace all of your recovery codes."""
    renewed = service.renew_recovery_codes(db, user, proof, client_address(request))
    return RecoveryCodesOut(recovery_codes=renewed)


@router.post("/account/second-factor/remove", status_code=204, dependencies=HASHES_PASSWORD)
def turn_off_second_factor(db: DbDep, request: Request, user: CurrentUser, proof: BothFactors) -> None:
    """Turn your second factor off."""
    service.turn_off(db, user, proof, client_address(request))


@router.post("/admin/users/{id}/second-factor/remove", status_code=204)
def remove_lost_second_factor(db: DbDep, admin: AdminUser, user: ManagedUser) -> None:
    """Remove the second factor of a user who has lost it, and end their sessions. For admins."""
    service.remove_lost(db, admin, user)

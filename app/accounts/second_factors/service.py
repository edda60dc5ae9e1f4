from urllib.parse import urlsplit

from pyotp import TOTP, random_base32
from sqlalchemy import delete, func, select

from maskboard.app.accounts import codes, credentials, mail
from maskboard.app.accounts.models import CredentialKind, Organizer, RecoveryCode, SecondFactor, User
from maskboard.app.accounts.second_factors.schemas import AppSecretOut, BothFactors, NewApp, SecondFactorOut
from maskboard.app.accounts.service import confirm_password
from maskboard.app.audit.service import audit
from maskboard.app.kit.backend import Db
from maskboard.app.kit.database import lock
from maskboard.app.kit.errors import Conflict, InvalidInput

RECOVERY_CODES = 10


def status(db: Db, user: User) -> SecondFactorOut:
    left = db.execute(select(func.count()).where(RecoveryCode.user_id == user.id)).scalar_one()
    return SecondFactorOut(
        enabled=codes.factor_of(db, user) is not None,
        required=_is_required(db, user),
        recovery_codes_left=left,
    )


def offer(user: User, origin: str, secret: str | None = None) -> AppSecretOut:
    """Make a secret for an app. Nothing is stored until a code shows that the app has it."""
    secret = secret or random_base32()
    # A colon would split the label that the app shows.
    name, site = (text.replace(":", " ") for text in (user.name, f"Maskboard at {urlsplit(origin).hostname}"))
    return AppSecretOut(secret=secret, uri=TOTP(secret).provisioning_uri(name, issuer_name=site))


def set_up(db: Db, user: User, new: NewApp, address: str) -> list[str]:
    """Add an app, or replace the one there is. Returns the new recovery codes."""
    confirm_password(db, user, new.password, address)
    step = codes.step_of(new.secret, codes.normalized(new.code))
    if step is None:
        message = "That code is not right. Check that the app has the key on this page, and the right time."
        raise InvalidInput.at("code", message)
    if old := codes.factor_of(db, user):
        codes.check(db, user, new.current_code, "current_code")
    lock(db, user)
    if codes.factor_of(db, user) is not old:
        raise Conflict("Your second factor was changed a moment ago. Reload the page.")
    _forget(db, user)
    db.add(SecondFactor(user_id=user.id, secret=new.secret, last_step=step))
    # What was issued before the first app took only a password, so it would be a way round.
    tokens = [] if old else [CredentialKind.TOKEN]
    credentials.revoke_others(db, user, *credentials.LOG_INS, *tokens)
    recovery_codes = _add_recovery_codes(db, user)
    _record(db, user, user, "replaced" if old else "added")
    return recovery_codes


def renew_recovery_codes(db: Db, user: User, proof: BothFactors, address: str) -> list[str]:
    _confirm_both(db, user, proof, address)
    db.execute(delete(RecoveryCode).filter_by(user_id=user.id))
    recovery_codes = _add_recovery_codes(db, user)
    audit(db, user, None, "user.recovery_codes_renewed", user)
    db.commit()
    return recovery_codes


def turn_off(db: Db, user: User, proof: BothFactors, address: str) -> None:
    if _is_required(db, user):
        message = "This server requires a second factor of admins and organizers. You can replace yours."
        raise Conflict(message, code="second_factor_required")
    _confirm_both(db, user, proof, address)
    _forget(db, user)
    _record(db, user, user, "removed")


def remove_lost(db: Db, admin: User | None, user: User) -> None:
    """Remove a factor whose app and recovery codes are lost, and log out, as the lost device may be in."""
    if admin is user:
        raise Conflict("Your own second factor takes a code to change. Use your account page.")
    lock(db, user)
    _require_one(db, user)
    _forget(db, user)
    credentials.revoke_all(db, user, *credentials.LOG_INS)
    _record(db, admin, user, "removed")


def _is_required(db: Db, user: User) -> bool:
    if not db.settings.require_second_factor:
        return False
    organizes = select(Organizer.id).filter_by(user_id=user.id).limit(1)
    return user.is_admin or user.may_create_challenges or db.scalar(organizes) is not None


def _require_one(db: Db, user: User) -> None:
    if codes.factor_of(db, user) is None:
        raise Conflict(f"The account {user.name} has no second factor.", code="no_second_factor")


def _confirm_both(db: Db, user: User, proof: BothFactors, address: str) -> None:
    """Check the password and a code, and leave the user locked."""
    _require_one(db, user)
    confirm_password(db, user, proof.password, address)
    codes.check(db, user, proof.code)
    lock(db, user)
    _require_one(db, user)


def _add_recovery_codes(db: Db, user: User) -> list[str]:
    """Make new recovery codes. Each has 80 random bits, so a plain hash is safe to store."""
    groups = (random_base32().lower() for _ in range(RECOVERY_CODES))
    made = ["-".join(letters[at : at + 4] for at in range(0, 16, 4)) for letters in groups]
    db.add_all(RecoveryCode(user_id=user.id, code_hash=codes.recovery_hash(code)) for code in made)
    return made


def _forget(db: Db, user: User) -> None:
    db.execute(delete(SecondFactor).filter_by(user_id=user.id))
    db.execute(delete(RecoveryCode).filter_by(user_id=user.id))


def _record(db: Db, actor: User | None, user: User, change: str) -> None:
    audit(db, actor, None, f"user.second_factor_{change}", user)
    mail.warn(db, user, f"Your Maskboard second factor was {change}")
    db.commit()

"""Check a second factor's codes, and withhold rights from those who must have one and do not."""

import unicodedata
from datetime import timedelta

from pyotp import TOTP
from pyotp.exceptions import OTPVerificationError
from sqlalchemy import delete, select, update

from maskboard.app.accounts import credentials, mail, rate_limits
from maskboard.app.accounts.models import RecoveryCode, SecondFactor, User
from maskboard.app.accounts.rate_limits import Limit
from maskboard.app.audit.service import audit
from maskboard.app.kit.backend import Db
from maskboard.app.kit.database import lock, utcnow
from maskboard.app.kit.errors import Forbidden, InvalidInput, Unauthenticated
from maskboard.app.kit.logs import log

# Three of a million codes are right at any moment, so a day's guesses succeed once in 11,000 days.
WRONG_CODES = {timedelta(minutes=15): 10, timedelta(days=1): 30}
APP_CODE_LENGTH = 6


def factor_of(db: Db, user: User) -> SecondFactor | None:
    return db.scalar(select(SecondFactor).filter_by(user_id=user.id))


def rights_are_withheld(db: Db, user: User) -> bool:
    """Whether the user's rights as an admin or an organizer, if any, wait for a second factor."""
    return db.settings.require_second_factor and factor_of(db, user) is None


def require_for_rights(db: Db, user: User) -> None:
    """Refuse an admin or an organizer who lacks a required second factor. Call it wherever one is found."""
    if rights_are_withheld(db, user):
        raise Forbidden(
            "This server requires a second factor of admins and organizers. Set one up on your account page.",
            code="second_factor_required",
        )


def is_asked_of(db: Db, user: User) -> bool:
    """Whether a log-in needs a code.

    The user is locked, so a factor that is being set up either counts here or revokes what is issued next.
    """
    lock(db, user)
    return factor_of(db, user) is not None


def check_at_api_log_in(db: Db, user: User, code: str) -> None:
    if not is_asked_of(db, user):
        return
    if not code:
        message = "This account has a second factor. Send its code, or a recovery code, as `code`."
        raise Unauthenticated(message, code="code_required")
    try:
        check(db, user, code)
    except InvalidInput as refusal:
        raise Unauthenticated(refusal.detail, code="wrong_code") from None


def check(db: Db, user: User, typed: str, field: str = "code") -> None:
    """Use up a code from the user's app, or a recovery code. Commits."""
    code = normalized(typed)
    if not code:
        raise InvalidInput.at(field, "Give the code from your app, or a recovery code.")
    if len(code) == APP_CODE_LENGTH:
        fault = _use_app_code(db, user, code)
    else:
        fault = _use_recovery_code(db, user, code)
    db.commit()
    if fault:
        log.warning("code_refused", user_id=user.id)
        raise InvalidInput.at(field, fault)


def step_of(secret: str, code: str) -> int | None:
    """The 30-second step that the code belongs to. The app's clock may be one step off, either way."""
    try:
        return TOTP(secret).verify_and_get_timecode(code, for_time=utcnow(), valid_window=1)
    except OTPVerificationError:
        return None


def normalized(typed: str) -> str:
    """Drop the spaces and dashes that group a code, and narrow the wide digits of some keyboards."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", typed))).lower()


def recovery_hash(typed: str) -> str:
    return credentials.hash_secret(normalized(typed))


def _use_app_code(db: Db, user: User, code: str) -> str | None:
    """Use up a code from the app, or return what is wrong with it."""
    factor = factor_of(db, user)
    if factor is None:
        return "This account's second factor has been removed. Log in again."
    # The count belongs to the app's secret, so a new password or another address gives no more guesses.
    limits = [
        Limit(f"code for {factor.secret} in {window}", tries, window) for window, tries in WRONG_CODES.items()
    ]
    rate_limits.spend(db, *limits, what="wrong codes (a recovery code still works)")
    step = step_of(factor.secret, code)
    if step is None:
        return "That code is not right. Type the one that your app shows now."
    rate_limits.give_back(db, *limits)
    unused = update(SecondFactor).where(SecondFactor.id == factor.id, SecondFactor.last_step < step)
    if db.scalar(unused.values(last_step=step).returning(SecondFactor.id)) is None:
        return "That code has been used. Wait for your app to show the next one."
    return None


def _use_recovery_code(db: Db, user: User, code: str) -> str | None:
    """Use up a recovery code, or return what is wrong with it.

    These are too long to guess. They have no rate limit, so that guessing cannot lock the owner out.
    """
    unused = delete(RecoveryCode).filter_by(user_id=user.id, code_hash=recovery_hash(code))
    if db.scalar(unused.returning(RecoveryCode.id)) is None:
        return "That is neither a six-digit code nor a recovery code that is still unused."
    audit(db, user, None, "user.recovery_code_used", user)
    mail.warn(db, user, "A Maskboard recovery code was used")
    return None

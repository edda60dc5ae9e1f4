"""Change an account's profile and address. The audit log says that they changed, and never to what."""

from maskboard.app.accounts import credentials
from maskboard.app.accounts.models import CredentialKind, User
from maskboard.app.accounts.schemas import Profile
from maskboard.app.audit.service import audit
from maskboard.app.kit.backend import Db
from maskboard.app.kit.database import lock


def set_profile(db: Db, actor: User | None, user: User, wanted: Profile) -> None:
    given = wanted.model_dump(include=set(Profile.model_fields), exclude_unset=True)
    changed = {name: new for name, new in given.items() if getattr(user, name) != new}
    for name, new in changed.items():
        setattr(user, name, new)
    if changed:
        audit(db, actor, None, "user.profile_changed", user)
    db.commit()


def set_address(db: Db, actor: User | None, user: User, email: str | None) -> bool:
    """Set the email address, and return whether it is a new one. The caller commits."""
    lock(db, user)  # Otherwise a link to the old address could verify the new one.
    if is_new := email != user.email:
        audit(db, actor, None, "user.email_changed", user)
        # These links may lie in the old mailbox.
        credentials.revoke_all(db, user, CredentialKind.RESET, CredentialKind.VERIFICATION)
        user.email, user.email_verified_at = email, None
    user.email_is_private = False
    return is_new

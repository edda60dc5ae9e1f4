"""A worker's round of announcement mail.

It is apart from the outbox, so that a reset link never waits behind a mailing.
"""

import smtplib
from datetime import timedelta

from sqlalchemy import delete, select, update

from maskboard.app.accounts import mail
from maskboard.app.accounts.models import Mail, User
from maskboard.app.kit.backend import Db
from maskboard.app.kit.database import utcnow
from maskboard.app.kit.logs import log
from maskboard.app.organizing.announcements import audiences
from maskboard.app.organizing.announcements.models import Announcement, Delivery, DeliveryState
from maskboard.app.web.paths import API

# This outlasts the slowest exchange with a mail server. After a worker's death, another tries then.
_CLAIMED_FOR = timedelta(minutes=10)
_AT_ONCE = 100


def send_due(db: Db) -> None:
    """Send the mail that is due, with no transaction open. Several workers may do so at once."""
    if not db.settings.smtp_url:
        return
    due = (Delivery.state == DeliveryState.WAITING) & (Delivery.send_after <= utcnow())
    for delivery_id in db.scalars(select(Delivery.id).where(due).order_by(Delivery.id).limit(_AT_ONCE)).all():
        db.expunge_all()  # The text, the address and the opt-out are read afresh for each mail.
        claim = update(Delivery).where(Delivery.id == delivery_id, due).returning(Delivery)
        delivery = db.scalar(claim.values(tries=Delivery.tries + 1, send_after=utcnow() + _CLAIMED_FOR))
        composed = delivery and _compose(db, delivery)
        if delivery and not composed:
            db.execute(delete(Delivery).filter_by(id=delivery_id))
        db.commit()
        if delivery and composed:
            state = _try(db, delivery, *composed)
            pause = mail.FIRST_PAUSE * 2 ** (delivery.tries - 1)
            db.execute(
                update(Delivery).filter_by(id=delivery_id).values(state=state, send_after=utcnow() + pause)
            )
            db.commit()


def _compose(db: Db, delivery: Delivery) -> tuple[Mail, dict[str, str]] | None:
    """Write the mail and its headers, or return None if the user can no longer be mailed."""
    announcement = db.get_one(Announcement, delivery.announcement_id)
    challenge, site = announcement.challenge, db.settings.public_url
    user = db.scalar(audiences.reachable(challenge).where(User.id == delivery.user_id))
    subscription = user and audiences.subscription_of(db, challenge, user)
    if not (user and subscription):
        return None
    opt_out = f"/unsubscribe/{subscription.code}"
    paragraphs = [
        announcement.text or announcement.title,
        f"{site}{announcement.path}",
        f"You get this mail because you are in a team of {challenge.title}.\n"
        f"To stop its announcements: {site}{opt_out}\n",
    ]
    headers = {
        "List-Unsubscribe": f"<{site}{API}{opt_out}>",
        "List-Unsubscribe-Post": "List-Unsubscribe=One-Click",
        "Auto-Submitted": "auto-generated",
    }
    subject = f"[{challenge.title}] {announcement.title}"
    return Mail(recipient=user.email, subject=subject, body="\n\n".join(paragraphs)), headers


def _try(db: Db, delivery: Delivery, message: Mail, headers: dict[str, str]) -> DeliveryState:
    try:
        mail.send_now(db.settings, message, headers)
    except (OSError, ValueError) as error:  # smtplib's errors are OSErrors
        refused = error.recipients if isinstance(error, smtplib.SMTPRecipientsRefused) else {}
        replies = [code for code, _ in refused.values()]
        # A refusal's own text would put the address in the log.
        cause = f"recipient refused with {replies}" if refused else repr(error)
        log.warning("announcement_not_sent", delivery_id=delivery.id, tries=delivery.tries, error=cause)
        is_final = any(code >= 500 for code in replies) or delivery.tries >= mail.MAX_TRIES
        return DeliveryState.FAILED if is_final else DeliveryState.WAITING
    return DeliveryState.SENT

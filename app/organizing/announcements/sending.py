"""The queue of announcement mail. It is apart from the outbox, so no reset link waits behind a mailing."""

from sqlalchemy import update

from maskboard.app.accounts.mail import Queue
from maskboard.app.accounts.models import User
from maskboard.app.accounts.smtp import Letter
from maskboard.app.kit.backend import Db
from maskboard.app.organizing.announcements import audiences
from maskboard.app.organizing.announcements.models import Announcement, Delivery, DeliveryState
from maskboard.app.web.paths import API


class _Mailings(Queue[Delivery]):
    def compose(self, db: Db, row: Delivery) -> Letter | None:
        announcement = db.get_one(Announcement, row.announcement_id)
        challenge, site = announcement.challenge, db.settings.public_url
        user = db.scalar(audiences.reachable(challenge).where(User.id == row.user_id))
        subscription = user and audiences.subscription_of(db, challenge, user)
        if not (user and subscription):
            _set_state(db, row, DeliveryState.UNREACHABLE)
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
        return Letter(user.email or "", subject, "\n\n".join(paragraphs), headers)

    def end(self, db: Db, row: Delivery, *, sent: bool) -> None:
        _set_state(db, row, DeliveryState.SENT if sent else DeliveryState.FAILED)


def _set_state(db: Db, delivery: Delivery, state: DeliveryState) -> None:
    db.execute(update(Delivery).filter_by(id=delivery.id).values(state=state))


send_due = _Mailings(Delivery, Delivery.state == DeliveryState.WAITING, is_bulk=True).send_due

"""The outbox. Nothing depends on it: without MASKBOARD_SMTP_URL it stays empty."""

import base64
import smtplib
import ssl
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from datetime import timedelta
from email import policy
from email.header import Header
from email.message import EmailMessage
from email.utils import formatdate, make_msgid
from urllib.parse import unquote, urlsplit

from sqlalchemy import delete, select, update

from maskboard.app.accounts.models import Mail, User
from maskboard.app.kit.backend import Db
from maskboard.app.kit.database import utcnow
from maskboard.app.kit.logs import log
from maskboard.app.kit.settings import Settings

MAX_TRIES = 8
FIRST_PAUSE = timedelta(minutes=1)  # doubles with each try
_PORTS = {"smtp": 25, "smtp+starttls": 587, "smtps": 465}


def post(db: Db, user: User, subject: str, body: str) -> None:
    """Add a mail to the outbox. The caller commits."""
    if db.settings.smtp_url and user.email:
        db.add(Mail(user_id=user.id, recipient=user.email, subject=subject, body=body))


def warn(db: Db, user: User, subject: str) -> None:
    """Tell a user of something that bears on their account's safety. The caller commits."""
    post(db, user, subject, "If you did not ask for this, tell the organizers.\n")


def send_due(db: Db) -> None:
    """Send the mails that are due. Any number of workers may call this at once."""
    if not db.settings.smtp_url:
        return
    for mail in db.scalars(
        select(Mail).where(Mail.send_after <= utcnow()).order_by(Mail.id).limit(100)
    ).all():
        tries = mail.tries + 1
        unclaimed = update(Mail).where(Mail.id == mail.id, Mail.tries == mail.tries).returning(Mail.id)
        claimed = db.scalar(unclaimed.values(tries=tries, send_after=utcnow() + FIRST_PAUSE * 2**mail.tries))
        db.commit()
        if claimed is None:
            continue
        try:
            send_now(db.settings, mail)
        except (OSError, ValueError) as error:  # smtplib's errors are OSErrors
            log.warning("mail_not_sent", mail_id=mail.id, tries=tries, error=repr(error))
            if tries < MAX_TRIES:
                continue
        db.execute(delete(Mail).where(Mail.id == mail.id))
        db.commit()


def send_now(settings: Settings, mail: Mail, headers: Mapping[str, str] | None = None) -> None:
    """Send one mail. Only workers call this, because it waits for the mail server."""
    site = urlsplit(settings.public_url or "").hostname
    # By default a long link in a header is encoded to fold it, and mail programs no longer find it.
    message = EmailMessage(policy.default.clone(refold_source="none"))
    for name, value in (headers or {}).items():
        message.set_raw(name, value)
    message["From"] = settings.mail_from or f"Maskboard <maskboard@{site}>"
    message["To"] = mail.recipient
    message.set_raw("Subject", _subject(mail.subject))
    message["Date"] = formatdate()
    message["Message-ID"] = make_msgid(domain=site)
    message.set_content(mail.body, cte="quoted-printable")
    with _logged_in(settings) as server:
        server.send_message(message)


def try_logging_in(settings: Settings) -> None:
    """Log in as a sender does, and send nothing. A failure raises OSError."""
    with _logged_in(settings) as server:
        server.ehlo_or_helo_if_needed()
        server.quit()


@contextmanager
def _logged_in(settings: Settings) -> Iterator[smtplib.SMTP]:
    url, site = urlsplit(settings.smtp_url or ""), urlsplit(settings.public_url or "").hostname
    host, port, tls = url.hostname or "", url.port or _PORTS[url.scheme], ssl.create_default_context()
    if url.scheme == "smtps":
        server: smtplib.SMTP = smtplib.SMTP_SSL(host, port, site, timeout=20, context=tls)
    else:
        server = smtplib.SMTP(host, port, site, timeout=20)
    with closing(server):
        if url.scheme == "smtp+starttls":
            server.starttls(context=tls)
        if url.username:
            _log_in(server, unquote(url.username), unquote(url.password or ""))
        yield server


def _subject(text: str) -> str:
    """Encode a subject here, because EmailMessage decodes any `=?...?=`, which can spell a line break."""
    line = " ".join(text.split())
    is_plain = line.isascii() and "=?" not in line
    return Header(line, "us-ascii" if is_plain else "utf-8", header_name="Subject").encode()


def _log_in(server: smtplib.SMTP, user: str, password: str) -> None:
    if (user + password).isascii():
        server.login(user, password)
        return
    # smtplib sends only ASCII, and its error would quote the password. AUTH PLAIN takes UTF-8 (RFC 4616).
    server.ehlo_or_helo_if_needed()
    code, reply = server.docmd("AUTH PLAIN", base64.b64encode(f"\0{user}\0{password}".encode()).decode())
    if code != 235:
        raise smtplib.SMTPAuthenticationError(code, reply)

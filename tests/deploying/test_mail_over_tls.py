"""Mail through a real SMTP server that insists on TLS and a password."""

from urllib.parse import quote

import pytest
from aiosmtpd.smtp import AuthResult
from sqlalchemy import select

from maskboard.app.accounts import mail
from maskboard.app.accounts.models import Mail
from maskboard.app.kit.settings import Settings
from tests.support.mailbox import Mailbox

pytestmark = [
    pytest.mark.parametrize("scheme", ["smtps", "smtp+starttls"]),
    # aiosmtpd counts only STARTTLS as TLS, and warns about a field that it sets itself.
    pytest.mark.filterwarnings("ignore:Requiring AUTH while not", "ignore:Session.login_data"),
]
USER = "board@example.org"


@pytest.fixture
def database():
    return "sqlite"


@pytest.fixture
def send(scheme, make_site, certificates):
    """Tries one mail. Returns the passwords that the server saw, what it took, and what still waits."""

    def send(password, expected):
        seen = []

        def check(_server, _session, _envelope, _mechanism, given):
            seen.append(given.password.decode())
            return AuthResult(success=(given.login.decode(), seen[-1]) == (USER, expected), handled=False)

        if scheme == "smtps":
            tls = {"ssl_context": certificates.server_context(), "auth_require_tls": False}
        else:
            tls = {"tls_context": certificates.server_context(), "require_starttls": True}
        with Mailbox(authenticator=check, auth_required=True, **tls) as mailbox:
            url = f"{scheme}://{quote(USER, safe='')}:{quote(password, safe='')}@{mailbox.address}"
            with make_site(**mailbox.settings | {"smtp_url": url}).db() as db:
                db.add(Mail(recipient="a@example.org", subject="Scored", body="Équipe"))
                db.commit()
                mail.send_due(db)
                return set(seen), mailbox.messages, db.scalars(select(Mail.subject)).all()

    return send


@pytest.fixture
def trusted(certificates, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(certificates.authority))


@pytest.mark.parametrize("password", ["p@ss:/w#rd 100%", "contraseña"])
def test_mail_arrives(send, trusted, password):
    _, [message], waiting = send(password, expected=password)
    assert (message["To"], message.get_content().strip(), waiting) == ("a@example.org", "Équipe", [])


@pytest.mark.parametrize("password", ["mistaken", "erróneo"])
def test_mail_waits_while_the_password_is_wrong(send, trusted, password):
    assert send(password, expected="right") == ({password}, [], ["Scored"])


def test_an_untrusted_server_never_sees_the_password(send):
    assert send("right", expected="right") == (set(), [], ["Scored"])


@pytest.mark.parametrize("password", ["secret/1", "secret?1", "secret#1"])
def test_a_password_that_is_not_encoded_is_refused_and_not_shown(scheme, password):
    with pytest.raises(ValueError, match="percent-encode") as refusal:
        Settings(public_url="http://testserver", smtp_url=f"{scheme}://user:{password}@127.0.0.1")
    assert "secret" not in str(refusal.value)

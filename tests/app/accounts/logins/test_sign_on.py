"""Against a real provider."""

import re
from datetime import timedelta
from urllib.parse import parse_qs, urlsplit

import pytest
from pydantic import ValidationError
from sqlalchemy import select, update

from maskboard.app.accounts.models import Credential, Mail, User
from maskboard.app.accounts.sign_on.models import Identity, ProviderVisit
from maskboard.app.kit.database import utcnow
from maskboard.app.kit.settings import Settings
from tests.app.web.test_permissions import all_rows
from tests.support.forms import form_of, send
from tests.support.logins import Authenticator, OpenIdProvider, add_second_factor, logged_in_as
from tests.support.mailbox import Mailbox
from tests.support.site import PASSWORD, Person

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def provider():
    with OpenIdProvider("http://testserver") as running:
        yield running


@pytest.fixture(autouse=True)
def _no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")


@pytest.fixture
def site(make_site, provider):
    return make_site(**provider.settings)


def leave(person, **query):
    return person.browser.get("/login/sso", params=query, follow_redirects=False).headers["location"]


def sign_on(provider, person, subject, **query):
    return person.browser.get(provider.log_in(leave(person, **query), subject))


def newcomer(site, provider, subject):
    person = Person(site)
    send(person, sign_on(provider, person, subject), "Create my account")
    return person


def leave_to_link(person):
    page = person.post_form("/account/identities", password=PASSWORD)
    return leave(person, state=re.search(r"/login/sso\?state=([\w-]+)", page.text)[1])


def link(provider, person, subject):
    return person.browser.get(provider.log_in(leave_to_link(person), subject))


def change(site, model, **values):
    with site.db() as db:
        db.execute(update(model).values(**values))
        db.commit()


def test_a_name_or_an_address_opens_no_account(site, provider):
    site.user("ada", email="shared@example.org")
    visitor = Person(site)
    page = sign_on(provider, visitor, "ada", next="/account")
    assert logged_in_as(visitor) is None
    assert "Choose a user name" in visitor.browser.get(page.url).text
    page = send(visitor, page, "Create my account")
    assert "is taken" in page.text
    page = send(visitor, page, "Create my account", name="Ada II")
    assert (page.url.path, logged_in_as(visitor)) == ("/account", "Ada II")

    returning = Person(site)
    assert sign_on(provider, returning, "ada", next="//elsewhere.example").url == "http://testserver/"
    assert logged_in_as(returning) == "Ada II"
    for password in ("", "!"):
        assert (
            site.anonymous.api.post("/login", json={"name": "Ada II", "password": password}).status_code
            == 401
        )


def test_the_same_subject_at_another_issuer_is_someone_else(site, provider):
    newcomer(site, provider, "ada")
    change(site, Identity, issuer="https://former.example")
    assert "Choose a user name" in sign_on(provider, Person(site), "ada").text


def test_an_account_links_while_logged_in_and_with_its_password(site, provider):
    owner, rival, visitor = site.user("owner"), site.user("rival"), Person(site)
    assert owner.post_form("/account/identities", password="not the password").status_code == 422
    assert "You can now log in with Example University" in link(provider, owner, "s-1").text
    assert "belongs to another account" in link(provider, rival, "s-1").text
    sign_on(provider, visitor, "s-1")
    assert (logged_in_as(visitor), logged_in_as(rival)) == ("owner", "rival")

    (identity,) = owner.get("/account/identities")["items"]
    assert (identity["issuer"], identity["subject"]) == (provider.issuer, "s-1")
    unlink = f"/account/identities/{identity['id']}/unlink"
    assert rival.api.post(unlink, json={"password": PASSWORD}).status_code == 404
    assert owner.api.post(unlink, json={}).status_code == 422
    assert owner.api.post(unlink, json={"password": PASSWORD}).status_code == 204
    assert "Choose a user name" in sign_on(provider, Person(site), "s-1").text


def test_a_link_fails_if_its_account_has_logged_out(site, provider):
    owner, _ = site.user("owner"), site.user("next at this computer")
    url = leave_to_link(owner)
    owner.post_form("/login", name="next at this computer", password=PASSWORD)
    assert "Nothing was linked" in owner.browser.get(provider.log_in(url, "s-1")).text
    with site.db() as db:
        assert db.scalar(select(Identity)) is None


def test_it_gets_round_neither_a_second_factor_nor_a_disabled_account(site, provider):
    owner, visitor = site.user("owner"), Person(site)
    link(provider, owner, "s-1")
    app = add_second_factor(owner)
    page = sign_on(provider, visitor, "s-1")
    assert logged_in_as(visitor) is None
    send(visitor, page, "Log in", code=app.next_code())
    assert logged_in_as(visitor) == "owner"
    change(site, User, is_disabled=True)
    assert "This account is disabled" in sign_on(provider, Person(site), "s-1").text


def test_an_answer_works_once_in_its_own_browser_and_at_any_process(make_site, site, provider):
    newcomer(site, provider, "ada")
    visitor, stranger = Person(site), Person(site)
    first_tab, _second_tab = leave(visitor), leave(visitor)
    leave(stranger)
    answer = provider.log_in(first_tab, "ada")
    assert "another browser" in stranger.browser.get(answer).text

    at_another_process, replay = Person(make_site(**provider.settings)), Person(site)
    for person in (at_another_process, replay):
        person.browser.cookies.update(visitor.browser.cookies)
        person.browser.get(answer)
    assert [logged_in_as(person) for person in (stranger, at_another_process, replay)] == [None, "ada", None]


@pytest.mark.parametrize(
    ("altered", "expected"),
    [
        ({"nonce": "another"}, "could not be accepted"),
        ({"code_verifier": "x" * 64}, "could not be accepted"),
        ({"expires_at": utcnow()}, "took too long"),
    ],
)
def test_an_answer_must_match_what_was_asked(site, provider, altered, expected):
    visitor = Person(site)
    answer = provider.log_in(leave(visitor), "ada")
    change(site, ProviderVisit, **altered)
    page = visitor.browser.get(answer)
    assert (page.status_code, expected in page.text) == (400, True)


def test_no_account_is_made_before_the_provider_has_answered(site, provider):
    visitor = Person(site)
    (state,) = parse_qs(urlsplit(leave(visitor)).query)["state"]
    for sent in (state, "\0"):
        assert visitor.post_form("/signup/sso", state=sent, name="ada").status_code == 400
    assert "not logged in at Example University" in sign_on(provider, visitor, "").text
    with site.db() as db:
        assert db.scalar(select(User)) is None


def test_a_provider_like_orcid_works(make_site):
    with OpenIdProvider("http://testserver", like_orcid=True) as provider:
        assert logged_in_as(newcomer(make_site(**provider.settings), provider, "ada")) == "ada"


@pytest.mark.parametrize(("path", "cause"), [("/common", "many tenants"), ("/typo", "answers 404")])
def test_a_wrong_issuer_is_named_to_the_operator(make_site, provider, caplog, path, cause):
    site = make_site(**provider.settings | {"oidc_issuer": provider.issuer + path})
    page = Person(site).browser.get("/login/sso")
    assert (page.status_code, "its log has the cause" in page.text, cause in caplog.text) == (400, True, True)


def test_the_providers_own_words_reach_the_log(site, caplog):
    visitor = Person(site)
    (state,) = parse_qs(urlsplit(leave(visitor)).query)["state"]
    answer = {"state": state, "error": "invalid_scope", "error_description": "No scope profile here"}
    assert "its log has the cause" in visitor.browser.get("/login/sso/callback", params=answer).text
    assert "invalid_scope: No scope profile here" in caplog.text


def test_a_wrong_setting_or_a_dead_provider_gets_a_plain_message(make_site, provider):
    def visitor(**settings):
        return Person(make_site(**provider.settings | settings))

    assert "could not be accepted" in sign_on(provider, visitor(oidc_client_secret="wrong"), "ada").text
    assert (
        "could not be accepted" in visitor(oidc_issuer=f"{provider.issuer}/").browser.get("/login/sso").text
    )
    with OpenIdProvider("http://testserver") as stopped:
        pass
    page = visitor(oidc_issuer=stopped.issuer).browser.get("/login/sso")
    assert (page.status_code, "cannot reach Example University" in page.text) == (503, True)


def test_without_a_password_a_recent_log_in_confirms_a_change(site, provider):
    ada = newcomer(site, provider, "ada")
    token = re.search(r"mb_\w+", ada.post_form("/account/tokens").text)[0]
    change_by_token = Person(site, token=token).api.post("/account/password", json={"new_password": PASSWORD})
    assert change_by_token.json()["code"] == "log_in_again"
    assert "only way to log in" in ada.post_form("/account/identities/1/unlink").text

    change(site, Credential, created_at=utcnow() - timedelta(minutes=11))
    page = send(ada, ada.browser.get("/account"), "Set a password", new_password=PASSWORD)
    assert (page.status_code, 'href="/login/sso?confirm=true' in page.text) == (403, True)
    remembered = sign_on(provider, ada, "ada", next="/account")
    assert send(ada, remembered, "Set a password", new_password=PASSWORD).status_code == 403

    url = leave(ada, confirm="true", next="/account")
    assert {"prompt=login", "max_age=0"} <= set(urlsplit(url).query.split("&"))
    unheeded = url.replace("&prompt=login", "").replace("&max_age=0", "")
    assert "nothing is confirmed" in ada.browser.get(provider.log_in(unheeded, "ada")).text
    send(ada, ada.browser.get(provider.log_in(url, "ada")), "Set a password", new_password=PASSWORD)
    assert site.anonymous.api.post("/login", json={"name": "ada", "password": PASSWORD}).status_code == 201


def test_a_form_that_outlived_its_log_in_waits_in_its_tab(site, provider):
    ada = newcomer(site, provider, "ada")
    action, fields = form_of(ada.browser.get("/account"), "Create token")

    def send_or_reload():
        headers = {"Sec-Fetch-Site": "same-origin"}
        return ada.browser.post(action, data=fields | {"label": "Kept"}, headers=headers).text

    ada.post_form("/logout")
    assert 'target="_blank"' in send_or_reload()
    sign_on(provider, ada, "ada")
    offered = send_or_reload()
    assert ('value="Kept"' in offered, "Log out" in offered) == (True, True)


def test_leaving_takes_the_identity_and_the_second_factor_along(site, provider):
    ada = newcomer(site, provider, "subject-of-ada")
    page = ada.browser.get("/account/second-factor")
    app = Authenticator(form_of(page, "Turn on")[1]["secret"])
    assert "Your recovery codes" in send(ada, page, "Turn on", code=app.code()).text
    leave_to_link(ada)
    export = ada.browser.get("/account/export")
    assert export.json()["account"]["full_name"] == "A Synthetic Name"
    assert export.json()["records"]["identities"][0]["subject"] == "subject-of-ada"
    assert app.secret not in export.text

    assert "is deleted" in send(ada, ada.browser.get("/account/deletion"), "Delete my account").text
    rows = all_rows(site)
    assert not any(
        rows[name] for name in ("identities", "provider_visits", "second_factors", "recovery_codes")
    )
    assert "subject-of-ada" not in str(rows)
    assert "Choose a user name" in sign_on(provider, ada, "subject-of-ada").text


@pytest.fixture
def mailbox():
    with Mailbox() as running:
        yield running


def test_password_sign_up_can_be_turned_off(make_site, provider, mailbox):
    site = make_site(password_signup=False, **provider.settings, **mailbox.settings)
    account = {"name": "walk-in", "password": PASSWORD}
    assert site.anonymous.api.post("/signup", json=account).json()["code"] == "signup_closed"
    assert Person(site).post_form("/signup", **account).status_code == 403
    page = site.anonymous.browser.get("/signup").text
    assert ("Example University" in page, 'type="password"' in page) == (True, False)

    ada = newcomer(site, provider, "ada")
    assert logged_in_as(ada) == "ada"
    assert ada.post_form("/account/password", new_password=PASSWORD).status_code == 403
    change(site, User, email="ada@example.org")
    site.user("walk-in", email="walk-in@example.org")
    for name in ("ada", "walk-in"):
        site.anonymous.api.post("/reset", json={"name": name}).raise_for_status()
    with site.db() as db:
        assert db.scalars(select(Mail.recipient)).all() == ["walk-in@example.org"]
    assert site.anonymous.api.post("/login", json=account).status_code == 201


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"oidc_issuer": "https://id.example"}, "needs both"),
        ({"oidc_client_id": "maskboard"}, "needs both"),
        ({"oidc_issuer": "http://id.example", "oidc_client_id": "maskboard"}, "https://"),
        ({"oidc_issuer": "https://id.example/.well-known/openid-configuration"}, "the issuer itself"),
    ],
)
def test_half_a_set_up_is_refused_at_the_start(given, expected):
    with pytest.raises(ValidationError, match=expected):
        Settings(**given)

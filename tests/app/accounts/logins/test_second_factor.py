import re
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from sqlalchemy import select, update

from maskboard.app.accounts.models import Credential, RateCounter, RecoveryCode
from maskboard.app.audit.models import AuditEvent
from maskboard.app.kit.database import utcnow
from maskboard.app.operations.backups.restore import restore
from tests.support.forms import form_of, send
from tests.support.logins import Authenticator, add_second_factor, logged_in_as
from tests.support.needs import FORMAT_1
from tests.support.pages import words
from tests.support.site import PASSWORD, Person

NEW_PASSWORD = "eleven kettles on a hill"


@pytest.fixture
def owner(site):
    person = site.user("owner")
    person.app = add_second_factor(person)
    return person


def api_log_in(site, **more):
    return site.anonymous.api.post("/login", json={"name": "owner", "password": PASSWORD} | more)


def at_the_code_page(site, **more):
    visitor = Person(site)
    page = visitor.post_form("/login", name="owner", password=PASSWORD, **more)
    assert "Enter your code" in page.text
    return visitor, page


def reset_path(site, person):
    admin = site.user("admin", is_admin=True)
    link = admin.api.post(f"/admin/users/{person.get('/account')['id']}/reset-link").json()["url"]
    return link.removeprefix("http://testserver")


def test_the_page_sets_one_up_and_ends_what_a_password_alone_had_earned(site):
    person, elsewhere = site.user("owner"), Person(site)
    elsewhere.post_form("/login", name="owner", password=PASSWORD)
    page = person.browser.get("/account/second-factor")
    app = Authenticator(form_of(page, "Turn on")[1]["secret"])

    page = send(person, page, "Turn on", password=PASSWORD, code=app.wrong_code())
    assert "That code is not right" in page.text
    page = send(person, page, "Turn on", password="not the password", code=app.code())
    assert "not your current password" in page.text
    assert not person.get("/account/second-factor")["enabled"]

    page = send(person, page, "Turn on", password=PASSWORD, code=app.code())
    recovery_codes = set(re.findall(r"\b(?:[a-z2-7]{4}-){3}[a-z2-7]{4}\b", words(page)))
    assert len(recovery_codes) == 10
    assert (logged_in_as(person), logged_in_as(elsewhere)) == ("owner", None)
    assert person.api.get("/account").status_code == 401
    with site.db() as db:
        stored = str(db.execute(select(RecoveryCode.__table__)).all())
    assert not any(code in stored or code.replace("-", "") in stored for code in recovery_codes)


def test_a_password_alone_opens_no_session(site, owner):
    visitor, page = at_the_code_page(site, next="/account/second-factor")
    half = visitor.browser.cookies["maskboard_awaiting_code"]
    assert logged_in_as(visitor) is None
    assert logged_in_as(Person(site, session=half)) is None
    assert Person(site, token=half).api.get("/account").status_code == 401

    page = send(visitor, page, "Log in", code=owner.app.wrong_code())
    assert (page.status_code, logged_in_as(visitor)) == (422, None)
    code = owner.app.next_code()
    page = send(visitor, page, "Log in", code=f" {code[:3]} {code[3:]}")
    assert (page.url.path, logged_in_as(visitor)) == ("/account/second-factor", "owner")


def test_a_password_alone_buys_no_token(site, owner):
    for more, expected in [
        ({}, "code_required"),
        ({"code": owner.app.wrong_code()}, "wrong_code"),
        ({"code": " - "}, "wrong_code"),
        ({"code": "ü" * 6}, "wrong_code"),
        ({"code": add_second_factor(site.user("other")).recovery_codes[0]}, "wrong_code"),
        ({"code": owner.app.next_code(), "password": "not the password"}, "wrong_password"),
    ]:
        answer = api_log_in(site, **more)
        assert (answer.status_code, answer.json()["code"]) == (401, expected)
    token = api_log_in(site, code=owner.app.next_code()).json()["token"]
    assert Person(site, token=token).get("/account")["name"] == "owner"


def test_a_code_works_once_however_many_processes_get_it(make_site, site, owner):
    sites = [site, make_site()] * 2
    for code in (owner.app.next_code(), owner.app.recovery_codes[0].upper()):
        with ThreadPoolExecutor() as pool:
            answers = [pool.submit(api_log_in, each, code=code) for each in sites]
        assert sorted(answer.result().status_code for answer in answers) == [201, 401, 401, 401]
    assert owner.get("/account/second-factor")["recovery_codes_left"] == 9


def test_a_reset_link_does_not_get_round_it(site, owner):
    waiting, code_page = at_the_code_page(site)
    visitor = Person(site)
    page = visitor.post_form(reset_path(site, owner), new_password=NEW_PASSWORD)
    assert logged_in_as(visitor) is None
    assert api_log_in(site, password=NEW_PASSWORD).json()["code"] == "code_required"
    # A log-in that began with the old password ends with it.
    assert "Log in again" in send(waiting, code_page, "Log in", code=owner.app.next_code()).text
    send(visitor, page, "Log in", code=owner.app.next_code())
    assert (logged_in_as(visitor), logged_in_as(waiting)) == ("owner", None)


def test_guesses_are_bounded_but_cannot_lock_out_a_recovery_code(site, owner):
    def guess(times, **more):
        return {api_log_in(site, code=owner.app.wrong_code(), **more).status_code for _ in range(times)}

    def let_a_quarter_of_an_hour_pass():
        with site.db() as db:
            soon = RateCounter.expires_at < utcnow() + timedelta(minutes=16)
            db.execute(update(RateCounter).where(soon).values(expires_at=utcnow()))
            db.commit()

    for _ in range(3):
        assert guess(10) == {401}
        assert api_log_in(site, code=owner.app.next_code()).status_code == 429
        let_a_quarter_of_an_hour_pass()
    site.anonymous.api.post(reset_path(site, owner), json={"new_password": NEW_PASSWORD}).raise_for_status()
    assert guess(1, password=NEW_PASSWORD) == {429}
    assert api_log_in(site, password=NEW_PASSWORD, code=owner.app.recovery_codes[3]).status_code == 201


def test_a_log_in_does_not_wait_for_its_code_for_ever(site, owner):
    visitor, page = at_the_code_page(site)
    with site.db() as db:
        waiting = db.scalars(select(Credential).filter_by(kind="awaiting_code")).one()
        waiting.expires_at -= timedelta(minutes=10)
        db.commit()
    assert "waited too long" in send(visitor, page, "Log in", code=owner.app.next_code()).text
    assert logged_in_as(visitor) is None


def test_a_form_that_outlived_its_log_in_survives_the_code_page(site, owner):
    visitor, page = at_the_code_page(site, unsent='{"path": "/account/tokens", "fields": {"label": "Kept"}}')
    page = send(visitor, page, "Log in", code=owner.app.next_code())
    assert ("Kept" in page.text, logged_in_as(visitor)) == (True, "owner")


def test_changing_the_password_asks_for_no_second_code(site, owner):
    visitor, page = at_the_code_page(site)
    send(visitor, page, "Log in", code=owner.app.next_code())
    visitor.post_form("/account/password", password=PASSWORD, new_password=NEW_PASSWORD)
    assert logged_in_as(visitor) == "owner"


def test_every_change_takes_both_factors(site, owner):
    first, second, *_ = owner.app.recovery_codes
    for action in ("recovery-codes", "remove"):
        for proof in ({"password": PASSWORD, "code": owner.app.wrong_code()}, {"code": first}):
            assert owner.api.post(f"/account/second-factor/{action}", json=proof).status_code == 422
    with pytest.raises(AssertionError, match="current_code"):
        add_second_factor(owner)

    app = add_second_factor(owner, current_code=first)
    assert {api_log_in(site, code=code).status_code for code in (owner.app.next_code(), second)} == {401}
    proof = {"password": PASSWORD, "code": app.next_code()}
    renewed = owner.api.post("/account/second-factor/recovery-codes", json=proof).json()["recovery_codes"]
    assert api_log_in(site, code=app.recovery_codes[0]).status_code == 401
    owner.api.post("/account/second-factor/remove", json=proof | {"code": renewed[0]}).raise_for_status()
    assert api_log_in(site).status_code == 201


def test_an_admin_removes_a_lost_one_but_not_their_own(site, owner):
    visitor, page = at_the_code_page(site)
    send(visitor, page, "Log in", code=owner.app.next_code())
    admin = site.user("admin", is_admin=True)
    send(admin, admin.browser.get(f"/admin/users/{owner.get('/account')['id']}"), "Remove the second factor")
    assert (logged_in_as(visitor), api_log_in(site).status_code) == (None, 201)
    with site.db() as db:
        assert (
            db.scalar(select(AuditEvent).filter_by(action="user.second_factor_removed")).actor_name.name
            == "admin"
        )

    add_second_factor(admin)
    own = f"/admin/users/{admin.get('/account')['id']}/second-factor/remove"
    assert admin.api.post(own).status_code == 409


def test_an_account_from_the_first_release_is_as_it_was_and_can_add_one(site):
    restore(site.backend, FORMAT_1)
    team = Person(site, "team-a", "mb_synthetic")
    assert [token["expires_at"] for token in team.get("/account/tokens")["items"]] == [None]
    site.anonymous.api.post(reset_path(site, team), json={"new_password": PASSWORD}).raise_for_status()
    assert api_log_in(site, name="team-a").status_code == 201
    add_second_factor(team)
    assert api_log_in(site, name="team-a").json()["code"] == "code_required"

import unicodedata

import pytest
from sqlalchemy import select

from maskboard.app.accounts.models import Credential, User
from tests.support.site import PASSWORD, Person


def test_sign_up_log_out_and_log_in(site):
    visitor = Person(site)
    assert "Log out" in visitor.post_form("/signup", name="Team-A", password=PASSWORD).text
    assert "Log out" not in visitor.post_form("/logout").text
    assert visitor.post_form("/login", name="team-a", password="not the password").status_code == 401
    assert "Team-A" in visitor.post_form("/login", name=" team-a ", password=PASSWORD).text


def test_only_hashes_are_stored(site):
    token = site.anonymous.api.post("/signup", json={"name": "team-a", "password": PASSWORD}).json()["token"]
    assert Person(site, token=token).get("/account")["name"] == "team-a"
    with site.db() as db:
        assert db.scalar(select(User.password_hash)).startswith("$argon2id$")
        row = db.execute(select(Credential.__table__)).one()
    assert token[3:] not in str(row)


def test_a_logged_out_cookie_is_worthless(site):
    person = site.user("team-a")
    stolen = Person(site, session=person.browser.cookies["maskboard_session"])
    assert stolen.browser.get("/api/v1/account").status_code == 200
    person.post_form("/logout")
    assert stolen.browser.get("/api/v1/account").status_code == 401


@pytest.mark.parametrize("twin", ["TEAM-A", "ｔｅａｍ-ａ", "team\u200b-a"])
def test_a_name_that_looks_taken_is_taken(site, twin):
    site.user("team-a")
    answer = site.anonymous.api.post("/signup", json={"name": twin, "password": PASSWORD})
    assert (answer.status_code, answer.json()["code"]) == (409, "name_taken")


@pytest.mark.parametrize("weak", ["short", "password123", "qwertyuiop", "maskboard1", "cobalt-lab1"])
def test_a_weak_password_is_refused_beside_its_field(site, weak):
    answer = site.anonymous.api.post("/signup", json={"name": "cobalt-lab", "password": weak})
    assert (answer.status_code, list(answer.json()["fields"])) == (422, ["password"])


def test_a_password_works_from_any_keyboard(site):
    typed = "château d'été 長い"
    api = site.anonymous.api
    api.post("/signup", json={"name": "a", "password": unicodedata.normalize("NFC", typed)})
    assert api.post("/login", json={"name": "a", "password": unicodedata.normalize("NFD", typed)}).is_success


def test_an_unknown_name_and_a_wrong_password_get_one_answer(site):
    site.user("team-a")
    unknown, wrong = (
        site.anonymous.api.post("/login", json={"name": name, "password": "wrong"})
        for name in ("x", "team-a")
    )
    assert (unknown.status_code, unknown.text) == (wrong.status_code, wrong.text)


@pytest.mark.both_databases
def test_failed_log_ins_are_limited_across_processes_but_spare_the_lab(make_site):
    first, second = (make_site(login_failures_per_account=2, login_failures_per_address=5) for _ in range(2))
    first.user("team-a")
    first.user("team-b")

    def log_in(site, name, password):
        return site.anonymous.api.post("/login", json={"name": name, "password": password})

    assert [log_in(site, "team-a", "wrong").status_code for site in (first, second)] == [401, 401]
    locked = log_in(first, "team-a", PASSWORD)
    assert (locked.status_code, locked.json()["code"]) == (429, "rate_limited")
    assert 0 < int(locked.headers["Retry-After"]) <= 900
    assert [log_in(second, "team-b", PASSWORD).status_code for _ in range(6)] == [201] * 6
    elsewhere = first.client("http://testserver/api/v1", client=("192.0.2.7", 1))
    assert elsewhere.post("/login", json={"name": "team-a", "password": PASSWORD}).status_code == 201


def test_sign_ups_are_limited_by_address(make_site):
    sites = [make_site(signups_per_address=2) for _ in range(2)]
    answers = [
        sites[n % 2].anonymous.api.post("/signup", json={"name": f"u{n}", "password": PASSWORD})
        for n in range(3)
    ]
    assert [answer.status_code for answer in answers] == [201, 201, 429]

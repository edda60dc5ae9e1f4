from datetime import timedelta

from sqlalchemy import update

from maskboard.app.accounts.models import Credential
from maskboard.app.kit.database import utcnow
from tests.support.forms import send
from tests.support.site import PASSWORD, Person

YEAR = utcnow().year + 2


def test_a_token_stops_at_its_end_date(site):
    owner = site.user("owner")
    made = owner.api.post("/account/tokens", json={"expires_at": f"{YEAR}-06-30T12:00:00+02:00"}).json()
    assert (
        made["expires_at"]
        == owner.get("/account/tokens")["items"][0]["expires_at"]
        == f"{YEAR}-06-30T10:00:00Z"
    )
    script = Person(site, token=made["token"])
    assert script.get("/account")["name"] == "owner"
    with site.db() as db:
        ending = update(Credential).where(Credential.expires_at > utcnow() + timedelta(days=300))
        db.execute(ending.values(expires_at=utcnow()))
        db.commit()
    assert "expired" in script.api.get("/account").json()["detail"]
    assert "ended" in owner.browser.get("/account").text
    assert owner.get("/account")["name"] == "owner"


def test_a_token_cannot_make_one_that_outlives_it(site):
    site.user("owner")
    asked = {"name": "owner", "password": PASSWORD, "expires_at": f"{YEAR}-06-30"}
    script = Person(site, token=site.anonymous.api.post("/login", json=asked).json()["token"])
    assert script.api.post("/account/tokens", json={}).json()["expires_at"] == f"{YEAR}-06-30T00:00:00Z"
    assert script.api.post("/account/tokens", json={"expires_at": f"{YEAR}-07-01"}).status_code == 422
    assert script.api.post("/account/tokens", json={"expires_at": f"{YEAR}-06-01"}).status_code == 201


def test_the_form_takes_a_day_that_is_still_to_come(site):
    owner = site.user("owner")
    page = owner.browser.get("/account")
    for date in ("2020-01-01", "9999-12-31T23:59:59-23:00", "0001-01-01T00:00:00+23:00"):
        assert "in the future" in send(owner, page, "Create token", expires_at=date).text
    assert f"{YEAR}-06-30 00:00 UTC" in send(owner, page, "Create token", expires_at=f"{YEAR}-06-30").text
    assert len(owner.get("/account/tokens")["items"]) == 2

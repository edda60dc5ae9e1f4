import re
from datetime import timedelta

import pytest
from sqlalchemy import func, select, text
from sqlalchemy.exc import DBAPIError

from maskboard.app.audit.models import AuditEvent
from maskboard.app.audit.service import audit
from maskboard.app.audit.views import Fact, facts
from maskboard.app.kit.database import utcnow
from tests.support.samples import REFERENCE

LOG = "/challenges/davis/audit"


@pytest.mark.both_databases
def test_the_database_refuses_to_change_or_delete_an_event(site, database):
    site.apply()
    statements = ["UPDATE audit_events SET details = '{}'", "DELETE FROM audit_events"]
    statements += ["DELETE FROM audit_events WHERE id = 1"] + ["TRUNCATE audit_events"] * (
        database == "postgres"
    )
    with site.db() as db:
        before = db.scalar(select(func.count(AuditEvent.id)))
        for statement in statements:
            with pytest.raises(DBAPIError, match="append-only"):
                db.execute(text(statement))
            db.rollback()
        assert db.scalar(select(func.count()).where(AuditEvent.actor_name_id.is_(None))) == before > 0


def test_a_change_reads_as_old_and_new_values(site):
    site.apply(max_submissions=5)
    site.apply(max_submissions=7, challenge={"rules": "<b>long</b> " * 50})
    organizer = site.organizer()
    (change,) = organizer.get(LOG, action="phase.changed", subject=REFERENCE, limit=1)["items"]
    assert (change["actor"], change["details"]) == (None, {"max_submissions": [5, 7]})
    page = organizer.browser.get(LOG).text
    words = " ".join(re.sub(r"<[^>]+>", " ", page).split())
    assert f"by a command on the server Phase changed: {REFERENCE} max submissions from 5 → to 7" in words
    assert "&lt;b&gt;long" in page and "<b>long" not in page


def test_two_members_are_not_read_as_a_change():
    event = AuditEvent(action="team.merged", details={"members": ["a", "b"], "listed": [True, False]})
    assert facts(event) == [Fact("members", "a, b"), Fact("listed", "no", was="yes")]


def test_filters_and_pages(site):
    site.apply()
    site.apply(challenge={"slug": "other"})
    organizer = site.organizer()
    for name in ("100%", "100 x"):
        site.team(name, site.user(f"member-{len(name)}"))
    organizer.api.post("/challenges/davis/archive")

    def found(**filters):
        return [(event["action"], event["subject"]) for event in organizer.get(LOG, **filters)["items"]]

    everything, today, day = found(), utcnow().date(), timedelta(days=1)
    assert not any("other" in subject for _, subject in everything)
    assert found(actor="ORGAN") == everything[:1] == [("challenge.archived", "davis")]
    assert found(action="team", subject="0%") == [("team.member_added", "100%"), ("team.created", "100%")]
    assert (
        found(since=today - day, until=today) == found(since="0001-01-01", until="9999-12-31") == everything
    )
    assert found(since=today + day) == found(until=today - 2 * day) == []
    assert found(limit=2) + found(offset=2) == everything
    assert organizer.api.get(LOG, params={"since": "yesterday"}).status_code == 422
    blank_form = organizer.browser.get(f"{LOG}?actor=&action=&subject=&since=&until=&limit=2")
    assert blank_form.status_code == 200 and 'rel="next"' in blank_form.text


def test_the_servers_own_log_is_for_admins(site):
    site.apply()
    admin, organizer = site.user("admin", is_admin=True), site.organizer()
    with site.db() as db:
        audit(db, None, None, "user.admin_created", "second-admin")
        db.commit()
    assert [event["subject"] for event in admin.get("/admin/audit")["items"]] == ["second-admin"]
    assert "second-admin" in admin.browser.get("/admin/audit").text
    assert "second-admin" not in organizer.api.get(LOG).text
    assert organizer.api.get("/admin/audit").status_code == 403
    assert organizer.browser.get("/admin/audit").status_code == 403

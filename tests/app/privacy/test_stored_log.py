"""The audit log of an earlier release reads as it did, and its names belong to the right users and teams."""

import json
import zipfile
from functools import partial

import pytest
from sqlalchemy import select
from sqlalchemy.orm import Session

from maskboard.app.accounts.models import User
from maskboard.app.audit.models import AuditEvent, AuditName
from maskboard.app.audit.views import with_names
from maskboard.app.kit.database import connect
from maskboard.app.kit.settings import Settings
from maskboard.app.operations.backups import tables
from maskboard.app.operations.backups.restore import restore
from maskboard.app.operations.schema import migrate
from tests.support.databases import store_row
from tests.support.needs import PROJECT

pytestmark = pytest.mark.both_databases

SHOWN = ("id", "actor", "action", "subject", "details")


def shown(db):
    events = db.scalars(select(AuditEvent).order_by(AuditEvent.id)).all()
    return [{name: getattr(event, name) for name in SHOWN} for event in with_names(db, events)]


@pytest.mark.parametrize("backup", ["format-1.zip", "format-2.zip"])
def test_a_released_log_reads_as_it_did(site, backup):
    path = PROJECT / "tests/app/operations" / backup
    lines = zipfile.Path(path, "tables/audit_events.jsonl").read_text().splitlines()
    restore(site.backend, path)
    with site.db() as db:
        assert shown(db) == [{name: event[name] for name in SHOWN} for event in map(json.loads, lines)]
        accounts = dict(db.execute(select(User.name, User.id)).all())
        names = db.execute(select(AuditName.name, AuditName.owner_id).filter_by(is_team=False)).all()
        assert names and names == [(name, accounts.get(name)) for name, _ in names]


def test_a_name_that_passed_between_teams_is_told_apart(database, request, tmp_path):
    url = request.getfixturevalue("postgres").create_database() if database == "postgres" else None
    engine = connect(Settings(data_dir=tmp_path, database_url=url).database)
    migrate(engine, "0012")
    ids = {"ann": 1, "bob": 2, "cy": 3}
    log = [
        ("ann", "team.created", "ann", {}),
        ("ann", "team.renamed", "Tigers", {"name": ["ann", "Tigers"]}),
        ("ann", "team.renamed", "United", {"name": ["Tigers", "United"]}),
        ("bob", "team.created", "Tigers", {}),
        ("bob", "team.member_left", "Tigers", {"user": "bob"}),
        ("bob", "team.dissolved", "Tigers", {}),
        ("cy", "team.created", "Tigers", {}),
        (None, "team.merged", "United", {"absorbed": "Tigers", "members": ["cy"]}),
        ("bob", "team.created", "Tigers", {}),
        ("Deleted user 9", "terms.accepted", "Deleted user 9", {}),
        (None, "submission.disqualified", "f00", {"team": "Tigers", "reason": "ann said so"}),
    ]
    with engine.begin() as connection:
        store = partial(store_row, connection, tables.reflect(connection))
        store("challenges", id=1, registration="open")
        for name, number in ids.items():
            store("users", id=number, name=name, name_key=name)
        for number, name in ((1, "United"), (4, "Tigers")):
            store("teams", id=number, challenge_id=1, name=name, name_key=name, invite_code=name)
        for actor, action, subject, details in log:
            about = {"action": action, "subject": subject, "details": details}
            store("audit_events", challenge_id=1, actor=actor, actor_id=ids.get(actor), **about)

    migrate(engine)

    with Session(engine) as db:
        assert [tuple(event.values())[1:] for event in shown(db)] == log
        teams = select(AuditName.name, AuditName.team_id, AuditName.owner_id).filter_by(is_team=True)
        assert set(db.execute(teams)) == {
            ("ann", 1, ids["ann"]),
            ("Tigers", 1, None),
            ("United", 1, None),
            ("Tigers", None, ids["bob"]),
            ("Tigers", None, ids["cy"]),
            ("Tigers", 4, None),
        }
        db.add(AuditName(name="the next one gets a free id", is_team=False))
        db.commit()
    engine.dispose()

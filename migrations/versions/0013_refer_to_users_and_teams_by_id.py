"""Let audit events refer to users and teams by id"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"

_NOT_A_REDACTION = (
    "NEW.redactions <> OLD.redactions + 1 OR NEW.id <> OLD.id OR NEW.at <> OLD.at "
    "OR NEW.action <> OLD.action OR NEW.subject <> OLD.subject"
) + "".join(
    f" OR COALESCE(NEW.{key}, 0) <> COALESCE(OLD.{key}, 0)"
    for key in ("challenge_id", "actor_name_id", "subject_name_id")
)
# The first word of an action says what its subject is. In the server's own log it is always a user.
_ABOUT_A_USER = ("organizer", "terms")
_ABOUT_A_TEAM = ("team", "registration", "baseline", "report", "flag", "failure")
_EVENTS_AT_ONCE = 1000


def upgrade() -> None:
    on_sqlite = op.get_bind().dialect.name == "sqlite"
    names = op.create_table(
        "audit_names",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("is_team", sa.Boolean(), nullable=False),
        sa.Column("team_id", sa.Integer(), nullable=True),
        sa.Column("owner_id", sa.Integer(), nullable=True),
        sa.ForeignKeyConstraint(
            ["team_id"], ["teams.id"], name="fk_audit_names_team_id", ondelete="SET NULL"
        ),
        sa.ForeignKeyConstraint(["owner_id"], ["users.id"], name="fk_audit_names_owner_id"),
        sa.PrimaryKeyConstraint("id", name="pk_audit_names"),
    )
    for column in ("team_id", "owner_id"):
        op.create_index(f"ix_audit_names_{column}", "audit_names", [column])
    op.execute("DROP TRIGGER audit_events_no_update" + ("" if on_sqlite else " ON audit_events"))
    for column in ("actor_name_id", "subject_name_id"):
        op.add_column("audit_events", sa.Column(column, sa.Integer(), nullable=True))
    _convert(op.get_bind(), names)
    with op.batch_alter_table("audit_events") as events:
        events.drop_index("ix_audit_events_actor_id")
        events.drop_constraint("fk_audit_events_actor_id", type_="foreignkey")
        events.drop_column("actor_id")
        events.drop_column("actor")
        for column in ("actor_name_id", "subject_name_id"):
            events.create_foreign_key(f"fk_audit_events_{column}", "audit_names", [column], ["id"])
        for column in ("actor_name_id", "subject"):
            events.create_index(f"ix_audit_events_{column}", [column])
    guard = "CREATE TRIGGER audit_events_no_update BEFORE UPDATE ON audit_events FOR EACH ROW"
    if on_sqlite:  # The table was rebuilt, which dropped its other trigger too.
        refuse = "BEGIN SELECT RAISE(ABORT, 'The audit log is append-only.'); END"
        op.execute(f"CREATE TRIGGER audit_events_no_delete BEFORE DELETE ON audit_events {refuse}")
        op.execute(f"{guard} WHEN {_NOT_A_REDACTION} {refuse}")
    else:
        op.execute(f"{guard} WHEN ({_NOT_A_REDACTION}) EXECUTE FUNCTION refuse_audit_change()")
        op.execute("SELECT setval(pg_get_serial_sequence('audit_names', 'id'), max(id)) FROM audit_names")


def _convert(connection: sa.Connection, names: sa.Table) -> None:
    events = sa.Table("audit_events", sa.MetaData(), autoload_with=connection)
    history = _History(connection)
    for batch in _newest_first(connection, events):
        rows = [{"event_id": event.id, **history.undo(event)} for event in batch]
        connection.execute(events.update().where(events.c.id == sa.bindparam("event_id")), rows)
    if history.names:
        connection.execute(names.insert(), history.names)


def _newest_first(connection: sa.Connection, events: sa.Table) -> Iterator[list[sa.Row[Any]]]:
    query = older = sa.select(events).order_by(events.c.id.desc()).limit(_EVENTS_AT_ONCE)
    while batch := list(connection.execute(older)):
        yield batch
        older = query.where(events.c.id < batch[-1].id)


@dataclass
class _Team:
    id: int | None = None  # None: it has ended
    last_member: int | None = None  # set where it ended with one member
    names: dict[str, dict[str, Any]] = field(default_factory=dict)


class _History:
    """The teams as they were at each event. It starts from today's, and goes back through the log.

    A name can pass from one team to another, so a name alone does not say which team an event is about.
    """

    def __init__(self, connection: sa.Connection) -> None:
        self.names: list[dict[str, Any]] = []
        users = sa.text("SELECT name, id, created_at FROM users").columns(created_at=sa.DateTime)
        self.users = {user.name: user for user in connection.execute(users)}
        self.user_names: dict[tuple[str, int | None], dict[str, Any]] = {}
        teams = connection.execute(
            sa.text("SELECT challenge_id, name, id FROM teams WHERE NOT is_past_entry")
        )
        self.teams = defaultdict(_Team, {(team.challenge_id, team.name): _Team(team.id) for team in teams})

    def undo(self, event: sa.Row[Any]) -> dict[str, Any]:
        """Return the event's new values, and step back to the moment before it."""
        kind, details, subject = event.action.partition(".")[0], dict(event.details), None
        if event.challenge_id is None or kind in _ABOUT_A_USER:
            subject = self._user(event.subject, self._id_of(event, event.subject))
        elif kind in _ABOUT_A_TEAM:
            subject = self._undo_for_a_team(event, details)
        elif kind in ("submission", "session") and "team" in details:
            team = self.teams[event.challenge_id, details["team"]]
            details["team"] = {"name_id": self._team(team, details["team"])["id"]}
        return {
            "actor_name_id": self._user(event.actor, event.actor_id)["id"] if event.actor else None,
            "subject_name_id": subject["id"] if subject else None,
            "subject": "" if subject else event.subject,
            "details": details,
        }

    def _undo_for_a_team(self, event: sa.Row[Any], details: dict[str, Any]) -> dict[str, Any]:
        key = event.challenge_id, event.subject
        if event.action == "team.dissolved":
            self.teams[key] = _Team(last_member=event.actor_id)
        team = self.teams[key]
        name = self._team(team, event.subject)
        if "user" in details:
            details["user"] = self._member(event, details["user"])
        if event.action == "team.created":
            del self.teams[key]
            if event.actor and re.fullmatch(rf"{re.escape(event.actor)}( \(\d+\))?", event.subject):
                name["owner_id"] = event.actor_id
        elif event.action == "team.renamed":
            self.teams[event.challenge_id, details["name"][0]] = self.teams.pop(key)
            details["name"] = [{"name_id": self._team(team, one)["id"]} for one in details["name"]]
        elif event.action == "team.merged":
            members = details["members"]
            absorbed = _Team(last_member=self._id_of(event, members[0]) if len(members) == 1 else None)
            self.teams[event.challenge_id, details["absorbed"]] = absorbed
            details["absorbed"] = {"name_id": self._team(absorbed, details["absorbed"])["id"]}
            details["members"] = [self._member(event, member) for member in members]
        return name

    def _id_of(self, event: sa.Row[Any], name: str) -> int | None:
        """Return the account that had this name at the time. A later one that took the name is another."""
        user = self.users.get(name)
        return (
            user.id
            if user and (user.created_at <= event.at or event.action == "user.admin_created")
            else None
        )

    def _member(self, event: sa.Row[Any], name: str) -> dict[str, int]:
        return {"name_id": self._user(name, self._id_of(event, name))["id"]}

    def _user(self, name: str, user_id: int | None) -> dict[str, Any]:
        if (name, user_id) not in self.user_names:
            self.user_names[name, user_id] = self._new(
                name=name, is_team=False, team_id=None, owner_id=user_id
            )
        return self.user_names[name, user_id]

    def _team(self, team: _Team, name: str) -> dict[str, Any]:
        if name not in team.names:
            team.names[name] = self._new(name=name, is_team=True, team_id=team.id, owner_id=team.last_member)
        return team.names[name]

    def _new(self, **row: object) -> dict[str, Any]:
        self.names.append({"id": len(self.names) + 1, **row})
        return self.names[-1]

"""Who takes part in a challenge, as CSV: one row for each member of each team."""

from collections.abc import Iterator

from maskboard.app.challenges.models import Challenge
from maskboard.app.kit.backend import Db
from maskboard.app.site.teams import views
from maskboard.app.teams.models import Team
from maskboard.app.teams.schemas import TeamSummaryOut
from maskboard.scoring.tables.spreadsheets import Cell, csv_rows

_OF_MEMBER = ("full_name", "affiliation", "email", "email_verified", "accepted_terms")
_OF_TEAM = (
    "approval",
    "submissions",
    "disqualified_reason",
    "show_members",
    "show_affiliation",
    "created_at",
)


def participants_csv(db: Db, challenge: Challenge) -> bytes:
    teams = db.scalars(views.teams(challenge).order_by(None).order_by(Team.name_key)).all()
    phases = [phase.reference for phase in challenge.phases]
    in_phases = [f"approval {phase.partition('/')[2]}" for phase in phases]
    rows = (row for team in views.summaries(db, challenge, teams) for row in _rows(team, phases))
    return csv_rows([["team", "team_id", "user", *_OF_MEMBER, *_OF_TEAM, *in_phases], *rows])


def _rows(team: TeamSummaryOut, phases: list[str]) -> Iterator[list[Cell]]:
    """A team whose members have all deleted their accounts still gets a row."""
    about = [*(getattr(team, name) for name in _OF_TEAM), *map(team.phase_approvals.get, phases)]
    fields = ("name", *_OF_MEMBER)
    people = [[getattr(member, name) for name in fields] for member in team.members]
    for person in people or [[None] * len(fields)]:
        yield [team.name, team.id, *person, *about]

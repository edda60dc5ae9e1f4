"""Who is behind an entry, as far as its team has chosen to show."""

from collections.abc import Mapping

from sqlalchemy import select

from maskboard.app.accounts.models import User
from maskboard.app.kit.backend import Db
from maskboard.app.kit.text import name_key
from maskboard.app.results.leaderboards.schemas import EntryOut
from maskboard.app.submissions.models import Submission
from maskboard.app.teams.models import Membership


def add_bylines(db: Db, entries: Mapping[Submission, EntryOut]) -> None:
    """A board is the same for organizers, because what they export from it gets published."""
    shown = {
        submission.team_id: (submission.team, entry)
        for submission, entry in entries.items()
        if submission.team.show_members or submission.team.show_affiliation
    }
    if not shown:
        return
    people = select(Membership.team_id, User.name, User.full_name, User.affiliation).join(Membership.user)
    for person in db.execute(people.where(Membership.team_id.in_(shown)).order_by(Membership.id)):
        team, entry = shown[person.team_id]
        if team.show_members:
            entry.members.append(person.full_name or person.name)
        is_new = name_key(person.affiliation) not in ("", *map(name_key, entry.affiliations))
        if team.show_affiliation and is_new:
            entry.affiliations.append(person.affiliation)

"""Who runs a challenge. The server's admins run all of them, listed or not."""

from sqlalchemy import Select, select

from maskboard.app.accounts.models import Organizer, User
from maskboard.app.accounts.service import find_user
from maskboard.app.audit.service import audit
from maskboard.app.challenges.models import Challenge
from maskboard.app.kit.backend import Db
from maskboard.app.kit.database import lock
from maskboard.app.kit.errors import Conflict, InvalidInput, NotFound
from maskboard.app.kit.text import name_key
from maskboard.app.teams.viewers import team_of


def users(challenge: Challenge) -> Select[User]:
    return select(User).join(Organizer).where(Organizer.challenge_id == challenge.id).order_by(Organizer.id)


def add(db: Db, actor: User, challenge: Challenge, name: str) -> User:
    user = find_user(db, name)
    if user is None:
        raise InvalidInput.at("name", f"There is no user named {name!r}. Ask them to sign up first.")
    lock(db, challenge)
    if all(organizer.user_id != user.id for organizer in challenge.organizers):
        if db.confirm and (team := team_of(db, challenge, user)):
            warning = (
                f"{user.name} competes in the team {team.name}. As an organizer they would see every score "
                "and picture of the truth, and could change the rules. The team would stay ranked."
            )
            db.confirm([warning])
        challenge.organizers.append(Organizer(user=user))
        audit(db, actor, challenge, "organizer.added", user)
    db.commit()
    return user


def remove(db: Db, actor: User, challenge: Challenge, name: str) -> User:
    lock(db, challenge)
    leaving = next((one for one in challenge.organizers if one.user.name_key == name_key(name)), None)
    if leaving is None:
        raise NotFound("This challenge has no organizer of that name.")
    if len(challenge.organizers) == 1:
        raise Conflict("A challenge keeps at least one organizer. Add another first.", code="last_organizer")
    user = leaving.user
    challenge.organizers.remove(leaving)
    audit(db, actor, challenge, "organizer.removed", user)
    db.commit()
    return user

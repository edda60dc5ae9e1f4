"""What the organizers' pages and API share."""

from typing import Annotated

from fastapi import Depends, Response

from maskboard.app.accounts.dependencies import CurrentUser
from maskboard.app.accounts.models import User
from maskboard.app.challenges.challenge_file import write_challenge_file
from maskboard.app.challenges.models import Challenge, Track
from maskboard.app.kit.errors import NotFound
from maskboard.app.organizing.settings import service
from maskboard.app.teams.dependencies import OrganizerViewer
from maskboard.app.web.sessions import DbDep

YAML = "application/yaml"


def _creator(db: DbDep, user: CurrentUser) -> User:
    return service.require_creator(db, user)


def _track(viewer: OrganizerViewer, track: str) -> Track:
    for held in viewer.challenge.tracks:
        if held.slug == track:
            return held
    raise NotFound("This challenge has no such track.")


Creator = Annotated[User, Depends(_creator)]
TrackDep = Annotated[Track, Depends(_track)]


def file_response(challenge: Challenge) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{challenge.slug}.yaml"'}
    return Response(write_challenge_file(challenge), headers=headers, media_type=YAML)

"""The organizers' API for settings, and the dependencies that their pages share with it."""

from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response

from maskboard.app.accounts.dependencies import CurrentUser, bearer
from maskboard.app.accounts.models import User
from maskboard.app.challenges.challenge_file import write_challenge_file
from maskboard.app.challenges.models import Challenge, Track
from maskboard.app.challenges.schemas import TrackOut
from maskboard.app.kit.errors import NotFound
from maskboard.app.organizing.disclosure.comparing import name_settings
from maskboard.app.organizing.settings import apply, importing, organizers, service, truths, views
from maskboard.app.organizing.settings.schemas import (
    ChallengeChanges,
    ChallengeSettingsOut,
    ImportOptions,
    ImportOut,
    NewChallenge,
    NewOrganizer,
    NewPhase,
    NewTrack,
    OrganizerOut,
    PhaseChanges,
    PhaseSettingsOut,
    TrackChanges,
    TruthChanges,
    TruthOptions,
    TruthOut,
)
from maskboard.app.teams.dependencies import OrganizerViewer, PhaseAddressDep, PhaseDep
from maskboard.app.web.paging import Items, PagingDep
from maskboard.app.web.paths import CHALLENGE, PHASE, TRACK
from maskboard.app.web.sessions import DbDep
from maskboard.app.web.uploads import upload_schema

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


router = APIRouter(tags=["Organizing"], dependencies=[Depends(bearer)])


@router.post("/challenges", status_code=201)
def create_challenge(db: DbDep, user: Creator, new: NewChallenge) -> ChallengeSettingsOut:
    """Start a draft, which only its organizers can see."""
    return views.settings(apply.create(db, user, new))


@router.post("/challenge-files", status_code=201, openapi_extra=upload_schema(ImportOptions))
async def import_challenge(request: Request) -> ImportOut:
    """Start a draft from a challenge file. Paths are not opened; a digest must be of a truth of your own."""
    return await importing.receive_new(request)


@router.get(CHALLENGE + "/file", response_class=Response, responses={200: {"content": {YAML: {}}}})
def export_challenge_file(viewer: OrganizerViewer) -> Response:
    """The challenge file, with each truth named by its digest."""
    return file_response(viewer.challenge)


@router.post(CHALLENGE + "/file", openapi_extra=upload_schema())
async def apply_challenge_file(request: Request, challenge: str) -> ImportOut:
    """Make the challenge match a file, or change nothing. Tracks and phases that it lacks are removed."""
    return await importing.receive_for(request, challenge, importing.import_into)


@router.get(CHALLENGE + "/settings")
def get_challenge_settings(viewer: OrganizerViewer) -> ChallengeSettingsOut:
    """The challenge, and what it still lacks."""
    return views.settings(viewer.challenge)


@router.patch(CHALLENGE + "/settings")
def change_challenge(db: DbDep, viewer: OrganizerViewer, changes: ChallengeChanges) -> ChallengeSettingsOut:
    """Change the keys that you send, and no others."""
    name_settings(db, *changes.model_fields_set)
    service.change_challenge(db, viewer.require_user(), viewer.challenge, changes)
    return views.settings(viewer.challenge)


@router.post(CHALLENGE + "/publish")
def publish_challenge(db: DbDep, viewer: OrganizerViewer) -> ChallengeSettingsOut:
    """Show the challenge to everyone. A phase with no truth yet takes no uploads. 409 if `unsettled`."""
    service.publish(db, viewer.require_user(), viewer.challenge, True)
    return views.settings(viewer.challenge)


@router.post(CHALLENGE + "/unpublish")
def unpublish_challenge(db: DbDep, viewer: OrganizerViewer) -> ChallengeSettingsOut:
    """Make it a draft again. Nothing is deleted."""
    service.publish(db, viewer.require_user(), viewer.challenge, False)
    return views.settings(viewer.challenge)


@router.get(CHALLENGE + "/organizers")
def list_organizers(db: DbDep, viewer: OrganizerViewer, paging: PagingDep) -> Items[OrganizerOut]:
    """Who runs the challenge, besides the server's admins."""
    users = paging.fetch(db, organizers.users(viewer.challenge))
    return paging.items([OrganizerOut(name=user.name) for user in users])


@router.post(CHALLENGE + "/organizers")
def add_organizer(db: DbDep, viewer: OrganizerViewer, new: NewOrganizer) -> OrganizerOut:
    """Give a user every right that you have over this challenge."""
    return OrganizerOut(name=organizers.add(db, viewer.require_user(), viewer.challenge, new.name).name)


@router.delete(CHALLENGE + "/organizers/{name:path}", status_code=204)
def remove_organizer(db: DbDep, viewer: OrganizerViewer, name: str) -> None:
    """Take a user's rights over this challenge away. 409 for the last organizer."""
    organizers.remove(db, viewer.require_user(), viewer.challenge, name)


@router.post(CHALLENGE + "/tracks", status_code=201)
def add_track(db: DbDep, viewer: OrganizerViewer, new: NewTrack) -> TrackOut:
    """Add a track, after the others."""
    return TrackOut.model_validate(service.add_track(db, viewer.require_user(), viewer.challenge, new))


@router.patch(TRACK + "/settings")
def change_track(db: DbDep, viewer: OrganizerViewer, track: TrackDep, changes: TrackChanges) -> TrackOut:
    """Change the keys that you send. A new `rank_by` re-ranks at once.

    `options` replaces all the options. A new protocol or option drops the truths; 409 after a submission.
    """
    name_settings(db, *changes.model_fields_set)
    service.change_track(db, viewer.require_user(), track, changes)
    return TrackOut.model_validate(track)


@router.delete(TRACK, status_code=204)
def remove_track(db: DbDep, viewer: OrganizerViewer, track: TrackDep) -> None:
    """Remove a track and its phases. 409 if any has submissions."""
    service.remove_track(db, viewer.require_user(), track)


@router.post(TRACK + "/phases", status_code=201)
def add_phase(db: DbDep, viewer: OrganizerViewer, track: TrackDep, new: NewPhase) -> PhaseSettingsOut:
    """Add a phase, after the others. It takes uploads once it has a truth."""
    return PhaseSettingsOut.model_validate(service.add_phase(db, viewer.require_user(), track, new))


@router.delete(PHASE, status_code=204)
def remove_phase(db: DbDep, viewer: OrganizerViewer, phase: PhaseDep) -> None:
    """Remove a phase. 409 if it has submissions."""
    service.remove_phase(db, viewer.require_user(), phase)


@router.get(PHASE + "/settings")
def get_phase_settings(_viewer: OrganizerViewer, phase: PhaseDep) -> PhaseSettingsOut:
    """Every setting of a phase."""
    return PhaseSettingsOut.model_validate(phase)


@router.patch(PHASE + "/settings")
def change_phase(
    db: DbDep, viewer: OrganizerViewer, phase: PhaseDep, changes: PhaseChanges
) -> PhaseSettingsOut:
    """Change the keys that you send, and no others. null clears a time or a limit."""
    name_settings(db, *changes.model_fields_set)
    service.change_phase(db, viewer.require_user(), phase, changes)
    return PhaseSettingsOut.model_validate(phase)


@router.post(PHASE + "/pause")
def pause_phase(db: DbDep, viewer: OrganizerViewer, phase: PhaseDep) -> PhaseSettingsOut:
    """Refuse new uploads. Those in the queue are still scored."""
    service.pause(db, viewer.require_user(), phase, True)
    return PhaseSettingsOut.model_validate(phase)


@router.post(PHASE + "/resume")
def resume_phase(db: DbDep, viewer: OrganizerViewer, phase: PhaseDep) -> PhaseSettingsOut:
    """Take uploads again. 409 `truth_lost` while the truth that a restore lacked is not uploaded again."""
    service.pause(db, viewer.require_user(), phase, False)
    return PhaseSettingsOut.model_validate(phase)


@router.post(PHASE + "/reveal")
def reveal_phase(db: DbDep, viewer: OrganizerViewer, phase: PhaseDep) -> PhaseSettingsOut:
    """Show a blind phase's scores to everyone, by moving `reveal_at` to now."""
    name_settings(db, "reveal_at")
    service.reveal(db, viewer.require_user(), phase)
    return PhaseSettingsOut.model_validate(phase)


@router.get(PHASE + "/truth")
def get_truth_check(_viewer: OrganizerViewer, phase: PhaseDep) -> TruthOut:
    """What the check of the truth found. The truth itself is never served."""
    return views.truth(phase)


@router.post(PHASE + "/truth", openapi_extra=upload_schema(TruthOptions, resumable=True))
async def upload_truth(request: Request, address: PhaseAddressDep) -> TruthOut:
    """Check a zip, and make it the phase's truth. If there are submissions, it is `pending` in a rescore."""
    truth, _ = await truths.receive_truth(request, address)
    return truth


@router.patch(PHASE + "/truth")
def change_truth(db: DbDep, viewer: OrganizerViewer, phase: PhaseDep, changes: TruthChanges) -> TruthOut:
    """Declare whether teams have this truth anyway, as with val."""
    name_settings(db, *changes.model_fields_set)
    truths.declare(db, viewer.require_user(), phase, changes)
    return views.truth(phase)


@router.post(PHASE + "/truth/attributes", openapi_extra=upload_schema())
async def upload_attributes(request: Request, address: PhaseAddressDep) -> TruthOut:
    """Tag the sequences, from a db_info.yaml."""
    return await truths.receive_attributes(request, address)


@router.delete(PHASE + "/truth/attributes", status_code=204)
def clear_attributes(db: DbDep, viewer: OrganizerViewer, phase: PhaseDep) -> None:
    """Forget the sequences' tags."""
    truths.set_attributes(db, viewer.require_user(), phase, None)

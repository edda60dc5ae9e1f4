"""The organizers' pages for the settings of a challenge, its tracks and its phases."""

from fastapi import Response

from maskboard.app.accounts.dependencies import PageDep
from maskboard.app.challenges.challenge_file import MAX_FILE_BYTES
from maskboard.app.challenges.phase_spec import INTERACTIVE, PRIVATE, form_sections
from maskboard.app.organizing.changes import has_submissions
from maskboard.app.organizing.settings import apply, organizers, service, views
from maskboard.app.organizing.settings.api import Creator, TrackDep
from maskboard.app.organizing.settings.option_fields import option_fields
from maskboard.app.organizing.settings.schemas import (
    ChallengeChanges,
    NewChallenge,
    NewOrganizer,
    NewPhase,
    NewTrack,
    PhaseChanges,
    Settled,
    TrackChanges,
)
from maskboard.app.organizing.settings.template import TEMPLATES
from maskboard.app.submissions.visibility import is_revealed
from maskboard.app.teams.dependencies import OrganizerViewer, PhaseDep
from maskboard.app.web.pages import page_router, parse_form
from maskboard.app.web.paths import CHALLENGE, PHASE, TRACK
from maskboard.scoring.protocols import UPLOAD_PROTOCOLS

router = page_router()


@router.get("/new-challenge")
def new_challenge_page(page: PageDep, _user: Creator) -> Response:
    return page.render(
        "organizing/settings/new.html",
        templates=TEMPLATES,
        protocol_titles={name: protocol.title for name, protocol in UPLOAD_PROTOCOLS.items()},
        max_file_bytes=MAX_FILE_BYTES,
        max_bundle_bytes=page.db.settings.max_truth_bytes,
    )


@router.post("/new-challenge")
def create_challenge(page: PageDep, user: Creator) -> Response:
    with page.attempt():
        challenge = apply.create(page.db, user, page.parse(NewChallenge))
        return page.redirect(f"{challenge.path}/settings", "Created as a draft. Only organizers can see it.")
    return new_challenge_page(page, user)


@router.get(CHALLENGE + "/settings")
def settings_page(page: PageDep, viewer: OrganizerViewer) -> Response:
    return page.render(
        "organizing/settings/settings.html",
        viewer=viewer,
        missing=views.missing(viewer.challenge),
        was_converted=views.conversion_event(page.db, viewer.challenge) is not None,
        sends_mail=bool(page.db.settings.smtp_url),
        max_file_bytes=MAX_FILE_BYTES,
    )


@router.post(CHALLENGE + "/settings")
def change_challenge(page: PageDep, viewer: OrganizerViewer) -> Response:
    with page.attempt():
        changes = ChallengeChanges.from_form(page.form)
        service.change_challenge(page.db, viewer.require_user(), viewer.challenge, changes)
        return page.redirect(f"{viewer.challenge.path}/settings", "Saved.")
    return settings_page(page, viewer)


@router.post(CHALLENGE + "/publish")
def publish(page: PageDep, viewer: OrganizerViewer) -> Response:
    with page.attempt():
        service.publish(page.db, viewer.require_user(), viewer.challenge, True)
        return page.redirect(f"{viewer.challenge.path}/settings", "Published. Everyone can see it now.")
    return settings_page(page, viewer)


@router.post(CHALLENGE + "/settle")
def settle(page: PageDep, viewer: OrganizerViewer) -> Response:
    with page.attempt():
        guess = page.parse(Settled).guess
        service.settle(page.db, viewer.require_user(), viewer.challenge, guess)
        return page.redirect(f"{viewer.challenge.path}/settings", f"You have settled {guess.subject}.")
    return settings_page(page, viewer)


@router.post(CHALLENGE + "/unpublish")
def unpublish(page: PageDep, viewer: OrganizerViewer) -> Response:
    service.publish(page.db, viewer.require_user(), viewer.challenge, False)
    return page.redirect(f"{viewer.challenge.path}/settings", "It is a draft again.")


@router.get(CHALLENGE + "/organizers")
def organizers_page(page: PageDep, viewer: OrganizerViewer) -> Response:
    users = page.db.scalars(organizers.users(viewer.challenge)).all()
    return page.render("organizing/settings/organizers.html", viewer=viewer, users=users)


@router.post(CHALLENGE + "/organizers")
def add_organizer(page: PageDep, viewer: OrganizerViewer) -> Response:
    with page.attempt():
        user = organizers.add(page.db, viewer.require_user(), viewer.challenge, page.parse(NewOrganizer).name)
        return page.redirect(f"{viewer.challenge.path}/organizers", f"{user.name} is an organizer now.")
    return organizers_page(page, viewer)


@router.post(CHALLENGE + "/organizers/remove")
def remove_organizer(page: PageDep, viewer: OrganizerViewer) -> Response:
    with page.attempt():
        user = organizers.remove(page.db, viewer.require_user(), viewer.challenge, page.form.get("user", ""))
        locked_out = user is viewer.user and not user.is_admin
        where = "/" if locked_out else f"{viewer.challenge.path}/organizers"
        return page.redirect(where, f"{user.name} is no longer an organizer.")
    return organizers_page(page, viewer)


@router.get(CHALLENGE + "/tracks")
def tracks_page(page: PageDep, viewer: OrganizerViewer) -> Response:
    return page.render("organizing/settings/tracks.html", viewer=viewer)


@router.post(CHALLENGE + "/tracks")
def add_track(page: PageDep, viewer: OrganizerViewer) -> Response:
    with page.attempt():
        new = parse_form(NewTrack, {**page.form, **option_fields(page.form)})
        track = service.add_track(page.db, viewer.require_user(), viewer.challenge, new)
        return page.redirect(f"{track.path}/phases", "The track is added. Now give it a phase.")
    return tracks_page(page, viewer)


@router.get(TRACK + "/settings")
def track_page(page: PageDep, viewer: OrganizerViewer, track: TrackDep) -> Response:
    return page.render("organizing/settings/track.html", viewer=viewer, track=track)


@router.post(TRACK + "/settings")
def change_track(page: PageDep, viewer: OrganizerViewer, track: TrackDep) -> Response:
    with page.attempt():
        changes = TrackChanges.from_form(page.form, **option_fields(page.form))
        had_truth = [phase for phase in track.phases if phase.truth_id]
        service.change_track(page.db, viewer.require_user(), track, changes)
        dropped = ", ".join(phase.title for phase in had_truth if phase.truth_id is None)
        message = f"Saved. Upload the truth again for: {dropped}." if dropped else "Saved."
        return page.redirect(f"{viewer.challenge.path}/tracks", message)
    return track_page(page, viewer, track)


@router.post(TRACK + "/remove")
def remove_track(page: PageDep, viewer: OrganizerViewer, track: TrackDep) -> Response:
    with page.attempt():
        service.remove_track(page.db, viewer.require_user(), track)
        return page.redirect(f"{viewer.challenge.path}/tracks", "The track is removed.")
    return tracks_page(page, viewer)


@router.get(TRACK + "/phases")
def new_phase_page(page: PageDep, viewer: OrganizerViewer, track: TrackDep) -> Response:
    return page.render("organizing/settings/new_phase.html", viewer=viewer, track=track)


@router.post(TRACK + "/phases")
def add_phase(page: PageDep, viewer: OrganizerViewer, track: TrackDep) -> Response:
    with page.attempt():
        phase = service.add_phase(page.db, viewer.require_user(), track, page.parse(NewPhase))
        message = "The phase is added. Set its rules here, then upload its truth."
        return page.redirect(f"{phase.path}/settings", message)
    return new_phase_page(page, viewer, track)


@router.get(PHASE + "/settings")
def phase_page(page: PageDep, viewer: OrganizerViewer, phase: PhaseDep) -> Response:
    unused = INTERACTIVE if phase.protocol.takes_uploads else PRIVATE
    return page.render(
        "organizing/settings/phase.html",
        viewer=viewer,
        phase=phase,
        sections={title: fields for title, fields in form_sections().items() if title != unused},
        revealed=is_revealed(phase),
        has_submissions=has_submissions(page.db, phase),
    )


@router.post(PHASE + "/settings")
def change_phase(page: PageDep, viewer: OrganizerViewer, phase: PhaseDep) -> Response:
    with page.attempt():
        changes = PhaseChanges.from_form(page.form)
        service.change_phase(page.db, viewer.require_user(), phase, changes)
        return page.redirect(f"{phase.path}/settings", "Saved.")
    return phase_page(page, viewer, phase)


@router.post(PHASE + "/pause")
def pause(page: PageDep, viewer: OrganizerViewer, phase: PhaseDep) -> Response:
    service.pause(page.db, viewer.require_user(), phase, True)
    return page.redirect(f"{phase.path}/settings", "Paused. What is in the queue is still scored.")


@router.post(PHASE + "/resume")
def resume(page: PageDep, viewer: OrganizerViewer, phase: PhaseDep) -> Response:
    with page.attempt():
        service.pause(page.db, viewer.require_user(), phase, False)
        return page.redirect(f"{phase.path}/settings", "Resumed.")
    return phase_page(page, viewer, phase)


@router.post(PHASE + "/reveal")
def reveal(page: PageDep, viewer: OrganizerViewer, phase: PhaseDep) -> Response:
    with page.attempt():
        service.reveal(page.db, viewer.require_user(), phase)
        return page.redirect(f"{phase.path}/leaderboard", "Revealed. Everyone can see this board now.")
    return phase_page(page, viewer, phase)


@router.post(PHASE + "/remove")
def remove_phase(page: PageDep, viewer: OrganizerViewer, phase: PhaseDep) -> Response:
    with page.attempt():
        service.remove_phase(page.db, viewer.require_user(), phase)
        return page.redirect(f"{viewer.challenge.path}/tracks", "The phase is removed.")
    return phase_page(page, viewer, phase)

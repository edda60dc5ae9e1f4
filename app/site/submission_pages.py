from collections.abc import Callable
from dataclasses import replace

from fastapi import APIRouter, Request, Response

from maskboard.app.accounts.dependencies import PageDep
from maskboard.app.interactive import views as interactive
from maskboard.app.results.analysis import sections as analysis
from maskboard.app.site.challenge_pages import phase_page
from maskboard.app.submissions import answers, editing, service, views
from maskboard.app.submissions.baselines.pages import baselines_page
from maskboard.app.submissions.dependencies import AskedPart, OwnSubmission, SubmissionFilterDep
from maskboard.app.submissions.downloads import download
from maskboard.app.submissions.models import Status
from maskboard.app.submissions.receiving import FormKey, receive
from maskboard.app.submissions.reports.service import owes_report
from maskboard.app.submissions.schemas import Description, Edit
from maskboard.app.submissions.service import successors
from maskboard.app.submissions.views import first_results
from maskboard.app.submissions.visibility import sight
from maskboard.app.teams.dependencies import KnownViewer, PhaseAddressDep, PhaseDep
from maskboard.app.web.pages import Page, page_router, redirect_upload
from maskboard.app.web.paging import PagingDep
from maskboard.app.web.paths import PHASE, SUBMISSION
from maskboard.app.web.sessions import ONE_AT_A_TIME, sessions

router = page_router()
upload_router = APIRouter(include_in_schema=False)  # reads its own body, and checks the CSRF token there


@upload_router.post(PHASE + "/submissions")
async def upload(request: Request, address: PhaseAddressDep, form_key: FormKey = "") -> Response:
    submission, is_new = await receive(request, address, form_key or None)
    message = ""
    if not is_new:
        form = await request.form()  # already read, and remembered by the request
        message = await sessions(request).run(lambda db: editing.keep_text(db, request, submission.id, form))
    left_out = [note.message for note in submission.notes if note.code == answers.NOT_TAKEN]
    return redirect_upload(request, f"/submissions/{submission.id}", " ".join([*left_out, message]).strip())


@router.get(PHASE + "/submissions")
def history_page(
    page: PageDep, viewer: KnownViewer, phase: PhaseDep, paging: PagingDep, wanted: SubmissionFilterDep
) -> Response:
    listed = paging.fetch(page.db, wanted.narrow(page.db, viewer, views.history(phase, viewer)))
    return page.render(
        "submissions/history.html",
        viewer=viewer,
        phase=phase,
        submissions=views.present_all(page.db, listed, viewer),
        quota=views.present_quota(page.db, phase, viewer),
        decimals=sight(phase, viewer).decimals,
        paging=paging,
        wanted=wanted,
        statuses={status: status for status in Status},
        rescored=first_results(page.db, listed, viewer),
    )


@router.get(SUBMISSION, dependencies=ONE_AT_A_TIME)
def submission_page(page: PageDep, own: OwnSubmission, part: AskedPart = None) -> Response:
    submission, viewer = own[0], replace(own[1], part=part)
    # An upload's rows are shown by the analysis, a page at a time.
    with_objects = not submission.phase.protocol.takes_uploads
    (shown,) = views.present_all(page.db, [submission], viewer, with_objects=with_objects)
    return page.render(
        "submissions/submission.html",
        viewer=viewer,
        phase=submission.phase,
        submission=shown,
        seen=sight(submission.phase, viewer, submission.team_id),
        settings=page.db.settings,
        is_frozen=editing.is_frozen(viewer),
        owes_report=viewer.is_member(submission.team_id)
        and owes_report(page.db, submission.phase, submission.team),
        first_result=first_results(page.db, [submission], viewer).get(submission.public_id),
        team=submission.team,
        superseded_by=successors(page.db, [submission]).get(submission.id),
        entry_is_fixed=editing.entry_is_fixed(page.db, viewer, submission),
        analysis=analysis.of_submission(page.db, page.request, submission, viewer),
        interactive=interactive.submission_section(page.db, submission, viewer),
    )


@router.get(SUBMISSION + "/again")
def upload_again(page: PageDep, own: OwnSubmission, paging: PagingDep) -> Response:
    """The form that a submission came by, filled in as it was."""
    submission, viewer = own
    page.form |= editing.as_typed(submission)
    if submission.team.is_baseline:
        page.form["name"] = submission.team.name
        return baselines_page(page, viewer, paging, submission.phase.reference)
    return phase_page(page, viewer, submission.phase)


@router.post(SUBMISSION + "/cancel")
def cancel(page: PageDep, own: OwnSubmission) -> Response:
    submission, viewer = own
    with page.attempt():
        service.cancel(page.db, viewer.require_user(), submission)
        kept = "It had a score before, so it keeps its attempt."
        outcome = kept if submission.holds_attempt else "Your team has the attempt back."
        return page.redirect(submission.path, f"Cancelled. {outcome}")
    return submission_page(page, own)


@router.post(SUBMISSION)
def describe(page: PageDep, own: OwnSubmission) -> Response:
    return _edit(page, own, lambda: Edit(**page.parse(Description).model_dump()))


@router.post(SUBMISSION + "/answers")
def answer(page: PageDep, own: OwnSubmission) -> Response:
    return _edit(page, own, lambda: editing.edited_answers(page.db, own[0], page.form))


@router.post(SUBMISSION + "/entry")
def set_entry(page: PageDep, own: OwnSubmission) -> Response:
    return _edit(page, own, lambda: page.parse(Edit))


@router.get(SUBMISSION + "/file")
def download_file(page: PageDep, own: OwnSubmission) -> Response:
    return download(page.db, own[0])


def _edit(page: Page, own: OwnSubmission, read_form: Callable[[], Edit]) -> Response:
    submission, viewer = own
    with page.attempt():
        editing.edit(page.db, viewer, submission, read_form())
        return page.redirect(submission.path, "Saved.")
    return submission_page(page, own)

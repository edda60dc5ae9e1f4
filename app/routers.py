"""Every router of the application."""

from functools import partial

from fastapi import FastAPI

from maskboard.app.accounts import api as accounts_api
from maskboard.app.accounts import code_pages, login_pages, profile_api
from maskboard.app.accounts.second_factors import api as second_factors_api
from maskboard.app.accounts.second_factors import pages as second_factors_pages
from maskboard.app.accounts.sign_on import api as sign_on_api
from maskboard.app.accounts.sign_on import pages as sign_on_pages
from maskboard.app.imports.bundles import routes as converting
from maskboard.app.imports.past_results import api as past_results_api
from maskboard.app.imports.past_results import pages as past_results_pages
from maskboard.app.interactive import api as interactive_api
from maskboard.app.operations import api as operations_api
from maskboard.app.organizing.announcements import api as announcements_api
from maskboard.app.organizing.announcements import pages as announcements_pages
from maskboard.app.organizing.content import api as face_api
from maskboard.app.organizing.content import pages as face_pages
from maskboard.app.organizing.dashboard import api as dashboard_api
from maskboard.app.organizing.dashboard import audit_api, audit_pages
from maskboard.app.organizing.dashboard import pages as dashboard_pages
from maskboard.app.organizing.dashboard import storage as dashboard_storage
from maskboard.app.organizing.exports import api as exports_api
from maskboard.app.organizing.exports import pages as exports_pages
from maskboard.app.organizing.moderation import api as moderation_api
from maskboard.app.organizing.moderation import approvals
from maskboard.app.organizing.moderation import pages as moderation_pages
from maskboard.app.organizing.rescoring import api as rescoring_api
from maskboard.app.organizing.settings import api as organizing_api
from maskboard.app.organizing.settings import challenge_pages as organizing_challenge_pages
from maskboard.app.organizing.settings import file_pages, phase_pages, question_pages, rescore_pages
from maskboard.app.privacy import api as privacy_api
from maskboard.app.privacy import pages as privacy_pages
from maskboard.app.results.analysis import api as analysis_api
from maskboard.app.results.analysis import pages as analysis_pages
from maskboard.app.results.leaderboards import api as leaderboards_api
from maskboard.app.results.leaderboards import pages as leaderboard_pages
from maskboard.app.site import (
    account_pages,
    challenge_api,
    challenge_pages,
    profile_pages,
    submission_pages,
)
from maskboard.app.site.teams import api as membership_api
from maskboard.app.site.teams import pages as membership_pages
from maskboard.app.submissions import api as submissions_api
from maskboard.app.submissions import tus
from maskboard.app.submissions.baselines import api as baselines_api
from maskboard.app.submissions.baselines import pages as baselines_pages
from maskboard.app.submissions.reports import api as reports_api
from maskboard.app.submissions.reports import pages as reports_pages
from maskboard.app.web.paths import API
from maskboard.app.web.problems import PROBLEM_RESPONSES


def include_routers(app: FastAPI) -> None:
    """Routes are tried in this order. Submissions come first, because most requests poll for a status."""
    api = partial(app.include_router, prefix=API, responses=PROBLEM_RESPONSES)
    api(submissions_api.router)
    app.include_router(submission_pages.router)
    app.include_router(submission_pages.upload_router)
    api(tus.router)
    app.include_router(tus.router, include_in_schema=False)
    api(leaderboards_api.router)
    app.include_router(leaderboard_pages.router)
    api(challenge_api.router)
    app.include_router(challenge_pages.router)
    api(accounts_api.router)
    app.include_router(login_pages.router)
    app.include_router(login_pages.logout_router)
    app.include_router(code_pages.router)
    app.include_router(account_pages.router)
    api(profile_api.router)
    app.include_router(profile_pages.router)
    api(privacy_api.router)
    app.include_router(privacy_pages.router)
    api(second_factors_api.router)
    app.include_router(second_factors_pages.router)
    api(sign_on_api.router)
    app.include_router(sign_on_pages.router)
    api(membership_api.router)
    api(moderation_api.router)
    app.include_router(membership_pages.router)
    app.include_router(moderation_pages.router)
    api(approvals.api_router)
    app.include_router(approvals.pages_router)
    api(analysis_api.router)
    app.include_router(analysis_pages.router)
    api(interactive_api.router)
    app.include_router(interactive_api.pages_router)
    app.include_router(interactive_api.session_router)
    api(organizing_api.router)
    app.include_router(organizing_challenge_pages.router)
    app.include_router(phase_pages.router)
    app.include_router(file_pages.router)
    app.include_router(file_pages.upload_router)
    app.include_router(phase_pages.upload_router)
    api(face_api.router)
    app.include_router(face_pages.router)
    app.include_router(face_pages.upload_router)
    app.include_router(question_pages.router)
    api(reports_api.router)
    app.include_router(reports_pages.router)
    app.include_router(reports_pages.upload_router)
    api(announcements_api.router)
    app.include_router(announcements_pages.router)
    api(converting.api_router)
    app.include_router(converting.pages_router)
    app.include_router(converting.upload_router)
    api(rescoring_api.router)
    app.include_router(rescore_pages.router)
    api(baselines_api.router)
    app.include_router(baselines_pages.router)
    app.include_router(baselines_pages.upload_router)
    api(past_results_api.router)
    app.include_router(past_results_pages.router)
    app.include_router(past_results_pages.upload_router)
    api(audit_api.router)
    api(dashboard_api.router)
    app.include_router(audit_pages.router)
    app.include_router(dashboard_pages.router)
    api(dashboard_storage.api_router)
    app.include_router(dashboard_storage.pages_router)
    api(exports_api.router)
    app.include_router(exports_pages.router)
    app.include_router(operations_api.router)

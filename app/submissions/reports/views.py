"""A team's own report, and what each team has handed in."""

from sqlalchemy import select

from maskboard.app.challenges.models import Challenge, Phase, ReportRule
from maskboard.app.kit.backend import Db
from maskboard.app.kit.database import utcnow
from maskboard.app.kit.errors import AppError
from maskboard.app.submissions import answers
from maskboard.app.submissions.models import Submission
from maskboard.app.submissions.reports import service
from maskboard.app.submissions.reports.models import TeamReport
from maskboard.app.submissions.reports.schemas import OwnReportOut, PaperworkOut, ReportFileOut
from maskboard.app.submissions.schemas import RefusalOut
from maskboard.app.submissions.standings import standings
from maskboard.app.teams.models import Team
from maskboard.app.teams.viewers import Viewer


def own_report(db: Db, phase: Phase, viewer: Viewer, team: Team | None) -> OwnReportOut:
    refusal = None
    try:
        service.require_may_send(db, phase, viewer, team, utcnow())
    except AppError as error:
        refusal = RefusalOut(status=error.status, code=error.code, detail=error.detail)
    return OwnReportOut(
        rule=phase.report,
        due_at=service.due_at(db, phase, team),
        max_bytes=db.settings.max_report_bytes,
        report=_present(service.report_of(db, phase, team)),
        refusal=refusal,
    )


def latest_reports(db: Db, phase: Phase) -> dict[int, TeamReport]:
    """By team."""
    oldest_first = select(TeamReport).filter_by(phase_id=phase.id).order_by(TeamReport.id)
    return {report.team_id: report for report in db.scalars(oldest_first)}


def paperwork(db: Db, phase: Phase) -> list[PaperworkOut]:
    """The ranked teams, best first, then any other that sent a report. The order is for organizers only."""
    ranked = {entry.team_id: entry for entry in standings(db, phase) if entry.rank}
    reports, questions = latest_reports(db, phase), phase.asked
    live = select(Team.id, Team.name).filter_by(challenge_id=phase.challenge.id, is_past_entry=False)
    names = dict(db.execute(live).all())
    ids = [entry.submission_id for entry in ranked.values()]
    about = select(Submission.id, Submission.public_id, Submission.answers).where(Submission.id.in_(ids))
    submissions = {row.id: row for row in db.execute(about)}

    def of_team(team_id: int) -> PaperworkOut:
        entry = ranked.get(team_id)
        submission = submissions[entry.submission_id] if entry else None
        return PaperworkOut(
            phase=phase.reference,
            rank=entry.rank if entry else None,
            team=names[team_id],
            team_id=team_id,
            submission_id=submission.public_id if submission else None,
            report=_present(reports.get(team_id)),
            owes_report=phase.report == ReportRule.REQUIRED and team_id not in reports,
            missing_answers=answers.missing(questions, submission.answers) if submission else [],
        )

    # A past result owes nothing, and a team may have been merged away between these queries.
    return [of_team(team_id) for team_id in {**ranked, **reports} if team_id in names]


def owing(db: Db, challenge: Challenge) -> list[PaperworkOut]:
    phases = [phase for phase in challenge.phases if phase.requires_paperwork]
    return [team for phase in phases for team in paperwork(db, phase) if team.owes]


def _present(report: TeamReport | None) -> ReportFileOut | None:
    if report is None:
        return None
    return ReportFileOut(sent_at=report.created_at, size=report.file.size, sha256=report.file.sha256)

"""What there is to export, and archiving."""

from maskboard.app.accounts.models import User
from maskboard.app.audit.service import audit
from maskboard.app.challenges.models import Challenge, ReportRule
from maskboard.app.kit.backend import Db
from maskboard.app.kit.database import utcnow
from maskboard.app.organizing.disclosure.comparing import comparing
from maskboard.app.organizing.exports.schemas import ExportsOut, PhaseExportsOut
from maskboard.app.submissions.visibility import sight
from maskboard.app.teams.viewers import Viewer
from maskboard.app.web.paths import API


def exports(challenge: Challenge, prefix: str = "") -> ExportsOut:
    """`prefix` turns a page's path into a URL."""
    phases = [
        PhaseExportsOut(
            reference=phase.reference,
            hidden=not sight(phase, Viewer(challenge)).board,
            leaderboard_csv=f"{prefix}{phase.path}/leaderboard.csv",
            leaderboard_json=f"{prefix}{phase.path}/leaderboard.json",
            leaderboard_tex=f"{prefix}{phase.path}/leaderboard.tex",
            embed=f"{prefix.removesuffix(API)}{phase.path}/leaderboard/embed",
            submissions_csv=f"{prefix}{phase.path}/submissions.csv",
            entries_zip=f"{prefix}{phase.path}/entries.zip" if phase.benchmark.takes_uploads else None,
            reports_zip=None if phase.report == ReportRule.NONE else f"{prefix}{phase.path}/reports.zip",
        )
        for phase in challenge.phases
    ]
    return ExportsOut(
        phases=phases,
        challenge_file=f"{prefix}{challenge.path}/file",
        participants_csv=f"{prefix}{challenge.path}/participants.csv",
        site_zip=f"{prefix}{challenge.path}/site.zip" if challenge.published else None,
        archived_at=challenge.archived_at,
    )


def set_archived(db: Db, actor: User, challenge: Challenge, archived: bool) -> None:
    """Every phase of an archived challenge is closed. Nothing is deleted, and nothing is revealed."""
    with comparing(db, challenge):
        if archived != (challenge.archived_at is not None):
            challenge.archived_at = utcnow() if archived else None
            audit(
                db,
                actor,
                challenge,
                "challenge.archived" if archived else "challenge.unarchived",
                challenge.slug,
            )

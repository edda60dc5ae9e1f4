"""What there is to export, a leaderboard as one viewer may take it away, and archiving."""

from collections.abc import Mapping

from maskboard.app.accounts.models import User
from maskboard.app.audit.service import audit
from maskboard.app.challenges.models import Challenge, Phase, ReportRule
from maskboard.app.kit.backend import Db
from maskboard.app.kit.database import utcnow
from maskboard.app.kit.errors import Forbidden
from maskboard.app.organizing.disclosure.comparing import comparing
from maskboard.app.organizing.exports.schemas import BoardExport, ExportsOut, PhaseExportsOut
from maskboard.app.results.leaderboards.service import leaderboard
from maskboard.app.submissions import answers
from maskboard.app.submissions.visibility import open_questions, sight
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


def export_board(
    db: Db,
    phase: Phase,
    viewer: Viewer,
    *,
    rounded: bool = False,
    answered: Mapping[str, str] | None = None,
    imported: bool = True,
) -> BoardExport:
    """`rounded` gives an organizer the table that the public has, or will have after the reveal."""
    public = Viewer(phase.challenge)
    seen = sight(phase, public if rounded else viewer)
    board = leaderboard(
        db, phase, public if rounded and seen.board else viewer, answered=answered, imported=imported
    )
    questions = open_questions(phase, public if rounded else viewer)
    if board.hidden:
        until = f" until {board.reveal_at:%Y-%m-%d %H:%M} UTC" if board.reveal_at else ""
        raise Forbidden(f"This leaderboard is hidden{until}.", code="leaderboard_hidden")
    if not seen.board:  # an organizer's preview; the public's intervals are not the exact ones rounded
        for entry in board.entries:
            entry.scores, entry.interval, entry.tied_with_leader = seen.round_all(entry.scores), None, None
            entry.answers = answers.shown(questions, entry.answers)
    return BoardExport(
        reference=phase.reference,
        title=f"{phase.challenge.title}: {phase.track.title}, {phase.title}",
        exported_at=utcnow(),
        decimals=seen.decimals,
        columns=board.columns,
        ranked_by=board.ranked_by,
        scale=board.scale,
        unofficial_because=board.unofficial_because,
        questions=questions,
        filter=board.filter,
        entries=board.entries,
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

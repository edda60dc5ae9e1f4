"""The teams' PDF reports, streamed as one zip with an index."""

from collections.abc import Iterator

from maskboard.app.challenges.models import Phase
from maskboard.app.kit.backend import Db
from maskboard.app.organizing.exports.packing import Packed, stream_zip
from maskboard.app.submissions.reports.service import latest_reports, paperwork
from maskboard.app.teams.viewers import Viewer
from maskboard.scoring.tables.spreadsheets import Cell


def reports_zip(db: Db, phase: Phase, viewer: Viewer) -> Iterator[bytes]:
    """Query the database now, so that producing the chunks later needs only the file store."""
    viewer.require_organizer()
    reports, packed = latest_reports(db, phase), []
    for one in paperwork(db, phase):
        if report := reports.get(one.team_id):
            about: list[Cell] = [one.rank, one.team, one.submission_id, report.created_at]
            packed.append(Packed.of_team(report.file, one.rank, one.team, f"{one.team_id}.pdf", about))
    return stream_zip(db.backend.store, packed, ["rank", "team", "submission_id", "sent_at"])

"""The ranked teams' own zips, streamed as one zip with an index."""

from collections.abc import Iterator

from sqlalchemy import select

from maskboard.app.challenges.models import Phase
from maskboard.app.kit.backend import Db
from maskboard.app.kit.files import StoredFile
from maskboard.app.organizing.exports.packing import Packed, stream_zip
from maskboard.app.results.leaderboards.exports import export_board
from maskboard.app.submissions.models import Submission
from maskboard.app.submissions.service import require_zip_phase
from maskboard.app.teams.viewers import Viewer
from maskboard.scoring.tables.spreadsheets import Cell


def entries_zip(db: Db, phase: Phase, viewer: Viewer) -> Iterator[bytes]:
    """Query the database now, so that producing the chunks later needs only the file store."""
    viewer.require_organizer()
    require_zip_phase(phase)
    board = export_board(db, phase, viewer)
    ranked = {entry.submission_id: entry for entry in board.entries if entry.rank and not entry.imported}
    stored = select(Submission.public_id, StoredFile).join(Submission.file)
    files = dict(db.execute(stored.where(Submission.public_id.in_(ranked))).all())
    packed = []
    for id_, entry in ranked.items():
        about: list[Cell] = [entry.rank, entry.team, entry.method, *map(entry.scores.get, board.columns), id_]
        packed.append(Packed.of_team(files[id_], entry.rank, entry.team, f"{id_}.zip", about))
    return stream_zip(db.backend.store, packed, ["rank", "team", "method", *board.columns, "submission_id"])

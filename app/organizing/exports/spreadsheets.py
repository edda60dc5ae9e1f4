"""A leaderboard as CSV."""

from maskboard.app.organizing.exports.schemas import BoardExport
from maskboard.app.submissions.answers import FIELD
from maskboard.scoring.tables.spreadsheets import csv_rows


def board_csv(board: BoardExport) -> bytes:
    about = ("baseline", "submitted_at", "submission_id", "paper_url", "code_url", "description", "imported")
    people = (
        ("members", "affiliations") if any(one.members or one.affiliations for one in board.entries) else ()
    )
    rows = (
        [
            *(entry.rank, entry.team, entry.method),
            *(entry.scores.get(column) for column in board.columns),
            *(None if name == "submitted_at" and not entry.dated else getattr(entry, name) for name in about),
            *("; ".join(getattr(entry, name)) for name in people),
            *(entry.answers.get(question.key) for question in board.questions),
        ]
        for entry in board.entries
    )
    asked = (FIELD + question.key for question in board.questions)
    return csv_rows([["rank", "team", "method", *board.columns, *about, *people, *asked], *rows])

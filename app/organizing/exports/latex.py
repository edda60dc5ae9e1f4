"""A leaderboard as a booktabs table."""

from maskboard.app.organizing.exports.schemas import BoardExport
from maskboard.app.results.leaderboards.schemas import EntryOut
from maskboard.scoring.tables.latex import escape, number, row, table_float


def board_tex(board: BoardExport) -> str:
    caption = f"{escape(board.title)}. Ranked by {escape(board.ranked_by)}."
    if board.scale.unit:
        caption += " Scores are in percent."
    if board.unofficial_because:
        caption += f" These figures are not official. {escape(board.unofficial_because)}"
    if any(entry.baseline for entry in board.entries):
        caption += r" $^\dagger$\,A baseline, which takes no rank."
    if any(entry.imported for entry in board.entries):
        caption += r" $^\ast$\,Imported from another leaderboard, and not scored here."
    labels = {question.key: question.label for question in board.questions}
    for key, answer in board.filter.items():
        caption += f" Only entries with {escape(labels.get(key, key))}: {escape(answer)}."
    asked = [escape(question.label) for question in board.questions if question.on_board]
    lines = [
        r"  \centering\small\setlength{\tabcolsep}{4pt}",
        rf"  \caption{{{caption}}}",
        rf"  \begin{{tabular}}{{rll{'r' * len(board.columns)}{'l' * len(asked)}}}",
        r"    \toprule",
        row(["Rank", "Team", "Method", *map(escape, board.columns), *asked]),
        r"    \midrule",
        *(_entry(entry, board) for entry in board.entries),
        r"    \bottomrule",
        r"  \end{tabular}",
    ]
    return table_float(lines)


def _entry(entry: EntryOut, board: BoardExport) -> str:
    team = escape(entry.team) + (r"$^\dagger$" if entry.baseline else r"$^\ast$" if entry.imported else "")
    scores = [number(entry.scores.get(column), board.scale, board.decimals) for column in board.columns]
    keys = [question.key for question in board.questions if question.on_board]
    answers = [escape(entry.answers.get(key, "")) or "--" for key in keys]
    return row([str(entry.rank or "--"), team, escape(entry.method), *scores, *answers])

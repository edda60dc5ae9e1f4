"""The files that the official DAVIS scripts write, and that CodaLab and Codabench read.

A protocol with other columns gets the same files, with its own columns under their own names.
"""

import csv
import io
import json
from collections.abc import Iterable, Mapping, Sequence
from html import escape

from maskboard.scoring.evaluation.results import Result
from maskboard.scoring.problems.findings import Finding
from maskboard.scoring.tables.spreadsheets import inert

Table = Sequence[Sequence[str]]  # the first row is the header

COLUMNS = ("J&F-Mean", "J-Mean", "J-Recall", "J-Decay", "F-Mean", "F-Recall", "F-Decay")
SCORE_KEYS = ("GlobalMean", "JMean", "JRecall", "JDecay", "FMean", "FRecall", "FDecay")  # as COLUMNS

_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>Detailed results</title>
<style>
body {{ margin: 1rem; font: 1rem/1.5 system-ui, sans-serif; background: Canvas; color: CanvasText; }}
div {{ overflow-x: auto; }}
table {{ margin-bottom: 1.5rem; border-collapse: collapse; font-variant-numeric: tabular-nums; }}
th, td {{ padding: .25rem .75rem; border-bottom: 1px solid #8886; text-align: right; white-space: nowrap; }}
tr > :first-child {{ text-align: left; }}
</style>
<h1>Detailed results</h1>
{body}
</html>
"""


def global_table(result: Result) -> Table:
    columns = COLUMNS if _has_davis_columns(result) else list(result.global_scores)
    return [columns, [_cell(result.global_scores[column]) for column in columns]]


def object_table(result: Result) -> Table:
    own = [column.name for column in result.protocol.row_columns]
    columns = ["J-Mean", "F-Mean"] if _has_davis_columns(result) else own
    rows = ([o.name, *(_cell(o.scores[column]) for column in columns)] for o in result.objects)
    return [["Sequence", *columns], *rows]


def global_csv(result: Result) -> str:
    return _csv(global_table(result))


def object_csv(result: Result) -> str:
    return _csv([inert(name), *scores] for name, *scores in object_table(result))


def scores_txt(result: Result) -> str:
    return "".join(f"{key}: {value:.6f}\n" for key, value in _platform_scores(result).items())


def scores_json(result: Result) -> str:
    """The text of scores.json. It is rounded like scores.txt, since more digits give a truth away."""
    return json.dumps({key: round(value, 6) for key, value in _platform_scores(result).items()}) + "\n"


def detailed_html(result: Result, *, with_scores: bool) -> str:
    if with_scores:
        parts = [_html_table(global_table(result)), _html_table(object_table(result))]
    else:
        parts = ["<p>The submission was scored. This set shows no detailed scores.</p>"]
    if reason := result.protocol.unofficial_because:
        parts.append(f"<p>These figures are not official. {escape(reason)}</p>")
    if result.notes:
        parts += ["<h2>Notes</h2>", *(f"<p>{escape(note.message)}</p>" for note in result.notes)]
    return _PAGE.format(body="\n".join(parts))


def problems_html(problems: Iterable[Finding]) -> str:
    parts = ["<h2>The submission is invalid</h2>"]
    for problem in problems:
        places = "".join(f"<li>{escape(place)}</li>" for place in problem.places or [problem.message])
        parts += [f"<h3><code>{escape(problem.code)}</code></h3>", f"<ul>{places}</ul>"]
        parts += [f"<p>{escape(text)}</p>" for text in (problem.fix, problem.unchecked) if text]
    return _PAGE.format(body="\n".join(parts))


def _platform_scores(result: Result) -> Mapping[str, float]:
    """The scores by the platforms' keys. They take only numbers, so a mean over nothing is left out."""
    scores = result.global_scores
    if _has_davis_columns(result):
        return {key: scores[column] for key, column in zip(SCORE_KEYS, COLUMNS, strict=True)}
    return {column: value for column, value in scores.items() if value is not None}


def _has_davis_columns(result: Result) -> bool:
    return result.global_scores.keys() >= set(COLUMNS)


def _cell(value: float | None) -> str:
    return "" if value is None else f"{value:.3f}"


def _csv(rows: Iterable[Sequence[str]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def _html_table(table: Table) -> str:
    header, *rows = table
    lines = ["".join(f'<th scope="col">{escape(cell)}</th>' for cell in header)]
    lines += ["".join(f"<td>{escape(cell)}</td>" for cell in row) for row in rows]
    return "<div><table>\n" + "".join(f"<tr>{line}</tr>\n" for line in lines) + "</table></div>"

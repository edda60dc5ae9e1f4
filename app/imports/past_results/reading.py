"""Turn the table's rows into entries. A fault names its row."""

import ast
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from pydantic import ValidationError

from maskboard.app.challenges.models import Phase
from maskboard.app.imports.past_results import cells
from maskboard.app.imports.past_results.headings import (
    FACT_SHEET,
    OLD_ID,
    is_from_codabench,
    match_headings,
    names_the_team,
    require_one_each,
)
from maskboard.app.imports.past_results.schemas import (
    DateOrder,
    PastEntry,
    PastResultsOut,
    ReadingChoices,
)
from maskboard.app.imports.past_results.sheets import BadPastResults
from maskboard.app.kit.backend import Db
from maskboard.app.kit.errors import InvalidInput
from maskboard.app.kit.text import letters
from maskboard.app.submissions.service import check_lengths
from maskboard.scoring.problems.messages import plural
from maskboard.scoring.tables.numbers import WrittenNumber, evident_values, read_number, read_score
from maskboard.scoring.tables.sheets import BadSheet, Sheet, read_sheet

Row = Mapping[str, str]  # by field, or by a column's name

_FAULTS_LISTED = 20
_LONGEST_FACT_SHEET = 10_000
_SUMMARY_ROWS = ("total", "sum", "average", "mean")
_KEPT_FROM_RUNNING = re.compile(r"^'(?=[=+@-])")  # as our own exports guard a cell


def find_columns(phase: Phase, content: bytes, choices: ReadingChoices) -> tuple[Sheet, dict[str, str]]:
    try:
        sheet = read_sheet(content, lambda h: names_the_team(h, choices.columns), "team, User or Username")
    except BadSheet as fault:
        raise BadPastResults(str(fault)) from None
    return sheet, match_headings(sheet.headings, phase.protocol.columns, choices.columns)


def read_entries(db: Db, phase: Phase, content: bytes, choices: ReadingChoices) -> PastResultsOut:
    sheet, matched = find_columns(phase, content, choices)
    require_one_each(matched, phase.ranking_column)
    columns = [column for column in phase.protocol.columns if column.name in matched.values()]
    rows = {number: dict(zip(matched.values(), row, strict=True)) for number, row in sheet.rows.items()}
    in_percent = {target for heading, target in matched.items() if "%" in heading}
    faults: dict[int, str] = {}

    numbers = {}
    for number, row in rows.items():
        try:
            _refuse_summary(row)
            numbers[number] = {c.name: _number(row, c.name, c.name in in_percent) for c in columns}
        except ValueError as fault:
            faults[number] = str(fault)
    _refuse(faults)
    try:
        values = choices.values or evident_values(numbers, columns)
    except BadSheet as fault:
        raise BadPastResults(str(fault)) from None
    order = choices.dates or cells.evident_order([row.get("date", "") for row in rows.values()])

    entries, notes, from_codabench = [], [], is_from_codabench(sheet.headings)
    for number, row in rows.items():
        if not any(numbers[number].values()):
            notes.append(f"Row {number} has no score, and is left out.")
            continue
        try:
            scores = {c.name: read_score(row, c, numbers[number][c.name], values) for c in columns}
            entries.append(_entry(db, _from_codabench(row) if from_codabench else row, scores, order))
        except (ValueError, InvalidInput) as fault:
            faults[number] = str(fault)
            continue
        if scores[phase.ranking_column.name] is None:
            notes.append(f"Row {number} has no {phase.ranking_column.name}, so the board does not show it.")
    _refuse(faults)
    if not entries:
        raise BadPastResults("No row has a score.")
    if OLD_ID in matched.values() and {entry.team for entry in entries} == {"Anonymous"}:
        raise BadPastResults("Every name is Anonymous. Export the board while logged in as its organizer.")
    if FACT_SHEET in matched.values():
        notes.append("Of the fact sheet, only a method's name is taken: other answers may be private.")
    return PastResultsOut(columns=matched, values=values, entries=entries, notes=notes)


def _refuse(faults: Mapping[int, str]) -> None:
    if lines := [f"Row {number}: {fault}" for number, fault in faults.items()]:
        more = [f"And {plural(len(lines) - _FAULTS_LISTED, 'more row')}."] if lines[_FAULTS_LISTED:] else []
        raise BadPastResults("\n".join([*lines[:_FAULTS_LISTED], *more]))


def _refuse_summary(row: Row) -> None:
    if letters(row["team"]) in _SUMMARY_ROWS and not (row.get("method") or row.get(OLD_ID)):
        raise ValueError(
            f"{row['team']!r} looks like a summary of the others. Remove it, or give it a method."
        )


def _number(row: Row, name: str, headed_percent: bool) -> WrittenNumber | None:
    try:
        number = read_number(row[name])
    except ValueError as fault:
        hint = "" if row["team"] else " A CodaLab board with column groups cannot be imported."
        raise ValueError(f"{name} {row[name][:40]!r} {fault}.{hint}") from None
    return number and number._replace(has_percent_sign=number.has_percent_sign or headed_percent)


def _from_codabench(row: Row) -> Row:
    """Split Codabench's team cell, which joins a user's name and a submission's id."""
    name, _, id_ = row["team"].rpartition("-")
    own = {"team": name, OLD_ID: id_} if name and id_.isdigit() else {}
    return {**row, **own, "method": row.get("method") or _method_in(row.get(FACT_SHEET, ""))}


def _method_in(fact_sheet: str) -> str:
    """Find a method's name in a fact sheet, whose answers are written as a Python dict."""
    with suppress(ValueError, SyntaxError, TypeError, AttributeError, MemoryError, RecursionError):
        answers = {
            letters(str(key)): text
            for key, text in ast.literal_eval(fact_sheet[:_LONGEST_FACT_SHEET]).items()
        }
        return " ".join(str(answers.get("method") or answers.get("methodname") or "").split())
    return ""


def _entry(db: Db, row: Row, scores: dict[str, float | None], order: DateOrder | None) -> PastEntry:
    if not row["team"]:
        raise ValueError("It names no team.")
    try:
        date = cells.read_date(row.get("date", ""), order)
    except ValueError as fault:
        raise ValueError(f"{row['date'][:40]!r} {fault}.") from None
    texts: dict[str, Any] = {
        name: _KEPT_FROM_RUNNING.sub("", row.get(name, ""))
        for name in ("team", "method", "description", "paper_url", "code_url")
    }
    texts |= {name: " ".join(texts[name].split()) for name in ("team", "method")}  # A cell may be wrapped.
    try:
        entry = PastEntry(**texts, date=date, old_id=cells.read_id(row.get(OLD_ID, "")), scores=scores)
    except ValidationError as error:
        raise InvalidInput.from_validation(error.errors()) from None
    check_lengths(db, entry)
    return entry

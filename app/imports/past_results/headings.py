"""Work out what each column of the file holds."""

import re
from collections.abc import Mapping, Sequence

from maskboard.app.imports.past_results.sheets import BadPastResults
from maskboard.app.kit.text import letters
from maskboard.scoring.contract.columns import Column

FACT_SHEET, OLD_ID = "fact sheet", "old id"
_SPELLINGS = {
    "team": "team teamname user username participant",
    "method": "method methodname model",
    "date": "date submittedat submissiondate dateoflastentry",
    "paper_url": "paper paperurl paperlink",
    "code_url": "code codeurl codelink",
    "description": "description",
    FACT_SHEET: "factsheetanswers",
    OLD_ID: "submissionpk",
}
_FIELD_OF = {spelling: field for field, spellings in _SPELLINGS.items() for spelling in spellings.split()}
_REPEAT = re.compile(r" \(column \d+\)$")  # as `read_sheet` marks a heading that it has met before
_CODABENCH_TASK = re.compile(r".*[(（]\d+[)）][- ](?=.)")

FIELDS = tuple(_SPELLINGS)


def names_the_team(heading: str, chosen: Mapping[str, str]) -> bool:
    return chosen.get(heading) == "team" or _FIELD_OF.get(letters(heading)) == "team"


def is_from_codabench(headings: Sequence[str]) -> bool:
    return "username" in map(letters, headings) and any(map(_CODABENCH_TASK.match, headings))


def match_headings(
    headings: Sequence[str], columns: Sequence[Column], chosen: Mapping[str, str]
) -> dict[str, str]:
    """Map each heading to a field, a column or nothing. Guesses may give several the same."""
    targets = {*FIELDS, *(column.name for column in columns), ""}
    own = {}
    for heading, target in chosen.items():
        # The task's name may be left out where there is only one.
        found = [heading] if heading in headings else [h for h in headings if _without_task(h) == heading]
        if len(found) != 1:
            raise BadPastResults(
                f"No single column is headed {heading[:80]!r}. The file has: {', '.join(headings)}."
            )
        if target not in targets:
            known = ", ".join(column.name for column in columns)
            raise BadPastResults(f"{target[:80]!r} is none of this phase's columns, which are {known}.")
        own[found[0]] = target
    guessed = {heading: _guess(heading, columns) for heading in headings}
    if "team" in map(letters, headings):  # Beside it, a user's name is not the team's.
        guessed |= {h: "" for h in headings if guessed[h] == "team" and letters(h) != "team"}
    return {h: own.get(h, "" if guessed[h] in own.values() else guessed[h]) for h in headings}


def require_one_each(matched: Mapping[str, str], ranking: Column) -> None:
    for target in dict.fromkeys(filter(None, matched.values())):
        if len(alike := [repr(heading) for heading in matched if matched[heading] == target]) > 1:
            raise BadPastResults(f"{' and '.join(alike)} could each be {target}. Say which one is.")
    for needed, role in (("team", "names the team"), (ranking.name, f"is {ranking.name}, which ranks")):
        if needed not in matched.values():
            rest = ", ".join(repr(heading) for heading in matched if not matched[heading]) or "none"
            raise BadPastResults(f"Say which column {role}. The columns without a match are: {rest}.")


def _guess(heading: str, columns: Sequence[Column]) -> str:
    repeat, heading = _REPEAT.search(heading), _REPEAT.sub("", heading)
    if field := _FIELD_OF.get(letters(heading)):
        return "" if repeat and field == FACT_SHEET else field  # Codabench writes the fact sheet twice.
    name = letters(_without_task(heading))
    for spelling in (name, f"{name}mean", f"{name.removeprefix('mean')}mean"):
        alike = [
            column.name for column in columns if spelling in (letters(column.name), letters(column.heading))
        ]
        if alike:
            return alike[0] if len(alike) == 1 else ""
    return ""


def _without_task(heading: str) -> str:
    return _CODABENCH_TASK.sub("", heading)

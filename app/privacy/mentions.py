"""An admin's search for a person in what others wrote. A user's own deletion never uses it."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from sqlalchemy import select

from maskboard.app.accounts.models import User
from maskboard.app.kit.backend import Db
from maskboard.app.kit.database import Base
from maskboard.app.privacy.belongings import REMOVED, Edit
from maskboard.app.privacy.inventory import FREE_TEXTS

# Chinese, Japanese and Korean letters are left out, because no space marks where a word of them ends.
_PART_OF_A_WORD = r"[^\W_\u2e80-\ud7ff]|[\u0300-\u036f]"
_ROWS_AT_ONCE = 500
_CONTEXT = 40


class Words:
    """A person's user name, full name and address, as whole words in any letter case."""

    def __init__(self, user: User) -> None:
        words = [
            word for word in (user.name, user.full_name, user.email) if word and re.search(r"[^\W_]", word)
        ]
        # A Mac spells an accented letter in a file's name as two characters.
        spellings = {unicodedata.normalize(form, word) for word in words for form in ("NFC", "NFD")}
        any_word = "|".join(
            r"[\s_.-]+".join(map(re.escape, word.split()))
            for word in sorted(spellings, key=len, reverse=True)
        )
        whole = f"(?<!{_PART_OF_A_WORD})(?:{any_word or '(?!)'})(?!{_PART_OF_A_WORD})"
        self._pattern = re.compile(whole, re.IGNORECASE)

    def struck_from(self, value: Any, name: str, spared: Collection[str], excerpts: list[str]) -> Any:
        """Return the text or JSON called `name` without these words, and add each match to `excerpts`."""
        if isinstance(value, list):
            return [self.struck_from(part, name, spared, excerpts) for part in value]
        if isinstance(value, dict):
            return {
                key: part if key in spared else self.struck_from(part, key, spared, excerpts)
                for key, part in value.items()
            }
        if not (isinstance(value, str) and (found := list(self._pattern.finditer(value)))):
            return value
        excerpts.extend(value[max(one.start() - _CONTEXT, 0) : one.end() + _CONTEXT] for one in found)
        # What is left of a link would not be a valid one.
        return "" if name.endswith("_url") else self._pattern.sub(REMOVED, value)


@dataclass(frozen=True)
class Mention:
    """One column of one row that names the person."""

    model: type[Base]
    row_id: int
    column: str
    spared: Collection[str]

    def edit(self, row: Base, words: Words) -> Edit:
        without_them = words.struck_from(getattr(row, self.column), self.column, self.spared, [])
        return Edit(row, {self.column: without_them})


def search(db: Db, words: Words) -> Iterator[Mention]:
    """Read every free text on the server. This is slow, so hold no lock meanwhile."""
    for texts in FREE_TEXTS:
        model, names, spared = texts.model, texts.columns.split(), texts.spared.split()
        rows = (
            select(model.id, *(model.__table__.c[name] for name in names))
            .where(texts.only)
            .order_by(model.id)
        )
        for row_id, *values in db.execute(rows.execution_options(yield_per=_ROWS_AT_ONCE)):
            for name, value in zip(names, values, strict=True):
                if words.struck_from(value, name, spared, []) != value:
                    yield Mention(model, row_id, name, spared)

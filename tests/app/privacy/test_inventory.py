"""A feature that stores something about a person has to say what erasure and the export do with it."""

import ast
import re

import maskboard.app.operations.models  # noqa: F401
from maskboard.app.accounts.models import User
from maskboard.app.kit.database import Base
from maskboard.app.privacy import inventory
from maskboard.app.privacy.inventory import FREE_TEXTS, IMPERSONAL, USER_LINKS, Fate
from tests.support.needs import PROJECT

HINT = "List it in app/privacy/inventory.py."


def test_every_column_that_refers_to_a_user_has_a_fate():
    referring = {
        f"{table.name}.{key.parent.name}"
        for table in Base.metadata.tables.values()
        for key in table.foreign_keys
        if key.references(User.__table__)
    }
    assert {f"{link.column.table.name}.{link.column.name}" for link in USER_LINKS} == referring, HINT


def test_every_table_is_either_searched_or_said_to_be_impersonal():
    personal = {"users", *(link.column.table.name for link in USER_LINKS)}
    personal |= {texts.model.__tablename__ for texts in FREE_TEXTS}
    impersonal = set(" ".join(IMPERSONAL.values()).split())
    assert personal | impersonal == Base.metadata.tables.keys(), HINT
    assert not personal & impersonal


def test_every_column_of_an_account_is_exported_or_withheld():
    listed = f"{inventory.ACCOUNT_EXPORTED} {inventory.ACCOUNT_WITHHELD}".split()
    assert sorted(listed) == sorted(User.__table__.c.keys()), HINT


def test_what_is_listed_can_be_done():
    for link in USER_LINKS:
        assert set(link.exported.split()) <= set(link.column.table.c.keys())
        assert link.fate is Fate.DELETED or link.column.nullable
    for texts in FREE_TEXTS:
        assert set(texts.columns.split()) <= set(texts.model.__table__.c.keys())


def test_no_audit_event_is_given_a_user_or_a_team_as_text():
    calls = [
        ast.unparse(node)
        for path in (PROJECT / "app").rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Call) and ast.unparse(node.func) == "audit"
    ]
    assert calls
    assert [call for call in calls if re.search(r"(user|actor|team|kept|absorbed)\.name\b", call)] == []

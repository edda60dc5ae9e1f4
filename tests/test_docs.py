import json
import re

import pytest
from click.testing import CliRunner

from maskboard.app.kit.settings import Settings
from maskboard.cli import main
from scripts import write_reference
from tests.support.needs import PROJECT

DOCS = PROJECT / "docs"
MANUAL = sorted(DOCS.rglob("*.md"))
PAGES = [PROJECT / "README.md", PROJECT / "CHANGELOG.md", *MANUAL]


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), flags=re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
        path, _, anchor = target.partition("#")
        linked = page.parent / path if path else page
        assert linked.exists(), target
        assert not anchor or anchor in anchors(linked), target


def test_the_index_leads_to_every_page():
    index = DOCS / "index.md"
    linked = {DOCS / path for path in re.findall(r"\]\(([^)#]+)", prose(index))}
    assert linked == set(MANUAL) - {index}


def test_the_manual_is_short_enough_to_be_read():
    assert sum(len(page.read_text(encoding="utf-8").split()) for page in MANUAL) <= 26_000


def test_the_generated_pages_are_current():
    for page, text in write_reference.pages().items():
        assert page.read_text(encoding="utf-8") == text, "Run `make docs`."


def test_every_setting_is_described():
    assert [name for name, field in Settings.model_fields.items() if not field.description] == []


def test_the_table_of_protocols_is_true():
    page = (DOCS / "reference/protocols.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| *\[?`([\w-]+)`.*\| *`(.+)` *\| *(yes|no) *\|$", page, re.MULTILINE)
    listed = json.loads(CliRunner().invoke(main, ["protocols", "--json"]).stdout)["items"]

    assert sorted(rows) == sorted(
        (each["name"], each["ranked_by"], "yes" if each["official"] else "no") for each in listed
    )


def test_every_page_that_the_source_names_exists():
    folders = ("app", "maskboard", "scoring", "worker", "templates")
    files = [
        path
        for folder in folders
        for path in (PROJECT / folder).rglob("*")
        if path.suffix in (".py", ".html")
    ]
    named = {
        page for path in files for page in re.findall(r"\bdocs/[\w/-]+\.md", path.read_text(encoding="utf-8"))
    }

    assert named
    assert [page for page in named if not (PROJECT / page).exists()] == []

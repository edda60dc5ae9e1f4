"""Pages speak to people: no library's message, no HTTP phrase, and no "1 attempts"."""

import csv
import io
import re
from http import HTTPStatus

import pytest
from pydantic_core._pydantic_core import list_all_errors

from maskboard.app.kit.validation import plain_message
from tests.support.bundles import CODABENCH, bundle_files
from tests.support.clips import write_zip
from tests.support.forms import send
from tests.support.pages import words
from tests.support.samples import PHASE

CHALLENGE = "/challenges/davis"


def test_every_kind_of_validation_error_has_a_plain_sentence():
    for known in list_all_errors():
        theirs = known["example_message_python"]
        ours = plain_message({"type": known["type"], "msg": theirs, "ctx": known["example_context"] or {}})
        if known["type"] != "value_error":
            assert ours != theirs and re.fullmatch(r"[A-Z][^{]*\.", ours) and "should" not in ours


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ({"title": "  "}, "Fill this in."),
        ({"title": "x" * 201}, "Use at most 200 characters."),
        ({"max_team_size": "two"}, "Give a whole number."),
        ({"max_team_size": "0"}, "Give 1 or more."),
    ],
)
def test_a_field_says_what_to_do(site, typed, expected):
    site.apply()
    organizer = site.organizer()
    assert expected in words(send(organizer, organizer.browser.get(f"{CHALLENGE}/settings"), "Save", **typed))


def test_an_error_page_has_a_plain_heading_and_the_api_keeps_the_phrase(site):
    site.apply()
    team = site.user("team-a")
    pages = [team.browser.get(path) for path in ("/?limit=x", "/none", "/logout", f"{CHALLENGE}/settings")]
    assert [page.status_code for page in pages] == [422, 404, 405, 403]
    assert [page.url.path for page in pages if HTTPStatus(page.status_code).phrase in page.text] == []
    assert team.api.get("/none").json()["title"] == "Not Found"


@pytest.mark.parametrize(
    ("limit", "expected"), [("max_submissions", "of its 1 attempt in"), ("max_per_day", "1 attempt a day")]
)
def test_one_attempt_is_singular(site, limit, expected):
    site.apply(**{limit: 1})
    team = site.user("team-a")
    team.upload()
    assert expected in words(team.browser.get(PHASE))


def test_settings_links_to_a_conversion_report_that_reads_well(site, tmp_path):
    site.apply()
    admin = site.user("root", is_admin=True)
    files = bundle_files(CODABENCH.replace("Dev,", "Dev, max_submissions: 1, max_submissions_per_day: 0,"))
    bundle = {"file": write_zip(tmp_path / "bundle.zip", files).read_bytes()}
    report = admin.post_form("/challenge-bundles", files=bundle, protocol="mose", slug="old")
    assert "1 submission in all and no daily limit" in words(report)
    assert 'href="/challenges/old/conversion"' in admin.browser.get("/challenges/old/settings").text
    assert "/conversion" not in admin.browser.get(f"{CHALLENGE}/settings").text


def test_a_further_page_cannot_duplicate_a_tab(site):
    pages = [{"title": title, "text": "Soon."} for title in ("Prizes", "Rules")]
    site.apply(challenge={"rules": "Be fair.", "pages": pages})
    organizer = site.organizer()
    assert "Rules Prizes Rules (page 2)" in words(organizer.browser.get(CHALLENGE))
    for title in ("rules", "Prizes", "Your team"):
        refused = organizer.post_form(f"{CHALLENGE}/pages", title=title, text="More.")
        assert f"There is a tab named {title} already" in refused.text
    edit = f"{CHALLENGE}/pages/prizes/edit"
    assert organizer.post_form(edit, title="Manage", text="Fame.").status_code == 422
    assert "Saved." in organizer.post_form(edit, title="Prizes", text="Fame.").text


def test_the_sheet_of_submissions_invents_no_date(site):
    site.apply()
    organizer = site.organizer()
    old = b"team,date,J&F-Mean\nDated,2019-03-25,0.9\nUndated,,0.1\n"
    organizer.api.post(f"{PHASE}/past-results", files={"file": old}).raise_for_status()
    sheet = organizer.api.get(f"{PHASE}/submissions.csv").content.decode("utf-8-sig")
    rows = csv.DictReader(io.StringIO(sheet))
    dates = {row["team"]: (row["submitted_at"][:10], row["finished_at"]) for row in rows}
    assert dates == {"Dated": ("2019-03-25", ""), "Undated": ("", "")}

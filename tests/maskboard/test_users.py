"""`maskboard user`, beside a running site."""

import json

import pytest
from click.testing import CliRunner

from maskboard.cli import main
from tests.app.privacy.searching import in_database
from tests.support.site import Person


@pytest.fixture
def user(site):
    def run(*args, status=0, stdin=None):
        env = {
            "MASKBOARD_DATA_DIR": str(site.settings.data_dir),
            "MASKBOARD_DATABASE_URL": site.settings.database_url,
        }
        result = CliRunner().invoke(main, ["user", *args], input=stdin, env=env, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.stdout if status == 0 else result.stderr

    return run


def test_details_and_rights_are_set_and_listed(site, user):
    person = site.user("zq")
    site.user("other")
    user(
        "set",
        "ZQ",
        "--full-name",
        "Zoë Quill",
        "--email",
        "z@example.org",
        "--verified",
        "--may-create-challenges",
    )
    assert "email" in user("set", "zq", "--full-name", "Nobody", "--email", "no address", status=2)
    assert "no email address" in user("set", "other", "--verified", status=2)
    user("admin", "zq")
    assert "last admin" in user("admin", "zq", "--revoke", status=2)
    [listed] = json.loads(user("list", "quill", "--json"))
    assert listed == person.get("/account")
    assert (
        user("list")
        .splitlines()[2]
        .startswith("zq     Zoë Quill               z@example.org  admin, creates challenges, verified")
    )
    user("admin", "other")
    assert user("admin", "zq", "--revoke") == "zq is not an admin\n"
    assert json.loads(user("export", "zq"))["account"]["full_name"] == "Zoë Quill"


def test_an_account_is_disabled_enabled_reset_and_logged_out(site, user):
    person = site.user("zq")
    user("disable", "zq")
    assert "Enable it first" in user("reset-link", "zq", status=2)
    user("enable", "zq")
    assert person.api.get("/account").status_code == 401
    returning = Person(site)
    assert (
        "logged in"
        in returning.post_form(user("reset-link", "zq").strip(), new_password="quite another phrase").text
    )
    user("log-out", "zq")
    assert returning.browser.get("/api/v1/account").status_code == 401


def test_deleting_asks_first_and_says_what_it_leaves(site, user):
    site.apply(challenge={"description": "Thanks, zquill."})
    site.organizer()
    site.team("zquill", site.user("zquill"), site.user("mate"))
    assert "last organizer" in user("delete", "organizer", "--yes", status=2)
    for no in ("n\n", ""):
        assert "Nothing was deleted" in user("delete", "zquill", stdin=no, status=2)
    assert "Challenge /challenges/davis, description: “Thanks, zquill.”" in user(
        "delete", "zquill", "--everywhere", stdin="y\n"
    )
    assert in_database(site, "zquill") == set()
    assert user("delete", "mate", "--yes").endswith("Deleted mate\n")
    assert "no user named" in user("delete", "mate", "--yes", status=2)

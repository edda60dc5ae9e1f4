import pytest
from click.testing import CliRunner

from maskboard.app.accounts.service import get_user
from maskboard.app.accounts.sign_on.models import Identity
from maskboard.app.kit.database import utcnow
from maskboard.cli import main
from tests.support.logins import add_second_factor, logged_in_as
from tests.support.site import Person


@pytest.fixture
def run(site):
    def invoke(command, status=0):
        env = {
            "MASKBOARD_DATA_DIR": str(site.settings.data_dir),
            "MASKBOARD_DATABASE_URL": site.settings.database_url,
        }
        result = CliRunner().invoke(main, command.split(), env=env, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.stdout if status == 0 else result.stderr

    return invoke


def test_the_operator_removes_a_lost_second_factor(site, run):
    admin = site.user("admin", is_admin=True)
    assert "has no second factor" in run("user remove-second-factor admin", status=2)
    add_second_factor(admin)
    run("user remove-second-factor admin")
    assert admin.get("/account/second-factor") == {
        "enabled": False,
        "required": False,
        "recovery_codes_left": 0,
    }


def test_the_operator_unlinks_an_account(site, run):
    owner = site.user("owner")
    assert "is not linked" in run("user unlink owner", status=2)
    with site.db() as db:
        db.add(Identity(user=get_user(db, "owner"), issuer="https://id.example", subject="s-1"))
        db.commit()
    run("user unlink owner")
    assert (owner.get("/account/identities")["items"], logged_in_as(owner)) == ([], None)


def test_the_operator_gives_a_token_an_end_date(site, run):
    site.user("owner")
    day = f"{utcnow().year + 2}-06-30"
    script = Person(site, token=run(f"token create owner --expires {day}").strip())
    assert script.get("/account/tokens")["items"][0]["expires_at"] == f"{day}T00:00:00Z"
    assert "in the future" in run("token create owner --expires 2020-01-01", status=2)

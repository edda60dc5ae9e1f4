"""docs/deployment.md and docs/promises.md, against the code."""

import re

from maskboard.app.kit.settings import Settings
from tests.support.needs import PROJECT

DEPLOYMENT = (PROJECT / "docs/deployment.md").read_text()
UNITS = {"MiB": 2**20, "GiB": 2**30, "": 1}


def as_value(cell):
    if cell in ("none", "embedded"):
        return None
    if cell.startswith("`"):
        return cell.strip("`")
    number, _, unit = cell.partition(" ")
    return str(int(number.replace(",", "")) * UNITS[unit])


def test_every_setting_is_in_the_table_with_its_default():
    rows = re.findall(r"^\| `MASKBOARD_(\w+)` \| (.+?) \|", DEPLOYMENT, re.MULTILINE)

    assert {name.lower(): as_value(default) for name, default in rows} == {
        name: None if field.default is None else str(field.default)
        for name, field in Settings.model_fields.items()
    }


def test_every_metric_is_in_the_table(site):
    token = site.user("admin", is_admin=True).token
    scraped = site.anonymous.browser.get("/metrics", headers={"Authorization": f"Bearer {token}"}).text

    served = {name.removesuffix("_created") for name in re.findall(r"^# TYPE (\w+)", scraped, re.MULTILINE)}
    assert served == set(re.findall(r"^\| `(maskboard_\w+)` \|", DEPLOYMENT, re.MULTILINE))


def test_every_test_that_a_promise_names_exists():
    named = set(re.findall(r"`(test_\w+)`", (PROJECT / "docs/promises.md").read_text()))
    source = "".join(path.read_text() for path in PROJECT.glob("tests/**/test_*.py"))

    assert named
    assert named <= set(re.findall(r"^def (test_\w+)", source, re.MULTILINE))

"""The manual's list of metrics, against those that are served."""

import re

from tests.support.needs import PROJECT


def test_the_manual_lists_every_metric(site):
    token = site.user("admin", is_admin=True).token
    scraped = site.anonymous.browser.get("/metrics", headers={"Authorization": f"Bearer {token}"}).text
    monitoring = (PROJECT / "docs/how-to/operate.md").read_text(encoding="utf-8").partition("## Monitor")[2]

    served = {name.removesuffix("_created") for name in re.findall(r"^# TYPE (\w+)", scraped, re.MULTILINE)}
    assert served == set(re.findall(r"`(maskboard_\w+)`", monitoring))

import pytest

from tests.support.forms import send
from tests.support.samples import PHASE

CHALLENGE = "/challenges/davis"


@pytest.mark.parametrize("path", [CHALLENGE, CHALLENGE + "/tracks/main", PHASE])
def test_an_old_tab_warns_before_it_undoes_a_change(site, path):
    site.apply(closes_at="2031-01-01T01:00:07+01:00")
    organizer, form = site.organizer(), f"{path}/settings"
    first, second = organizer.browser.get(form), organizer.browser.get(form)
    assert "Saved." in send(organizer, first, "Save", title="First tab").text

    refused = send(organizer, second, "Save", title="Second tab")
    assert refused.status_code == 409
    assert 'value="Second tab"' in refused.text
    assert 'value="First tab"' in organizer.browser.get(form).text

    send(organizer, refused, "Save")
    assert 'value="Second tab"' in organizer.browser.get(form).text


def test_an_old_tab_does_not_hide_a_revealed_board_again(site):
    site.apply(scores="hidden")
    organizer = site.organizer()
    opened = organizer.browser.get(f"{PHASE}/settings")
    organizer.api.post(f"{PHASE}/reveal")
    refused = send(organizer, opened, "Save", title="Renamed")
    assert refused.status_code == 409
    assert "Saved." in send(organizer, refused, "Save").text
    assert not site.anonymous.get(f"{PHASE}/leaderboard")["hidden"]


def test_an_old_tab_does_not_put_a_tracks_protocol_back(site):
    site.apply()
    organizer, form = site.organizer(), f"{CHALLENGE}/tracks/main/settings"
    opened = organizer.browser.get(form)
    site.apply(track={"protocol": "unsupervised"})
    refused = send(organizer, opened, "Save", title="Renamed")
    assert refused.status_code == 409
    assert "This was changed meanwhile" in refused.text

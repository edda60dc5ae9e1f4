"""No change hides, shows or drops something without saying so first."""

import html

import pytest

from maskboard.app.organizing.settings.apply import preview_file
from tests.support.forms import send
from tests.support.samples import PHASE

CHALLENGE = "/challenges/davis"
PAST, FUTURE = "2020-01-01T00:00:00Z", "2999-01-01T00:00:00Z"


def is_hidden(site):
    return site.anonymous.get(f"{PHASE}/leaderboard")["hidden"]


@pytest.mark.parametrize("before", [{}, {"scores": "own", "reveal_at": PAST}])
def test_the_form_says_that_a_phase_whose_reveal_has_passed_is_not_blind(site, before):
    site.apply(**before)
    organizer = site.organizer()
    assert "· Blind" not in organizer.browser.get(f"{CHALLENGE}/tracks").text
    form = organizer.browser.get(f"{PHASE}/settings")
    asked = send(organizer, form, "Save", scores="hidden", reveal_at="2020-01-01T00:00")
    assert "would not be blind: its reveal time has passed" in asked.text
    assert "Saved." in send(organizer, send(organizer, asked, "Go back"), "Save", reveal_at="").text
    assert is_hidden(site)


def test_a_reveal_names_those_who_can_still_submit(site):
    site.apply(scores="hidden", closes_at=FUTURE)
    organizer, team = site.organizer(), site.team("Latecomers", site.user("team-a"))
    asked = organizer.post_form(f"{PHASE}/reveal")
    assert "can submit until 2999-01-01" in asked.text
    assert "Nothing was changed." in send(organizer, asked, "Go back").text

    site.apply(scores="hidden", closes_at=PAST)
    organizer.api.put(f"{PHASE}/teams/{team}/grant", json={"closes_at": FUTURE}).raise_for_status()
    asked = send(organizer, asked, "Go ahead")  # a yes to other consequences does not count
    assert "Latecomers has a later deadline" in asked.text
    assert "while they can submit" not in asked.text
    assert is_hidden(site)
    send(organizer, asked, "Go ahead")
    assert not is_hidden(site)


def test_a_new_protocol_warns_of_each_truth_and_logs_it(site):
    site.apply(phases={"dev": {}, "final": {}})
    organizer = site.organizer()
    form = organizer.browser.get(f"{CHALLENGE}/tracks/main/settings")
    asked = send(organizer, form, "Save", protocol="unsupervised", title="Typed")
    assert asked.text.count("would lose its truth") == 2
    assert 'value="Typed"' in send(organizer, asked, "Go back").text
    assert site.anonymous.get(PHASE)["state"] == "open"
    send(organizer, asked, "Go ahead")
    assert site.anonymous.get(PHASE)["state"] == "preparing"
    events = organizer.get(f"{CHALLENGE}/audit")["items"]
    dropped = {event["subject"] for event in events if event["action"] == "phase.truth_dropped"}
    assert dropped == {"davis/main/dev", "davis/main/final"}


def test_a_file_is_previewed_alike_in_the_browser_and_by_a_dry_run(site, samples, tmp_path):
    site.apply(phases={"dev": {"scores": "hidden", "reveal_at": PAST}, "final": {}})
    organizer = site.organizer()
    before = organizer.browser.get(f"{CHALLENGE}/file").text
    file = samples.challenge_file(tmp_path / "new.yaml", challenge={"rules": "A\n<b>"}, scores="hidden")
    with site.db() as db:
        preview = preview_file(db, file)
    assert preview.consequences == [
        "davis/main/final would lose its truth. To use it again, you must upload it again."
    ]
    assert list(preview.changes.items()) == [
        ("Removed", ["The phase davis/main/final"]),
        (
            "Who sees what",
            [
                "davis/main/dev: board goes from public to hidden",
                f"davis/main/dev: reveal_at goes from {PAST} to blank",
            ],
        ),
        ("Other changes", ["davis: rules changes:\n+ A\n+ <b>"]),
    ]

    asked = organizer.post_form(f"{CHALLENGE}/file", files={"file": ("new.yaml", file.read_bytes())})
    places = [asked.text.index(html.escape(line)) for lines in preview.changes.values() for line in lines]
    assert places == sorted(places)
    assert organizer.browser.get(f"{CHALLENGE}/file").text == before
    assert "The file is applied." in send(organizer, asked, "Apply the file").text
    assert is_hidden(site)

    refused = organizer.post_form(f"{CHALLENGE}/file", files={"file": ("new.yaml", b"colour: red")})
    assert (refused.status_code, "colour" in refused.text) == (422, True)


def test_a_dry_run_of_a_new_challenge_makes_none(site, samples, tmp_path):
    with site.db() as db:
        preview = preview_file(db, samples.challenge_file(tmp_path / "new.yaml"))
    assert "The phase davis/main/dev" in preview.changes["Added"]
    assert site.anonymous.api.get(CHALLENGE).status_code == 404

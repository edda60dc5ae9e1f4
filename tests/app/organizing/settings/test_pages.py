import re

import yaml

from maskboard.app.challenges.phase_spec import PhaseSettings
from tests.support.forms import send
from tests.support.samples import PHASE

CHALLENGE = "/challenges/davis"
TRACK = CHALLENGE + "/tracks/main"


def fault(response, field):
    assert response.status_code in (409, 422)
    return re.search(rf'<p class="fault" id="{field}-help">(.*?)</p>', response.text, re.S)[1]


def test_a_challenge_is_built_and_taken_apart_with_forms(site, samples):
    admin = site.user("admin", is_admin=True)
    assert site.user("team-a").browser.get("/new-challenge").status_code == 403
    refused = admin.post_form("/new-challenge", title="<b>Kept</b>", slug="not this", template="empty")
    assert "letter or digit" in fault(refused, "slug")
    assert 'value="&lt;b&gt;Kept&lt;/b&gt;"' in refused.text
    assert "Add a track" in admin.post_form("/new-challenge", title="D", slug="davis", template="empty").text

    track = {"title": "Main", "slug": "main", "protocol": "semi-supervised"}
    admin.post_form(f"{CHALLENGE}/tracks", **track)
    assert "already" in fault(admin.post_form(f"{CHALLENGE}/tracks", **track), "slug")
    assert "single-object" in admin.post_form(f"{TRACK}/settings", **track, stability="true").text
    admin.post_form(f"{TRACK}/phases", title="Dev", slug="dev")
    assert "Upload the truth of Main / Dev" in admin.browser.get(f"{CHALLENGE}/settings").text
    page = admin.post_form(f"{PHASE}/truth", files={"file": ("t.zip", samples.truth().read_bytes())}, set="")
    assert "4 sequences, 24 frames" in page.text
    send(admin, admin.post_form(f"{PHASE}/truth/public", public="true"), "Go ahead")
    admin.post_form(f"{CHALLENGE}/settings", title="DAVIS", description="One\r\nTwo", max_team_size="")
    assert "Nothing is missing" in admin.post_form(f"{CHALLENGE}/publish").text
    assert site.anonymous.get(CHALLENGE)["description"] == "One\nTwo"
    assert site.anonymous.get(PHASE)["truth_is_public"]

    file = {"file": ("davis.yaml", admin.browser.get(f"{CHALLENGE}/file").content)}
    assert (
        admin.post_form("/challenge-files", files=file, slug="copy").url.path == "/challenges/copy/settings"
    )
    admin.post_form(f"{PHASE}/remove")
    assert "No tracks yet" in admin.post_form(f"{TRACK}/remove").text
    send(admin, admin.post_form(f"{CHALLENGE}/file", files=file), "Apply the file")
    assert site.anonymous.get(PHASE)["state"] == "open"  # the copy still holds that truth


def test_the_phase_form_takes_utc_clears_blanks_and_keeps_the_rest(site):
    site.apply(max_per_day=2, max_interactions=3, reveal_at="2031-01-01T01:00:07+01:00")
    organizer, path = site.organizer(), f"{PHASE}/settings"
    page = organizer.browser.get(path).text
    assert 'value="2031-01-01T00:00:07"' in page
    assert "max_interactions" not in page

    before = organizer.get(path)
    refused = organizer.post_form(path, opens_at="2030-05-03T00:00", closes_at="2030-05-02T00:00", title=" ")
    assert "close after it opens" in fault(refused, "closes_at")
    assert fault(refused, "title")
    assert "public truth" in fault(organizer.post_form(path, detail="frames"), "detail")
    assert organizer.get(path) == before

    asked = organizer.post_form(
        path, closes_at="2030-05-17T23:59", max_per_day="", decimals="full", opens_at=""
    )
    send(organizer, asked, "Go ahead")
    changed = {"closes_at": "2030-05-17T23:59:00Z", "max_per_day": None, "decimals": "full"}
    assert organizer.get(path) == before | changed


def test_the_interactive_box_can_be_unticked(site):
    site.apply(track={"protocol": "interactive"}, allow_shared_truth=True)
    organizer = site.organizer()
    assert "max_interactions" in organizer.post_form(f"{PHASE}/settings", seconds_per_object="2.5").text
    settings = organizer.get(f"{PHASE}/settings")
    assert (settings["allow_shared_truth"], settings["seconds_per_object"]) == (False, 2.5)


def test_an_organizer_hands_over_and_leaves(site):
    site.apply()
    organizer, path = site.organizer(), f"{CHALLENGE}/organizers"
    assert "at least one organizer" in organizer.post_form(f"{path}/remove", user="organizer").text
    assert "sign up first" in fault(organizer.post_form(path, name="second"), "name")
    second = site.user("second")
    organizer.post_form(path, name="second")
    assert organizer.post_form(f"{path}/remove", user="organizer").url.path == "/"
    assert [person.browser.get(path).status_code for person in (organizer, second)] == [403, 200]


def test_an_upload_form_needs_its_csrf_token(site, samples):
    site.apply()
    browser = site.user("admin", is_admin=True).browser
    for path in ("/challenge-files", f"{CHALLENGE}/file", f"{PHASE}/truth", f"{PHASE}/truth/attributes"):
        assert browser.post(path, files={"file": ("a", b"a")}).status_code == 403


def test_every_declared_phase_setting_is_in_the_form_the_api_the_file_and_the_log(site):
    site.apply()
    organizer = site.organizer()
    challenge = "/challenges/davis"
    track = {"slug": "live", "title": "Live", "protocol": "interactive"}
    organizer.api.post(f"{challenge}/tracks", json=track).raise_for_status()
    given = {"slug": "dev", "title": "Dev", "questions": [{"key": "gpus", "text": "GPUs?"}]}
    given |= {"opens_at": "2030-01-01T00:00Z", "max_submissions": 1, "max_per_day": 1}
    given |= dict.fromkeys(["closes_at", "reveal_at", "report_due_at"], "2031-01-01T00:00Z")
    answer = organizer.api.post(f"{challenge}/tracks/live/phases", json=given).raise_for_status()
    # Only a phase that takes uploads has a private part, and it is given in one of two ways.
    parts = {"a": {"private_share": 0.5, "private_draw": ["x"]}, "b": {"private_sequences": ["x"]}}
    for slug, part in parts.items():
        added = {"slug": slug, "title": slug, **part}
        organizer.api.post(f"{challenge}/tracks/main/phases", json=added).raise_for_status()

    declared = set(PhaseSettings.model_fields)
    form = organizer.browser.get(f"{challenge}/tracks/live/phases/dev/settings").text
    form += organizer.browser.get(f"{challenge}/tracks/main/phases/a/settings").text
    # Questions have their own page, and the server makes the draw.
    assert {name for name in declared if f'name="{name}"' not in form} == {"questions", "private_draw"}
    assert 'min="1" max="1000000"' in form
    assert declared <= set(answer.json())
    exported = yaml.safe_load(organizer.api.get(f"{challenge}/file").text)
    assert declared <= set(exported["tracks"][-1]["phases"][0])
    assert declared <= {
        name for event in organizer.get(f"{challenge}/audit")["items"][:3] for name in event["details"]
    }

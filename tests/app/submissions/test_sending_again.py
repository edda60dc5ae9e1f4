"""Sending a file again costs nothing, and loses nothing."""

from tests.app.organizing.dashboard.test_dashboard import failed_upload
from tests.support.forms import form_of, send
from tests.support.pages import words
from tests.support.paperwork import QUESTIONS, answering
from tests.support.samples import PHASE

CHALLENGE = "/challenges/davis"


def test_a_failure_whose_file_was_sent_again_is_superseded(site):
    site.apply(max_submissions=5)
    organizer, team = site.organizer(), site.user("team-a")
    failed = failed_upload(site, team)
    scored = team.submit(site.samples.results(seed=0))["id"]
    assert organizer.api.post(f"/submissions/{failed}/retry").json()["code"] == "superseded"
    assert team.get(f"{PHASE}/quota")["used"] == 1
    others = [failed_upload(site, team, seed=1), failed_upload(site, site.user("team-b"))]
    listed = organizer.get(f"{CHALLENGE}/failures")["items"]
    assert {one["submission_id"]: (one["superseded_by"], one["can_retry"]) for one in listed} == {
        failed: (scored, False),
        **dict.fromkeys(others, (None, True)),
    }
    assert f'superseded by <a href="/submissions/{scored}"' in team.browser.get(f"/submissions/{failed}").text


def test_the_form_sent_again_finds_the_last_attempt_and_keeps_a_new_name(site):
    site.apply(max_submissions=1)
    team = site.user("team-a")
    form, file = team.browser.get(PHASE), {"file": ("a.zip", site.samples.results().read_bytes())}
    first = send(team, form, "Upload and score", files=file, method="Old", description="Kept")
    again = send(team, form, "Upload and score", files=file, method="New")
    assert again.url == first.url
    assert "new method name, in place of “Old”" in again.text
    stored = team.get(first.url.path)
    assert (stored["method"], stored["description"]) == ("New", "Kept")


def test_a_baseline_is_uploaded_again_as_a_baseline(site):
    site.apply()
    organizer = site.organizer()
    file = {"file": ("a.zip", site.samples.invalid().read_bytes())}
    sent = organizer.post_form(f"{PHASE}/baselines", files=file, name="Copy")
    site.work()
    assert f'href="{sent.url.path}/again">Upload again' in organizer.browser.get(sent.url).text
    action, fields = form_of(organizer.browser.get(f"{sent.url.path}/again"), "Upload and score")
    assert (action.partition("?")[0], fields["name"]) == (f"{PHASE}/baselines", "Copy")


def test_a_baselines_form_sent_again_adds_one_upload(site):
    site.apply()
    organizer = site.organizer()
    form = organizer.browser.get(f"{CHALLENGE}/baselines")
    file = {"file": ("a.zip", site.samples.results().read_bytes())}
    first, again = (send(organizer, form, "Upload and score", files=file, name="Copy") for _ in range(2))
    assert again.url == first.url
    assert len(organizer.get(f"{CHALLENGE}/baselines")["items"]) == 1


def test_an_earlier_zip_takes_only_the_answers_that_were_given_for_it(site):
    site.apply(questions=QUESTIONS)
    team, best = site.user("team-a"), site.samples.results(0.9)
    path = f"/submissions/{team.submit(best, **answering(extra_data='yes'))['id']}"
    first_tab = team.browser.get(PHASE)
    second = answering(extra_data="no", backbone="ViT", gpus="1")
    team.submit(site.samples.results(0.5), **second)
    second_tab = team.browser.get(PHASE)

    def send_again(tab, **typed):
        return words(send(team, tab, "Upload and score", files={"file": best.read_bytes()}, **typed))

    assert "It keeps its own answers" in send_again(second_tab)
    send_again(first_tab, **second)  # Back restores what was typed for the second zip.
    team.submit(site.samples.results(0.6), **answering(extra_data="yes", backbone="ResNet"))
    send_again(second_tab)
    assert team.get(path)["answers"] == {"extra_data": "yes"}
    assert site.anonymous.get(f"{PHASE}/leaderboard")["entries"][0]["answers"] == {"extra_data": "yes"}

    assert "It has your new answer to gpus" in send_again(second_tab, **answering(gpus="8"))
    assert team.get(path)["answers"] == {"extra_data": "yes", "gpus": "8"}

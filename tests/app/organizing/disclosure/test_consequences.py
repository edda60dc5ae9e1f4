"""What needs confirming, case by case, and what asks nothing."""

import pytest

from tests.support.forms import send
from tests.support.paperwork import QUESTIONS, answering, pdf
from tests.support.pictures import picture
from tests.support.samples import PHASE
from tests.support.truths import corrected, send_truth

CHALLENGE, TRACK, SETTINGS = "/challenges/davis", "/challenges/davis/tracks/main", f"{PHASE}/settings"
PAST, FUTURE, LATER = "2020-01-01T00:00:00Z", "2998-01-01T00:00:00Z", "2999-01-01T00:00:00Z"


def refused(person, method, path, **options):
    """The consequences of a request that must not go ahead without `confirm`."""
    answer = person.api.request(method, path, **options)
    assert (answer.status_code, answer.json()["code"]) == (409, "needs_confirmation"), answer.text
    return answer.json()["consequences"]


def confirm(person, method, path, **options):
    person.api.request(method, path, params={"confirm": "true"}, **options).raise_for_status()


def board(site):
    return site.anonymous.get(f"{PHASE}/leaderboard")


def test_a_file_without_the_keys_of_a_hidden_capped_phase(site, samples, tmp_path):
    site.apply(scores="hidden", max_submissions=1)
    organizer = site.organizer()
    request = {"files": {"file": samples.challenge_file(tmp_path / "c.yaml").read_bytes()}}
    assert refused(organizer, "POST", f"{CHALLENGE}/file", **request) == [
        "The scores and the board of davis/main/dev would be public at once.",
        "A team would have unlimited attempts in all in davis/main/dev.",
    ]
    assert (board(site)["hidden"], organizer.get(SETTINGS)["max_submissions"]) == (True, 1)
    confirm(organizer, "POST", f"{CHALLENGE}/file", **request)
    assert (board(site)["hidden"], organizer.get(SETTINGS)["max_submissions"]) == (False, None)


def test_a_cap_of_one_is_in_the_singular(site, samples, tmp_path):
    track = {"protocol": "interactive"}
    site.apply(track=track, seconds_per_object=0.5)
    file = samples.challenge_file(tmp_path / "c.yaml", track=track, seconds_per_object=1)
    assert refused(site.organizer(), "POST", f"{CHALLENGE}/file", files={"file": file.read_bytes()}) == [
        "A team would have 1 second for each object in davis/main/dev."
    ]


def test_a_deadline_moved_past_the_reveal(site):
    site.apply(scores="hidden", closes_at=FUTURE, reveal_at=FUTURE)
    organizer = site.organizer()
    sentence = (
        "Teams would see every score in davis/main/dev while they can submit until 2999-01-01 00:00 UTC."
    )
    for named_too in ({}, {"reveal_at": FUTURE, "scores": "hidden"}, {"reveal_at": "2998-06-01T00:00:00Z"}):
        assert refused(organizer, "PATCH", SETTINGS, json={"closes_at": LATER, **named_too}) == [sentence]
    asked = send(organizer, organizer.browser.get(SETTINGS), "Save", closes_at="2999-01-01T00:00")
    assert (sentence in asked.text, organizer.get(SETTINGS)["closes_at"]) == (True, FUTURE)
    assert "Saved." in send(organizer, asked, "Go ahead").text
    assert organizer.get(SETTINGS)["closes_at"] == LATER


def test_a_teams_deadline_moved_past_the_reveal(site):
    site.apply(scores="hidden", closes_at=FUTURE, reveal_at=FUTURE, max_submissions=1)
    organizer, team = site.organizer(), site.team("Late", site.user("late"))
    grant = {"closes_at": LATER, "extra_attempts": 1}
    [sentence] = refused(organizer, "PUT", f"{PHASE}/teams/{team}/grant", json=grant)
    assert sentence.startswith("Late has a later deadline in davis/main/dev")


def test_reopening_an_archived_challenge_whose_blind_phase_was_revealed(site):
    site.apply(scores="hidden", reveal_at=PAST)
    organizer = site.organizer()
    organizer.api.post(f"{CHALLENGE}/archive").raise_for_status()
    asked = organizer.post_form(f"{CHALLENGE}/unarchive")
    assert "while they can submit with no deadline" in asked.text
    assert site.anonymous.get(PHASE)["state"] == "closed"
    assert "Reopened." in send(organizer, asked, "Go ahead").text


def test_a_mistyped_year_in_the_reveal_of_a_closed_phase(site):
    site.apply(scores="hidden", closes_at=PAST, reveal_at=LATER)
    organizer = site.organizer()
    asked = send(organizer, organizer.browser.get(SETTINGS), "Save", reveal_at="1999-01-01T00:00")
    assert "would be public at once" in asked.text
    assert "Nothing was changed." in send(organizer, asked, "Go back").text
    assert board(site)["hidden"]


def test_a_reveal_while_a_rescore_waits_for_its_switch(site, samples):
    site.apply(scores="hidden")
    organizer = site.organizer()
    site.user("team-a").submit()
    send_truth(organizer, corrected(samples)).raise_for_status()
    [sentence] = refused(organizer, "POST", f"{PHASE}/reveal")
    assert "the old truth's scores" in sentence
    assert refused(organizer, "PATCH", SETTINGS, json={"scores": "public"}) == [sentence]
    site.work()
    organizer.api.post(f"{PHASE}/rescore/switch").raise_for_status()
    organizer.api.post(f"{PHASE}/reveal").raise_for_status()


def test_a_private_question_removed_and_added_again_for_the_board(site):
    site.apply(questions=QUESTIONS)
    organizer = site.organizer()
    site.user("team-a").submit(**answering(gpus="A secret cluster"))
    [sentence] = refused(organizer, "PATCH", SETTINGS, json={"questions": []})
    assert sentence.endswith("to gpus in davis/main/dev would no longer count, and show as blank: team-a.")
    confirm(organizer, "PATCH", SETTINGS, json={"questions": []})
    again = {"questions": [QUESTIONS[2] | {"on_board": True}]}
    assert refused(organizer, "PATCH", SETTINGS, json=again) == [
        "Answers to gpus that are private now would be on the board of davis/main/dev."
    ]
    assert "secret cluster" not in str(board(site))
    confirm(organizer, "PATCH", SETTINGS, json=again)
    assert "secret cluster" in str(board(site))


@pytest.mark.parametrize("change", [{"choices": ["ResNet", "Swin"]}, {"type": "yes-no", "choices": []}])
def test_a_question_that_its_answers_no_longer_fit(site, change):
    site.apply(questions=QUESTIONS)
    organizer = site.organizer()
    site.user("team-a").submit(**answering(backbone="ViT"))
    one_more = QUESTIONS[1] | {"choices": ["ResNet", "ViT", "Swin"]}
    organizer.api.patch(SETTINGS, json={"questions": [one_more]}).raise_for_status()
    [sentence] = refused(organizer, "PATCH", SETTINGS, json={"questions": [QUESTIONS[1] | change]})
    assert "answers to backbone" in sentence
    assert board(site)["entries"][0]["answers"] == {"backbone": "ViT"}


def test_a_logo_with_the_name_of_a_pages_image(site):
    site.apply(challenge={"rules": "![The plan](plan.png)"})
    organizer, plan, logo = site.organizer(), picture(), picture(colour="red")
    organizer.api.post(f"{CHALLENGE}/images", files={"file": ("plan.png", plan)}).raise_for_status()
    for content in (plan, logo):  # A logo that no page shows is simply replaced.
        organizer.api.post(f"{CHALLENGE}/logo", files={"file": ("logo.png", content)}).raise_for_status()
    clash = {"file": ("plan.png", logo)}
    [sentence] = refused(organizer, "POST", f"{CHALLENGE}/logo", files=clash)
    assert sentence == "The image plan.png would be lost, wherever a page shows it."
    asked = organizer.post_form(f"{CHALLENGE}/logo", files=clash)
    assert (sentence in asked.text, "choose the same file again" in asked.text) == (True, True)
    assert site.anonymous.browser.get(f"{CHALLENGE}/images/plan.png").content == plan
    assert "The logo is set." in send(organizer, asked, "Go ahead", files=clash).text
    assert site.anonymous.browser.get(f"{CHALLENGE}/images/plan.png").content == logo


def test_a_merge_of_two_teams_that_each_sent_a_report(site):
    site.apply(report="optional")
    organizer, teams = site.organizer(), []
    for name in ("team-a", "team-b"):
        (person := site.user(name)).submit()
        person.api.post(f"{PHASE}/report", files={"file": ("report.pdf", pdf(name))}).raise_for_status()
        teams.append(person.get(f"{CHALLENGE}/team")["team"]["id"])
    merge = ("POST", f"{CHALLENGE}/teams/{teams[0]}/merge")
    assert refused(organizer, *merge, json={"other": teams[1]}) == [
        "The report of each of these teams would no longer count in davis/main/dev: team-a."
    ]
    assert len(board(site)["entries"]) == 2
    confirm(organizer, *merge, json={"other": teams[1]})
    assert len(board(site)["entries"]) == 1


def test_ranking_by_a_column_that_imported_entries_lack(site):
    site.apply()
    organizer = site.organizer()
    old = b"team,J&F-Mean,J-Mean\nOld,0.7,0.6\n"
    organizer.api.post(f"{PHASE}/past-results", files={"file": old}).raise_for_status()
    organizer.api.patch(f"{TRACK}/settings", json={"rank_by": "J-Mean"}).raise_for_status()
    [sentence] = refused(organizer, "PATCH", f"{TRACK}/settings", json={"rank_by": "F-Mean"})
    assert sentence.endswith("leave the board of davis/main/dev: Old.")
    assert len(board(site)["entries"]) == 1


@pytest.mark.parametrize("rescores", [False, True])
def test_a_public_truth_replaced(site, samples, rescores):
    site.apply(truth={"public": True})
    organizer = site.organizer()
    if rescores:
        site.user("team-a").submit()
    before, upload = organizer.get(f"{PHASE}/truth"), {"files": {"file": ("truth.zip", corrected(samples))}}
    [sentence] = refused(organizer, "POST", f"{PHASE}/truth", **upload)
    assert "would count as public" in sentence
    assert organizer.get(f"{PHASE}/truth") == before
    confirm(organizer, "POST", f"{PHASE}/truth", **upload)
    assert organizer.get(f"{PHASE}/truth") != before


@pytest.mark.parametrize("by_file", [False, True])
def test_the_truth_after_a_dropped_public_one_is_secret(site, samples, by_file):
    site.apply(truth={"public": True}, detail="global" if by_file else "frames")
    organizer = site.organizer()
    if by_file:
        exported = organizer.api.get(f"{CHALLENGE}/file").text
        changed = exported.replace("protocol: semi-supervised", "protocol: unsupervised")
        confirm(organizer, "POST", f"{CHALLENGE}/file", files={"file": ("c.yaml", changed)})
    else:
        confirm(organizer, "PATCH", f"{TRACK}/settings", json={"protocol": "unsupervised"})
    assert organizer.get(f"{PHASE}/truth")["current"] is None
    assert send_truth(organizer, corrected(samples)).raise_for_status().json()["public"] is False
    assert organizer.get(SETTINGS)["detail"] == "global"


def test_a_request_that_names_a_setting_confirms_it(site):
    site.apply(scores="hidden", max_submissions=1, max_per_day=1, registration="invite")
    organizer = site.organizer()
    wider = {"scores": "public", "max_submissions": None, "max_per_day": 5, "registration": "open"}
    organizer.api.patch(SETTINGS, json=wider | {"detail": "objects", "decimals": "full"}).raise_for_status()
    organizer.api.patch(f"{PHASE}/truth", json={"public": True}).raise_for_status()
    assert not board(site)["hidden"]


def test_a_harmless_change_asks_nothing(site):
    site.apply(closes_at=FUTURE, max_submissions=5, questions=QUESTIONS)
    organizer = site.organizer()
    site.user("team-a").submit(**answering(gpus="One"))
    for typed in (
        {"title": "Renamed", "closes_at": "2999-01-01T00:00"},
        {"max_submissions": "3", "decimals": "2"},
        {"scores": "hidden", "reveal_at": "2999-01-02T00:00"},
        {"reveal_at": ""},
    ):
        assert "Saved." in send(organizer, organizer.browser.get(SETTINGS), "Save", **typed).text, typed
    added = organizer.post_form(f"{TRACK}/phases", slug="final", title="Final")
    assert "Saved." in send(organizer, added, "Save", decimals="6", detail="objects").text

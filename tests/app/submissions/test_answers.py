"""A phase's questions: asking, answering, and who sees the answers."""

import csv
import io

import pytest
import yaml

from maskboard.app.kit.errors import InvalidInput
from maskboard.app.operations.backups.restore import restore
from tests.support.forms import send
from tests.support.needs import FORMAT_1
from tests.support.paperwork import QUESTIONS, answering
from tests.support.samples import PHASE
from tests.support.site import Person
from tests.support.world import World, readable


def table(person, name, **params):
    answer = person.api.get(f"{PHASE}/{name}", params=params)
    return list(csv.DictReader(io.StringIO(answer.content.decode("utf-8-sig"))))


def test_questions_that_cannot_be_asked_are_refused_with_their_place(site):
    question = {"key": "a", "text": "Which?"}
    for questions, fault in [
        ([question | {"type": "choice"}], "questions.0.choices: List the choices"),
        ([question | {"choices": ["x"]}], "Only a question of the type choice"),
        ([question | {"type": "choice", "choices": ["ViT", "vit"]}], "listed twice"),
        ([question, question], "'a' is used twice"),
        ([question | {"text": " "}], "questions.0.text"),
        ([question | {"onboard": True}], "Did you mean 'on_board'"),
        ([question | {"key": f"a{number}"} for number in range(21)], "at most 20"),
    ]:
        with pytest.raises(InvalidInput, match=fault):
            site.apply(questions=questions)


def test_the_exported_file_asks_the_same_and_changes_nothing(site):
    odd = {"key": "odd", "text": "Which?", "type": "choice", "choices": ["no", "007", "null"]}
    site.apply(questions=[*QUESTIONS, odd], report="required", report_due_at="2030-01-02T03:04:00Z")
    organizer = site.organizer()
    exported, logged = (
        organizer.api.get("/challenges/davis/file").content,
        organizer.get("/challenges/davis/audit"),
    )
    [phase] = yaml.safe_load(exported)["tracks"][0]["phases"]
    assert (phase["questions"][3]["choices"], phase["report"]) == (odd["choices"], "required")
    organizer.api.post("/challenges/davis/file", files={"file": exported}).raise_for_status()
    assert organizer.get("/challenges/davis/audit") == logged


def test_a_missing_or_wrong_answer_loses_neither_the_upload_nor_an_attempt(site):
    site.apply(questions=QUESTIONS, max_submissions=2)
    team = site.user("team-a")
    taken = team.upload(**answering(backbone="LSTM", extra_dta="no", gpus=" 8\r\nA100\x00"))
    assert taken.status_code == 202
    assert [note["message"] for note in taken.json()["notes"]] == [
        "The upload was taken without answer.backbone. Choose one of: ResNet, ViT.",
        "The upload was taken without answer.extra_dta. This phase has no such question. "
        "Its keys are: extra_data, backbone, gpus.",
    ]
    site.work()
    path = f"/submissions/{taken.json()['id']}"
    scored = team.get(path)
    assert (scored["status"], scored["missing_answers"]) == ("finished", ["extra_data"])
    assert scored["answers"] == {"gpus": "8 A100\ufffd"}
    assert site.anonymous.get(f"{PHASE}/leaderboard")["entries"][0]["rank"] == 1

    again = team.upload(**answering(backbone="vit"))
    assert (again.status_code, again.json()["answers"]["backbone"]) == (200, "ViT")
    site.apply(questions=QUESTIONS, max_submissions=2, closes_at="2020-01-01T00:00:00Z")
    refused = team.api.patch(path, json={"answers": {"extra_data": "perhaps", "backbone": "ResNet"}})
    assert refused.json()["fields"] == {"answer.extra_data": "Answer yes or no."}
    answered = team.api.patch(path, json={"answers": {"extra_data": False, "gpus": None}}).json()
    assert (answered["answers"], answered["missing_answers"]) == ({"extra_data": "no", "backbone": "ViT"}, [])
    assert team.get(f"{PHASE}/quota")["used"] == 1


def test_an_answer_outlives_a_change_to_its_question(site):
    site.apply(questions=QUESTIONS)
    team = site.user("team-a")
    path = f"/submissions/{team.submit(**answering(backbone='ViT', gpus='8'))['id']}"
    site.apply(questions=[QUESTIONS[1] | {"choices": ["ResNet", "Swin"], "required": True}])
    blank = team.api.patch(path, json={"answers": {"backbone": ""}}).json()
    assert (blank["answers"], blank["missing_answers"]) == ({}, ["backbone"])
    site.apply(questions=QUESTIONS)
    assert team.get(path)["answers"] == {"backbone": "ViT", "gpus": "8"}


def test_the_board_and_its_exports_show_and_filter_by_answers(site):
    site.apply(questions=QUESTIONS)
    for name, quality, extra, gpus in [
        ("a", 0.9, "yes", "=8 A100"),
        ("b", 0.7, "no", "1"),
        ("c", 0.5, "no", "a100"),
    ]:
        site.user(name).submit(site.samples.results(quality), **answering(extra_data=extra, gpus=gpus))
    organizer, without = site.organizer(), answering(extra_data="No", backbone="")

    def ranks(person, **params):
        return [
            (entry["rank"], entry["team"])
            for entry in person.get(f"{PHASE}/leaderboard", **params)["entries"]
        ]

    assert ranks(site.anonymous, **without) == [(2, "b"), (3, "c")]
    assert ranks(site.anonymous, **without, sort="-team") == [(3, "c"), (2, "b")]
    assert ranks(organizer, **answering(gpus="A100")) == [(1, "a"), (3, "c")]
    first = site.anonymous.get(f"{PHASE}/leaderboard", **without, limit=1)
    assert (first["total"], first["entries"][0]["answers"]) == (2, {"extra_data": "no"})
    assert [entry["team"] for entry in site.anonymous.get(first["next"])["entries"]] == ["c"]
    page = site.anonymous.browser.get(f"{PHASE}/leaderboard", params=answering(backbone="ViT")).text
    assert "0 entries match" in page
    embedded = site.anonymous.browser.get(f"{PHASE}/leaderboard/embed", params=without).text
    assert (embedded.count("<bdi>no</bdi>"), embedded.count("<bdi>yes</bdi>")) == (2, 0)
    assert "leaderboard.csv?answer.backbone=ViT" in page

    assert [row["answer.extra_data"] for row in table(site.anonymous, "leaderboard.csv", **without)] == [
        "no"
    ] * 2
    for name in ("leaderboard.csv", "submissions.csv"):
        assert [row["answer.gpus"] for row in table(organizer, name)] == ["'=8 A100", "1", "a100"]
    tex = site.anonymous.api.get(f"{PHASE}/leaderboard.tex", params=without).text
    assert "Only entries with Extra data: no." in tex
    assert (tex.count(r"& Extra data & backbone \\"), tex.count(r"& no & -- \\")) == (1, 2)
    assert "Did you use extra training data?" in readable(organizer.api.get("/challenges/davis/site.zip"))


@pytest.mark.slow
def test_an_answer_reaches_others_only_on_a_board_that_they_see(site):
    questions = [{"key": "open", "text": "Open?", "on_board": True}, {"key": "closed", "text": "Closed?"}]
    world = World(site, questions=questions, scores="own")
    organizer, planted = world.people["organizer"], {"open": "PLANTED-OPEN", "closed": "PLANTED-CLOSED"}
    world.people["member"].api.patch(f"/submissions/{world.submission}", json={"answers": planted})

    def found(*answers):
        text = "".join(map(readable, answers))
        return [key for key, answer in planted.items() if answer in text]

    def published():
        rounded = organizer.api.get(f"{PHASE}/leaderboard.json?rounded=true")
        return found(rounded), found(organizer.api.get("/challenges/davis/site.zip"))

    assert found(organizer.api.get(f"{PHASE}/leaderboard.json")) == ["open", "closed"]
    assert (found(*world.fetch_everything("rival").values()), published()) == ([], (["open"], []))
    assert world.people["rival"].get(f"{PHASE}/leaderboard", **answering(open="PLANTED"))["total"] == 0
    world.apply(questions=questions)
    assert (found(*world.fetch_everything("rival").values()), published()) == (["open"], (["open"], ["open"]))
    probe = world.people["rival"].api.get(f"{PHASE}/leaderboard", params=answering(closed="PLANTED"))
    assert probe.json()["fields"] == {"answer.closed": "This board filters by: open."}


def test_the_form_of_answers_notices_an_old_tab(site):
    site.apply(questions=QUESTIONS)
    team = site.user("team-a")
    path = f"/submissions/{team.submit()['id']}"
    old_tab = team.browser.get(path)
    assert "still need" in old_tab.text
    assert "still need" not in send(team, old_tab, "Save the answers", **answering(extra_data="yes")).text
    refused = send(team, team.browser.get(path), "Save the answers", **answering(gpus="x" * 501))
    assert "at most 500 characters" in refused.text
    assert "Saved." in send(team, old_tab, "Save the answers", **answering(gpus="8 A100")).text
    assert team.get(path)["answers"] == {"extra_data": "yes", "gpus": "8 A100"}
    stale = send(team, old_tab, "Save the answers", **answering(gpus="1 T4", backbone="ViT"))
    assert (stale.status_code, team.get(path)["answers"]["gpus"]) == (409, "8 A100")
    assert "saved as “8 A100”" in stale.text and '<option value="yes" selected>' in stale.text
    send(team, stale, "Save the answers")
    assert team.get(path)["answers"] == {"extra_data": "yes", "gpus": "1 T4", "backbone": "ViT"}
    assert '<option value="yes" selected>' in team.browser.get(PHASE).text


def test_organizers_edit_the_questions_in_forms(site):
    site.apply(questions=QUESTIONS[2:])
    organizer, path = site.organizer(), f"{PHASE}/questions"

    def asked():
        return {question["key"]: question for question in organizer.get(PHASE)["questions"]}

    first_tab, editing = organizer.browser.get(path), organizer.browser.get(f"{path}?edit=gpus")
    new = {"text": "Which?", "type": "choice", "choices": "ResNet\r\n\r\nViT, large \r\n"}
    assert "Another question has this key" in send(organizer, first_tab, "Add", **new, key="gpus").text
    listed = send(organizer, first_tab, "Add", **new, key="backbone")
    assert asked()["backbone"]["choices"] == ["ResNet", "ViT, large"]
    assert "were changed meanwhile" in send(organizer, editing, "Save", text="How many?").text
    send(organizer, listed, "Move up")
    assert list(asked()) == ["backbone", "gpus"]

    site.user("team-a").submit(**answering(gpus="One"))
    warned = send(organizer, organizer.browser.get(f"{path}?edit=gpus"), "Save", on_board="true")
    assert "Answers to gpus that are private now" in warned.text
    assert not asked()["gpus"]["on_board"]
    send(organizer, send(organizer, warned, "Go ahead"), "Remove")
    send(organizer, organizer.browser.get(f"{PHASE}/settings"), "Save", report="optional")
    assert [(key, question["on_board"]) for key, question in asked().items()] == [("gpus", True)]
    assert organizer.get(PHASE)["report"] == "optional"


def test_what_the_first_release_stored_asks_nothing_and_can_be_asked(site):
    restore(site.backend, FORMAT_1)
    team, phase = Person(site, "team-a", "mb_synthetic"), site.anonymous.get(PHASE)
    assert (phase["questions"], phase["report"], phase["report_due_at"]) == ([], "none", None)
    organizer = site.organizer("newcomer")
    organizer.api.patch(f"{PHASE}/settings", json={"questions": QUESTIONS}).raise_for_status()
    old = team.get(f"{PHASE}/submissions")["items"][-1]
    assert (old["answers"], old["missing_answers"]) == ({}, ["extra_data"])
    assert organizer.api.post("/challenges/davis/announcements", json={"title": "News"}).status_code == 201

import io
import zipfile

from maskboard.scoring import synthetic
from tests.support.samples import PHASE
from tests.support.truths import corrected, rewritten, send_truth

TEMPLATE = "/challenges/davis/tracks/{}/phases/{}"
DEV = TEMPLATE.format("semi-supervised", "test-dev")


def create(site):
    admin = site.user("admin", is_admin=True)
    admin.api.post("/challenges", json={"slug": "davis", "title": "DAVIS", "template": "davis-interactive"})
    admin.api.post("/challenges/davis/publish")
    return admin


def test_an_upload_is_checked_and_opens_the_phase(site, samples):
    admin = create(site)
    check = send_truth(admin, samples.truth().read_bytes(), DEV, set="val").json()["current"]
    videos = samples.scene().videos
    assert [sequence["name"] for sequence in check["sequences"]] == sorted(video.name for video in videos)
    assert (check["frames"], check["objects"]) == (24, sum(len(video.shapes) for video in videos))
    assert check["warnings"] == check["robot_scribbles"] == []
    assert site.user("team-a").submit(samples.results(1), DEV)["scores"]["global"]["J&F-Mean"] == 1
    assert list(site.settings.scratch_dir.iterdir()) == []

    gap = rewritten(samples.truth(), lambda name, data: None if name.endswith("00002.png") else data)
    check = send_truth(admin, gap, TEMPLATE.format("unsupervised", "test-dev")).json()["current"]
    assert {warning["code"] for warning in check["warnings"]} == {"unannotated_frames"}


def test_a_refusal_names_the_cause_and_no_path(site, samples):
    admin, whole = create(site), samples.truth().read_bytes()
    firsts = rewritten(
        samples.truth(), lambda name, data: data if name.endswith(("00000.png", ".txt")) else None
    )
    for content, fields, expected in [
        (firsts, {}, "only frame 00000 is annotated"),
        (b"plain text", {}, "not a zip"),
        (whole[:5000], {}, "cut short"),
        (whole, {"set": "test-dev"}, "ImageSets/2017/test-dev.txt"),
        (whole, {"resolution": "Full-Resolution"}, "Check the resolution"),
        (whole, {"set": "../val"}, "set: Use at most 64"),
    ]:
        refused = send_truth(admin, content, DEV, **fields)
        assert refused.status_code == 422
        assert expected in refused.json()["detail"]
        assert str(site.settings.data_dir) not in refused.text
        assert "upload.zip" not in refused.text
    assert admin.get(DEV)["state"] == "preparing"


def test_the_sender_is_checked_before_the_size(make_site, samples):
    site = make_site(max_truth_bytes=1000)
    admin, content = create(site), samples.truth().read_bytes()
    people = (site.anonymous, site.user("team-a"), admin)
    assert [send_truth(person, content, DEV).status_code for person in people] == [401, 403, 413]


def test_an_interactive_truth_says_who_draws_the_scribbles(site, samples):
    admin, phase = create(site), TEMPLATE.format("interactive", "test-dev")
    check = send_truth(admin, samples.truth().read_bytes(), phase).json()["current"]
    assert len(check["robot_scribbles"]) == 4
    assert "Drawn by the robot for 4" in admin.browser.get(f"{phase}/truth").text

    broken = io.BytesIO(samples.truth().read_bytes())
    with zipfile.ZipFile(broken, "a") as archive:
        archive.writestr(f"DAVIS/Scribbles/{check['robot_scribbles'][0]}/001.json", "{")
    assert "001.json" in send_truth(admin, broken.getvalue(), phase).json()["detail"]


def test_a_capped_phase_shares_no_truth_with_scribbles_not_even_a_pending_one(site, samples):
    admin, interactive = create(site), TEMPLATE.format("interactive", "test-dev")
    admin.api.patch(f"{DEV}/settings", json={"max_submissions": 5})
    send_truth(admin, samples.truth().read_bytes(), DEV)
    assert send_truth(admin, samples.truth().read_bytes(), interactive).json()["code"] == "truth_shared"

    site.user("team-a").submit(phase=DEV)
    send_truth(admin, corrected(samples), interactive)
    assert send_truth(admin, corrected(samples), DEV).json()["code"] == "truth_shared"
    assert admin.get(f"{DEV}/truth")["pending"] is None

    admin.api.patch(f"{interactive}/settings", json={"allow_shared_truth": True})
    assert send_truth(admin, corrected(samples), DEV).json()["pending"]
    assert admin.api.patch(f"{interactive}/settings", json={"allow_shared_truth": False}).status_code == 409


def test_a_truth_stays_public_while_frames_are_shown(site):
    site.apply()
    api = site.organizer().api
    assert api.patch(f"{PHASE}/truth", json={"public": True}).json()["public"]
    assert api.patch(f"{PHASE}/truth", json={}).json()["public"]
    assert api.patch(f"{PHASE}/settings", json={"detail": "frames"}).status_code == 200
    assert api.patch(f"{PHASE}/truth", json={"public": False}).status_code == 422


def test_attributes_are_uploaded_and_cleared(site, samples):
    site.apply()
    organizer, path = site.organizer(), f"{PHASE}/truth/attributes"

    def send(text):
        return organizer.api.post(path, files={"file": ("db_info.yaml", text.encode("utf-8-sig"))}).json()

    tags = {video.name: sorted(video.attributes) for video in samples.scene().videos}
    assert (
        send(synthetic.attributes_yaml(samples.scene()).replace("\n", "\r\n"))["attributes"]["sequences"]
        == tags
    )
    assert "none of this truth's" in send("sequences: [{name: other, attributes: [FM]}]")["detail"]
    assert "names no character" in send('sequences: "\\U00110000"')["detail"]
    assert "after %YAML" in send(f"%YAML 1.{'1' * 5000}\n---\nsequences: []")["detail"]
    assert "Write `attributes`" in send("sequences: [{name: a, atributes: [FM]}]")["detail"]
    assert send('sequences: [{name: "a\\0", attributes: [FM]}]')["code"] == "bad_attributes"
    assert send("[")["code"] == "bad_attributes"
    assert organizer.get(f"{PHASE}/truth")["attributes"]["sequences"] == tags
    assert "4 of this truth's 4" in organizer.browser.get(f"{PHASE}/truth").text
    assert organizer.api.delete(path).status_code == 204
    assert organizer.get(f"{PHASE}/truth")["attributes"] is None

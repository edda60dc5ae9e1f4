"""A phase whose final ranking is on a private part of its sequences."""

import csv
import io
import json
import zipfile
from datetime import timedelta

import numpy as np
import pytest
import yaml
from sqlalchemy import func, select

import maskboard
from maskboard.app.kit.database import utcnow
from maskboard.app.kit.errors import AppError, NeedsConfirmation
from maskboard.app.operations.backups.backup import back_up
from maskboard.app.operations.backups.restore import restore
from maskboard.app.operations.schema import migrate
from maskboard.app.organizing.private_part import draw
from maskboard.app.organizing.settings.service import reveal
from maskboard.app.submissions.models import Evaluation, Purpose
from maskboard.scoring import synthetic
from maskboard.scoring.protocols import protocol_of
from maskboard.scoring.protocols.common.examples import example_truth
from maskboard.worker.deriving import Deriver
from tests.app.test_blind_phases import OUTSIDERS, texts
from tests.support import instances
from tests.support.clips import write_zip
from tests.support.forms import send
from tests.support.pages import words
from tests.support.planted import member, plant
from tests.support.samples import PHASE
from tests.support.site import Person
from tests.support.world import World

YESTERDAY = (utcnow() - timedelta(days=1)).isoformat()
SETTINGS = f"{PHASE}/settings"


@pytest.fixture(autouse=True)
def _no_waiting_for_a_worker(monkeypatch):
    monkeypatch.setattr("maskboard.app.web.waiting.PATIENCE_SECONDS", 0)


def names_of(site):
    return [sequence["name"] for sequence in site.anonymous.get(f"{PHASE}/manifest")["sequences"]]


def change(organizer, confirm=False, **settings):
    return organizer.api.patch(SETTINGS, json=settings, params={"confirm": confirm})


def private_part(site, reference="davis/main/dev"):
    with site.db() as db:
        return sorted(site.phase(db, reference).private_part)


def assert_parts_equal_local_scores(site, organizer, sent, results, truth, protocol):
    private = private_part(site)
    live = sorted(set(names_of(site)) - set(private))
    found = {}
    for part, sequences in (("live", live), ("private", private)):
        local = maskboard.score(results, truth, protocol=protocol, sequences=sequences).to_json()
        found[part] = organizer.get(f"/submissions/{sent}", part=part)["scores"]
        assert (found[part]["global"], found[part]["objects"]) == (local["global"], local["objects"])
        board = organizer.get(f"{PHASE}/leaderboard", part=part)["entries"]
        assert {entry["submission_id"]: entry["scores"] for entry in board}[sent] == local["global"]
    assert found["live"]["global"] != found["private"]["global"]


def assert_a_new_private_truth_changes_no_answer(world, truth):
    site, organizer = world.site, world.people["organizer"]

    def answers(role):
        """What it gets of every route, and when it asks for the private part by name."""
        person, own = world.people[role], f"/submissions/{world.submission}"
        boards = [f"{PHASE}/leaderboard{ending}" for ending in ("", ".csv", ".json", ".tex", "/embed")]
        paths = [*boards, own, f"{own}/analysis"]
        return texts(world, role) | {
            path: person.api.get(path, params={"part": "private"}).text for path in paths
        }

    def settled():
        for about in ("/leaderboard", "/submissions/"):  # What no request makes itself, it asks a worker for.
            world.fetch_everything("member", about)
        Deriver(site.backend).drain()
        return {role: answers(role) for role in OUTSIDERS[:3]}, organizer.get(
            f"{PHASE}/leaderboard", part="private"
        )

    before, private_before = settled()
    organizer.api.post(f"{PHASE}/truth", files={"file": ("truth.zip", truth.read_bytes())}).raise_for_status()
    site.work()
    organizer.api.post(f"{PHASE}/rescore/switch", json={}).raise_for_status()
    after, private_after = settled()

    assert [e["scores"] for e in private_before["entries"]] != [e["scores"] for e in private_after["entries"]]
    assert [
        (role, where)
        for role in before
        for where in before[role]
        if before[role][where] != after[role][where]
    ] == []
    assert json.loads(after["member"]["/api/v1/submissions/{id}"])["scores"]["part"] == "live"


@pytest.mark.both_databases
def test_each_part_equals_a_local_score_and_a_change_of_parts_needs_no_rescore(site):
    site.apply(private_share=0.5, detail="objects")
    organizer, team, results = site.organizer(), member(site, "A"), site.samples.results()
    sent = team.submit(results)
    check = (site, organizer, sent["id"], results, site.samples.truth(), "semi-supervised")
    assert_parts_equal_local_scores(*check)
    was_private = private_part(site)
    was_live = sorted({row.rpartition("_")[0] for row in sent["scores"]["objects"]})
    assert sorted(was_live + was_private) == names_of(site)

    moved = {"private_share": None, "private_sequences": was_live[:1]}
    asked = change(organizer, **moved)
    assert asked.status_code == 409
    (no_secret,) = [text for text in asked.json()["consequences"] if "no longer secret" in text]
    assert no_secret.endswith(f": {was_live[0]}.")
    assert private_part(site) == was_private
    change(organizer, confirm=True, **moved).raise_for_status()
    assert_parts_equal_local_scores(*check)

    change(organizer, confirm=True, private_sequences=None).raise_for_status()
    whole = maskboard.score(results, site.samples.truth(), protocol="semi-supervised").global_scores
    assert organizer.get(f"{PHASE}/leaderboard")["entries"][0]["scores"] == whole
    with site.db() as db:
        runs = select(func.count()).where(Evaluation.purpose.in_([Purpose.SCORE, Purpose.RESCORE]))
        assert db.scalar(runs) == 1


@pytest.mark.slow
def test_a_new_private_truth_changes_no_answer_before_the_reveal(site, tmp_path):
    world = World(site)
    organizer = world.people["organizer"]
    change(organizer, detail="objects").raise_for_status()
    organizer.api.patch(f"{PHASE}/truth", json={"public": False}).raise_for_status()
    change(organizer, confirm=True, private_share=0.5).raise_for_status()
    drawn, altered = private_part(site), tmp_path / "altered.zip"
    with zipfile.ZipFile(site.samples.truth()) as old, zipfile.ZipFile(altered, "w") as new:
        for name in old.namelist():
            is_altered = name.endswith(tuple(f"/{sequence}/00002.png" for sequence in drawn))
            new.writestr(name, old.read(name.replace("00002", "00004") if is_altered else name))
    assert_a_new_private_truth_changes_no_answer(world, altered)
    assert private_part(site) == drawn


def test_the_entry_is_picked_on_the_live_part_and_ranked_on_the_private_one_after_the_reveal(site):
    site.apply()
    organizer, fitted = site.organizer(), member(site, "Fitted")
    with site.db() as db:  # Planted results have their own names for sequences.
        site.phase(db).private_sequences = ["s2", "s3"]
        db.commit()
    entry = plant(site, "Fitted", [0.9, 0.9, 0.2, 0.2])
    plant(site, "Fitted", [0.5, 0.5, 0.95, 0.95])
    plant(site, "Honest", [0.7, 0.7, 0.6, 0.6])

    def board(person=site.anonymous, **query):
        entries = person.get(f"{PHASE}/leaderboard", **query)["entries"]
        return [(e["team"], e["scores"]["J-Mean"], e["live_rank"], e["moved"]) for e in entries]

    live = [("Fitted", 0.9, None, None), ("Honest", 0.7, None, None)]
    final = [("Honest", 0.6, 2, 1), ("Fitted", 0.2, 1, -1)]
    assert board() == board(organizer) == live
    assert (board(fitted, part="private"), board(organizer, part="private")) == ([], final)
    assert fitted.get(f"/submissions/{entry}", part="private")["scores"] is None

    with site.db() as db, pytest.raises(NeedsConfirmation, match=r"private part .* would be public at once"):
        reveal(db, None, site.phase(db))
    organizer.api.post(f"{PHASE}/reveal").raise_for_status()
    assert (board(), board(part="live"), board(sort="J-Mean")) == (final, live, final[::-1])
    assert fitted.api.patch(f"/submissions/{entry}", json={"listed": False}).json()["code"] == "entry_final"
    assert "down 1" in words(site.anonymous.browser.get(f"{PHASE}/leaderboard"))

    def rows(content):
        return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))

    first = rows(site.anonymous.api.get(f"{PHASE}/leaderboard.csv").content)[0]
    assert [first[key] for key in ("team", "part", "live_rank", "moved")] == ["Honest", "private", "2", "1"]
    first = rows(organizer.api.get(f"{PHASE}/submissions.csv").content)[0]
    assert (float(first["J-Mean"]), float(first["private J-Mean"])) == (0.9, 0.2)
    archive = zipfile.ZipFile(io.BytesIO(organizer.api.get("/challenges/davis/site.zip").content))
    leaders = {rows(archive.read(name))[0]["team"] for name in archive.namelist() if name.endswith(".csv")}
    assert leaders == {"Honest", "Fitted"}


def test_the_draw_survives_the_file_the_form_and_an_export(make_site, tmp_path):
    site = make_site()
    synthetic.write_truth(
        synthetic.make_scene(5, sequences=20, frames=3, width=48, height=32), tmp_path / "t.zip"
    )
    keys = {"private_share": 0.7, "truth": {"path": str(tmp_path / "t.zip")}}
    site.apply(**keys)
    organizer, drawn = site.organizer(), private_part(site)
    assert len(drawn) == 14
    site.apply(**keys)
    assert send(organizer, organizer.browser.get(SETTINGS), "Save", title="Renamed").status_code == 200
    assert private_part(site) == drawn

    exported = organizer.api.get("/challenges/davis/file").text
    site.apply(challenge={"slug": "copy", "tracks": yaml.safe_load(exported)["tracks"]})
    assert private_part(site, "copy/main/dev") == drawn

    send(organizer, organizer.browser.get(SETTINGS), "Save", private_share="0.5")
    assert len(private_part(site)) == 10 and set(private_part(site)) < set(drawn)
    send(
        organizer,
        organizer.browser.get(SETTINGS),
        "Save",
        private_share="",
        private_sequences=", ".join(drawn[:2]),
    )
    assert private_part(site) == drawn[:2]


@pytest.mark.both_databases
def test_a_backup_holds_the_draw_and_both_parts(site, make_site, tmp_path):
    restored = make_site(data_dir=tmp_path / "restored", database_url=f"sqlite:///{tmp_path}/restored.db")
    migrate(restored.backend.engine)
    site.apply(private_share=0.5)
    organizer = site.organizer()
    sent = member(site, "A").submit()["id"]
    back_up(site.backend, tmp_path / "backup.zip")
    restore(restored.backend, tmp_path / "backup.zip")

    assert private_part(restored) == private_part(site)
    organizer = Person(restored, token=organizer.token)
    results, truth = site.samples.results(), site.samples.truth()
    assert_parts_equal_local_scores(restored, organizer, sent, results, truth, "semi-supervised")


def test_the_draw_that_a_page_asks_about_is_the_one_that_is_saved(site):
    site.apply()
    organizer = site.organizer()
    member(site, "A").submit()
    asked = send(organizer, organizer.browser.get(SETTINGS), "Save", private_share="0.5")
    send(organizer, asked, "Go ahead")
    assert f"no longer secret: {', '.join(private_part(site))}." in words(asked)


def test_hiding_the_scores_first_does_not_make_live_sequences_secret_again(site):
    site.apply()
    organizer = site.organizer()
    member(site, "A").submit()
    change(organizer, scores="hidden").raise_for_status()
    was_live = names_of(site)[0]
    asked = change(organizer, private_sequences=[was_live])
    assert asked.status_code == 409
    (consequence,) = asked.json()["consequences"]
    assert consequence.endswith(f"no longer secret if teams ever saw its scores: {was_live}.")


def test_a_draw_keeps_each_group_in_both_parts(site, tmp_path):
    kinds = [{"seen"}] * 8 + [{"unseen"}, {"seen", "unseen"}]
    groups = {str(place): frozenset(kind) for place, kind in enumerate(kinds)}
    for share in (0.01, 0.5, 0.99):
        private = set(draw(groups, share, "seed"))
        assert len(private & {"8", "9"}) == 1 and 0 < len(private - {"8", "9"}) < 8

    assert draw(groups, 0.5, "seed") != draw(groups, 0.5, "another seed")

    scene = synthetic.make_scene(4, sequences=4, frames=11, width=48, height=32)
    clips = {name: np.stack(list(masks)) for name, masks in synthetic.true_clips(scene).items()}
    synthetic.write_files(example_truth(protocol_of("youtube-vos"), clips), tmp_path / "groups.zip")
    keys = {
        "track": {"protocol": "youtube-vos"},
        "truth": {"path": str(tmp_path / "groups.zip"), "set": None},
    }
    site.apply(private_share=0.99, **keys)
    names = list(clips)
    assert [len({*names[kind::2]} & {*private_part(site)}) for kind in (0, 1)] == [1, 1]
    with pytest.raises(AppError, match="would have no sequence of the group"):
        site.apply(private_sequences=names[::2], **keys)


def test_a_part_that_cannot_be_or_would_not_be_secret_is_refused(site):
    site.apply()
    names = names_of(site)
    for keys, cause in (
        ({"private_sequences": ["absent"]}, "has no sequence absent"),
        ({"private_sequences": names}, "each need at least one"),
        ({"private_sequences": [7]}, "has no sequence 7"),
        ({"private_sequences": names[:1], "private_share": 0.5}, "clear the other"),
        ({"private_share": 70}, "below 1"),
        ({"private_share": 0.5, "truth": {"public": True}}, "needs a withheld truth"),
        ({"private_share": 0.5, "track": {"protocol": "interactive"}}, "can have no private part"),
        ({"phases": {"dev": {"private_share": 0.5}, "open": {}}}, "tells of them before the reveal"),
        (
            {"phases": {"dev": {"private_share": 0.5}, "b": {"private_share": 0.5, "reveal_at": YESTERDAY}}},
            "tells of",
        ),
    ):
        with pytest.raises(AppError, match=cause):
            site.apply(**keys)
    site.apply(phases={"dev": {"private_share": 0.5}, "twin": {"private_share": 0.5}})
    assert private_part(site) == private_part(site, "davis/main/twin")


@pytest.mark.slow
def test_the_same_holds_for_average_precision(site, tmp_path):
    videos, truths, sent = instances.random_tracks(3)
    truth = instances.write_truth(tmp_path / "tracks.zip", instances.truth_document(videos, truths))
    keys = {"truth": {"path": str(truth), "set": None}, "track": {"protocol": "youtube-vis"}}
    private = [video["file_names"][0].rpartition("/")[0] for video in videos[4:]]

    class Tracks(World):
        def apply(self):
            site.apply(detail="objects", decimals=6, private_sequences=private, **keys)

        def _enter(self, person, quality):
            kept = json.dumps(instances.as_json(sent[: int(len(sent) * quality)]))
            return person.submit(write_zip(tmp_path / f"{quality}.zip", {"results.json": kept}))["id"]

    world = Tracks(site)
    organizer, results = world.people["organizer"], tmp_path / "0.83.zip"
    assert_parts_equal_local_scores(site, organizer, world.submission, results, truth, "youtube-vis")

    private_ids = {video["id"] for video in videos[4:]}
    altered = [t | {"category_id": 4} if t["video_id"] in private_ids else t for t in truths]
    document = instances.truth_document(videos, altered)
    assert_a_new_private_truth_changes_no_answer(world, instances.write_truth(tmp_path / "new.zip", document))

"""What a team may keep on the server."""

import io
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import update

from maskboard.app.operations.backups.backup import back_up
from maskboard.app.operations.backups.restore import restore
from maskboard.app.operations.schema import migrate
from maskboard.app.submissions.models import Submission
from maskboard.worker.housekeeping import tidy
from tests.support.samples import PHASE
from tests.support.site import Person
from tests.support.tus import TUS, begin, send, use

SIZE = 200_000


@pytest.fixture
def site(make_site):
    """A team has room for three zips."""
    site = make_site(team_storage_bytes=3 * SIZE)
    site.apply(max_submissions=20)
    return site


@pytest.fixture
def zip_of(samples, tmp_path):
    def padded(name, source=None, size=SIZE):
        content = io.BytesIO((source or samples.results()).read_bytes())
        with zipfile.ZipFile(content, "a") as archive:
            archive.comment = name.encode()
        (tmp_path / name).write_bytes(content.getvalue().rjust(size, b"\0"))
        return tmp_path / name

    return padded


def cancelled(team, path):
    id_ = team.upload(path).json()["id"]
    team.api.post(f"/submissions/{id_}/cancel").raise_for_status()
    return id_


def downloads(team, *ids):
    return [team.api.get(f"/submissions/{id_}/file").status_code for id_ in ids]


def counted_bytes(site):
    [team] = site.organizer().get("/challenges/davis/storage")["items"]
    return team["used_bytes"]


def stored_bytes(site):
    return sum(path.stat().st_size for path in site.settings.data_dir.glob("files/submissions/*"))


def test_zips_without_a_score_make_room_oldest_first_and_scored_ones_never(site, zip_of):
    team, organizer = site.user("team-a"), site.organizer()
    scored = team.submit(zip_of("scored"))["id"]
    invalid = team.submit(zip_of("invalid", site.samples.invalid()))["id"]
    withdrawn = cancelled(team, zip_of("withdrawn"))

    assert team.upload(zip_of("huge", size=2 * SIZE + 1)).json()["code"] == "storage_quota"
    assert downloads(team, scored, invalid, withdrawn) == [200, 200, 200]  # a refusal removes nothing
    waiting = team.upload(zip_of("waiting")).json()["id"]
    assert downloads(team, scored, invalid, withdrawn) == [200, 410, 200]
    assert "make room" in team.browser.get(f"/submissions/{invalid}/file").text

    assert team.upload(zip_of("third")).status_code == 202
    refused = team.upload(zip_of("fourth"))
    assert (refused.status_code, refused.json()["code"]) == (403, "storage_quota")
    assert (downloads(team, scored, waiting, withdrawn), stored_bytes(site)) == ([200, 200, 410], 3 * SIZE)
    assert team.get(f"{PHASE}/quota")["used"] == 3

    with site.db() as db:
        db.execute(update(Submission).filter_by(public_id=withdrawn).values(status="failed"))
        db.commit()
    assert organizer.api.post(f"/submissions/{withdrawn}/retry").json()["code"] == "file_removed"

    assert site.user("rival").upload(zip_of("rival")).status_code == 202
    use_by_team = [{"team": "team-a", "used_bytes": 3 * SIZE}, {"team": "rival", "used_bytes": SIZE}]
    assert organizer.get("/challenges/davis/storage")["items"] == use_by_team
    assert organizer.get("/challenges/davis/storage", offset=1)["items"] == use_by_team[1:]
    assert organizer.get("/challenges/davis/dashboard")["storage"] == use_by_team
    assert (
        "<bdi>rival</bdi>"
        in organizer.browser.get("/challenges/davis/dashboard").text.partition("<h2>Storage")[2]
    )
    assert "100% full" in organizer.browser.get("/challenges/davis/storage").text


def test_every_members_unfinished_uploads_count_once(site, zip_of):
    first, second = site.user("first"), site.user("second")
    site.team("Ours", first, second)
    with ThreadPoolExecutor(6) as pool:
        begun = list(pool.map(lambda person: begin(person.api, SIZE), [first, second] * 3))
    assert sorted(answer.status_code for answer in begun) == [201] * 3 + [403] * 3
    assert first.upload(zip_of("plain")).json()["code"] == "storage_quota"

    url = next(answer.headers["Location"] for answer in begun if answer.is_success)
    assert {person.api.delete(url, headers=TUS).status_code for person in (first, second)} == {204, 404}
    assert use(first.api, send(first.api, zip_of("fits exactly").read_bytes())).status_code == 202
    assert counted_bytes(site) == 3 * SIZE


def test_a_lower_limit_removes_nothing_by_itself(site, make_site, zip_of):
    team = site.user("team-a")
    team.submit(zip_of("scored"))
    cancelled(team, zip_of("withdrawn"))
    smaller = make_site(team_storage_bytes=SIZE)
    with smaller.db() as db:
        tidy(db)
    assert Person(smaller, token=team.token).upload().json()["code"] == "storage_quota"
    assert stored_bytes(site) == 2 * SIZE


def test_a_backup_copes_with_parts_and_with_zips_removed_before_and_during_it(
    site, make_site, zip_of, tmp_path
):
    team = site.user("team-a")
    before, during, kept = (cancelled(team, zip_of(name)) for name in ("before", "during", "kept"))
    send(team.api, bytes(SIZE))

    def make_room_after_the_truth(done, _total):
        if done == 1:
            begin(team.api, SIZE).raise_for_status()

    manifest = back_up(site.backend, tmp_path / "backup.zip", progress=make_room_after_the_truth)
    assert (len(manifest.removed), manifest.left_out) == (1, [])

    restored = make_site(data_dir=tmp_path / "restored", database_url=None)
    migrate(restored.backend.engine)
    restore(restored.backend, tmp_path / "backup.zip")
    team = Person(restored, token=team.token)
    assert downloads(team, before, during, kept) == [410, 410, 200]
    assert counted_bytes(restored) == stored_bytes(restored) == SIZE

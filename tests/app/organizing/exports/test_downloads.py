import csv
import hashlib
import io
import random
import zipfile

import pytest
from sqlalchemy import select

from maskboard.app.kit.stores import CHUNK
from maskboard.app.organizing.exports import spreadsheets
from maskboard.app.organizing.exports.zips import entries_zip
from maskboard.app.submissions.models import Submission
from maskboard.app.teams.viewers import Viewer
from tests.support.samples import PHASE
from tests.support.services import S3

DAVIS = "/challenges/davis"
FORMATS = ("csv", "json", "tex")


def table(data):
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"), newline="")))


def enter(site, name, quality, **fields):
    member = site.user(f"member-{quality}")
    site.team(name, member)
    return member, member.submit(site.samples.results(quality), **fields)


def test_every_format_holds_the_leaderboard_as_the_viewer_sees_it(site):
    site.apply(decimals=2)
    organizer = site.organizer()
    enter(site, "=分割", 0.9, method="R&D")
    enter(site, "team-b", 0.5)
    public, exact = (person.get(f"{PHASE}/leaderboard")["entries"] for person in (site.anonymous, organizer))
    assert public != exact
    for person, query, entries in (
        (site.anonymous, "", public),
        (site.anonymous, "?rounded=false", public),
        (organizer, "?rounded=true", public),
        (organizer, "", exact),
    ):
        for client in person.api, person.browser:
            as_csv, as_json, as_tex = (client.get(f"{PHASE}/leaderboard.{kind}{query}") for kind in FORMATS)
            assert as_json.json()["entries"] == entries
            rows, scores = table(as_csv.content), entries[0]["scores"]
            assert [(row["rank"], row["team"]) for row in rows] == [("1", "'=分割"), ("2", "team-b")]
            assert {name: float(rows[0][name]) for name in scores} == scores
            (line,) = (line for line in as_tex.text.splitlines() if r"R\&D" in line)
            cells = line.removesuffix(r" \\").replace("$-$", "-").split(" & ")
            assert [float(cell) for cell in cells[3:]] == [scores[name] for name in as_json.json()["columns"]]
    assert as_csv.headers["Content-Disposition"] == 'attachment; filename="davis-main-dev-leaderboard.csv"'


@pytest.mark.parametrize("scores", ["own", "hidden"])
def test_a_hidden_board_gives_nothing_until_its_reveal(site, scores):
    site.apply(scores=scores, reveal_at="2999-01-01T00:00:00Z")
    member, _ = enter(site, "team-a", 0.9)
    for person in site.anonymous, member:
        for kind in FORMATS:
            for query in "", "?rounded=true":
                assert (
                    person.api.get(f"{PHASE}/leaderboard.{kind}{query}").json()["code"]
                    == "leaderboard_hidden"
                )
                assert person.browser.get(f"{PHASE}/leaderboard.{kind}{query}").status_code == 403
    preview = site.organizer().api.get(f"{PHASE}/leaderboard.csv?rounded=true").content
    site.apply(scores=scores, reveal_at="2020-01-01T00:00:00Z")
    assert site.anonymous.api.get(f"{PHASE}/leaderboard.csv").content == preview
    assert [row["team"] for row in table(preview)] == ["team-a"]


def test_every_submission_comes_once_whatever_the_batches(site, monkeypatch):
    site.apply(phases={"dev": {}, "final": {}})
    organizer, team = site.organizer(), site.user("team-a")
    assert table(organizer.api.get(f"{PHASE}/submissions.csv").content) == []
    sent = [team.submit(method="@home"), team.submit(site.samples.invalid())]
    team.submit(phase=PHASE.replace("dev", "final"))
    sent += [team.upload(site.samples.results(seed=seed)).json() for seed in (1, 2)]
    for batch in 2, 3, 500:
        monkeypatch.setattr(spreadsheets, "BATCH", batch)
        rows = table(organizer.api.get(f"{PHASE}/submissions.csv").content)
        assert [(row["submission_id"], row["status"]) for row in rows] == [
            (s["id"], s["status"]) for s in sent
        ]
    exact = organizer.get(f"/submissions/{sent[0]['id']}")["scores"]["global"]["J&F-Mean"]
    assert (rows[0]["method"], float(rows[0]["J&F-Mean"]), rows[0]["counts"]) == ("'@home", exact, "true")
    assert (rows[1]["J&F-Mean"], rows[1]["counts"]) == ("", "false")


def test_the_entries_are_each_ranked_teams_own_bytes(site):
    site.apply()
    organizer = site.organizer()
    member, best = enter(site, "../..\\分割: con", 0.9)
    member.submit(site.samples.results(0.2))
    _, second = enter(site, "***", 0.5)
    files = {"file": site.samples.results(0.7).read_bytes()}
    assert organizer.api.post(f"{PHASE}/baselines", files=files, data={"name": "Flow"}).status_code == 202
    site.work()
    names = [f"001-分割-con-{best['id']}.zip", f"002-team-{second['id']}.zip"]
    with zipfile.ZipFile(io.BytesIO(organizer.api.get(f"{PHASE}/entries.zip").content)) as archive:
        assert archive.namelist() == [*names, "index.csv"]
        for row, quality in zip(table(archive.read("index.csv")), (0.9, 0.5), strict=True):
            assert archive.read(row["file"]) == site.samples.results(quality).read_bytes()
            assert row["sha256"] == hashlib.sha256(archive.read(row["file"])).hexdigest()

    with site.db() as db:
        site.backend.store.delete(db.scalar(select(Submission).filter_by(public_id=best["id"])).file.key)
    with zipfile.ZipFile(io.BytesIO(organizer.browser.get(f"{PHASE}/entries.zip").content)) as archive:
        assert archive.namelist() == [names[1], "index.csv"]
        assert "Missing" in table(archive.read("index.csv"))[0]["note"]


@pytest.fixture(params=["folder", pytest.param("bucket", marks=pytest.mark.slow)])
def storage_url(request, monkeypatch):
    if request.param == "folder":
        yield None
        return
    with S3() as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server.create_bucket()


def test_entries_stream_in_small_chunks_with_no_connection(make_site, storage_url, tmp_path, monkeypatch):
    site = make_site(storage_url=storage_url)
    site.apply()
    large = tmp_path / "large.zip"
    large.write_bytes(site.samples.results().read_bytes())
    with zipfile.ZipFile(large, "a") as archive:
        archive.writestr("weights.bin", random.Random(0).randbytes(12 * CHUNK))
    assert site.user("team-a").submit(large)["status"] == "finished"
    with site.db() as db:
        phase, organizer = site.phase(db), db.scalar(select(Submission)).user
        chunks = entries_zip(db, phase, Viewer(phase.challenge, organizer, is_organizer=True))
    assert max(map(len, chunks)) < 3 * CHUNK

    read, connections = site.backend.store.read, set()

    def watched(key):
        for chunk in read(key):
            connections.add(site.backend.engine.pool.checkedout())
            yield chunk

    monkeypatch.setattr(site.backend.store, "read", watched)
    with zipfile.ZipFile(io.BytesIO(site.organizer().api.get(f"{PHASE}/entries.zip").content)) as archive:
        assert archive.read(archive.namelist()[0]) == large.read_bytes()
    assert connections == {0}


def test_every_listed_export_can_be_fetched(site):
    site.apply()
    organizer = site.organizer()
    listed = organizer.get(f"{DAVIS}/exports")
    assert site.anonymous.browser.get(listed["phases"][0].pop("embed")).status_code == 200  # It is a page.
    urls = [url for url in (*listed.values(), *listed["phases"][0].values()) if str(url).startswith("http")]
    assert len(urls) == 8
    page = organizer.browser.get(f"{DAVIS}/exports").text
    for url in urls:
        path = url.partition("/api/v1")[2]
        assert f'href="{path}"' in page
        for answer in organizer.api.get(url), organizer.browser.get(path):
            assert answer.status_code == 200 and "attachment" in answer.headers["Content-Disposition"], url


def test_archiving_closes_every_phase_until_it_is_undone(site):
    site.apply(phases={"dev": {"allow_shared_truth": True}, "final": {"scores": "hidden"}})
    organizer, team, final = site.organizer(), site.user("team-a"), PHASE.replace("dev", "final")
    team.submit()
    assert (
        team.api.post(f"{DAVIS}/archive").status_code == team.post_form(f"{DAVIS}/archive").status_code == 403
    )
    assert "Every phase is closed" in organizer.post_form(f"{DAVIS}/archive").text
    assert organizer.api.post(f"{DAVIS}/archive").json()["archived_at"]
    for phase in PHASE, final:
        assert team.upload(site.samples.results(seed=1), phase).json()["code"] == "phase_closed"
    assert site.anonymous.get(f"{PHASE}/leaderboard")["total"] == 1
    assert site.anonymous.get(f"{final}/leaderboard")["hidden"]
    assert team.api.post(f"{DAVIS}/unarchive").status_code == 403
    assert organizer.api.post(f"{DAVIS}/unarchive").json()["archived_at"] is None
    assert team.upload(site.samples.results(seed=1)).status_code == 202
    events = organizer.get(f"{DAVIS}/audit", actor="organizer")["items"]
    assert [event["action"] for event in events] == ["challenge.unarchived", "challenge.archived"]

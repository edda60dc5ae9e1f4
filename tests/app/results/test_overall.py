"""Boards over several phases."""

import io
import zipfile
from statistics import fmean

import pytest
import yaml
from playwright.sync_api import expect

from maskboard.app.kit.errors import InvalidInput
from tests.support.browser import log_in, serious_violations

DAVIS = "/challenges/davis"
PARTS = ["main/a", "main/b"]
BOARDS = [
    {"slug": "mean", "title": "By mean", "phases": PARTS, "by": "mean"},
    {"slug": "ranks", "title": "By rank", "phases": PARTS, "by": "mean_rank"},
]


def apply(site, boards=BOARDS, **second):
    shared = {"allow_shared_truth": True}
    site.apply(challenge={"overall": boards}, phases={"a": shared, "b": shared | second})


def enter(site):
    for name, qualities in {"ada": (0.9, 0.5), "bob": (0.8, 0.8), "cy": (0.99,)}.items():
        user = site.user(name)
        for phase, quality in zip("ab", qualities, strict=False):
            user.upload(
                site.samples.results(quality), f"{DAVIS}/tracks/main/phases/{phase}"
            ).raise_for_status()
    site.work()


@pytest.mark.both_databases
def test_it_is_the_mean_of_the_parts_boards_and_hidden_while_one_is(site):
    apply(site, scores="hidden")
    enter(site)
    visitor, organizer, url = site.anonymous, site.organizer(), f"{DAVIS}/overall/mean"
    assert (visitor.get(url)["hidden"], visitor.get(url)["entries"]) == (True, [])
    assert visitor.api.get(f"{url}/leaderboard.csv").json()["code"] == "leaderboard_hidden"
    assert "<bdi>bob" not in organizer.browser.get(f"{url}/embed").text + visitor.browser.get(url).text
    assert "davis-site/overall-1-mean.csv" not in site_of(organizer).namelist()
    preview = organizer.get(url)

    apply(site)
    board = visitor.get(url)
    assert board == preview
    scores = {}
    for part in PARTS:
        own = visitor.get(f"{DAVIS}/tracks/main/phases/{part[-1]}/leaderboard")
        for entry in own["entries"]:
            scores.setdefault(entry["team"], {})[part] = entry["scores"][own["ranked_by"]]
    assert {
        e["team"]: {key: part["score"] for key, part in e["parts"].items()} for e in board["entries"]
    } == scores
    assert [(e["rank"], e["team"], e["score"], e["lacks"]) for e in board["entries"]] == [
        (1, "bob", round(fmean(scores["bob"].values()), 3), []),
        (2, "ada", round(fmean(scores["ada"].values()), 3), []),
        (None, "cy", None, ["main/b"]),
    ]
    by_rank = visitor.get(f"{DAVIS}/overall/ranks")["entries"]
    assert [(e["rank"], e["team"], e["score"]) for e in by_rank] == [
        (1, "ada", 2),
        (1, "bob", 2),
        (None, "cy", None),
    ]
    csv = visitor.api.get(f"{url}/leaderboard.csv").content
    assert csv.decode().splitlines()[1].startswith(f"1,bob,{board['entries'][0]['score']},")
    assert "1 & bob & " in visitor.api.get(f"{url}/leaderboard.tex").text
    embed = visitor.browser.get(f"{url}/embed").text
    assert "<bdi>bob" in embed and "J&amp;F (rank)" in embed
    assert site_of(organizer).read("davis-site/overall-1-mean.csv") == csv
    assert yaml.safe_load(organizer.api.get(f"{DAVIS}/file").text)["overall"] == BOARDS


def test_it_follows_the_live_part_and_then_the_private_one(site):
    def scores(reveal_at):
        parts = {"private_share": 0.5, "closes_at": reveal_at, "reveal_at": reveal_at}
        apply(site, **parts)
        if reveal_at > "2100":
            enter(site)
        own = site.anonymous.get(f"{DAVIS}/tracks/main/phases/b/leaderboard")
        board = site.anonymous.get(f"{DAVIS}/overall/mean")
        shown = {e["team"]: e["parts"]["main/b"]["score"] for e in board["entries"] if e["rank"]}
        assert shown == {entry["team"]: entry["scores"][own["ranked_by"]] for entry in own["entries"]}
        assert any("live part" in caveat for caveat in board["caveats"]) == (own["part"] == "live")
        return shown

    assert scores("2999-01-01T00:00:00Z") != scores("2001-01-01T00:00:00Z")


def site_of(organizer):
    return zipfile.ZipFile(io.BytesIO(organizer.api.get(f"{DAVIS}/site.zip").content))


def test_a_board_that_makes_no_sense_is_refused(site):
    with pytest.raises(InvalidInput, match="needs the phase main/c"):
        apply(site, [BOARDS[0] | {"phases": ["main/c"]}])
    apply(site)
    api = site.organizer().api
    assert "needs the phase main/b" in api.delete(f"{DAVIS}/tracks/main/phases/b").json()["detail"]
    decay = {"slug": "decay", "title": "Decay", "protocol": "semi-supervised", "rank_by": "J-Decay"}
    api.post(f"{DAVIS}/tracks", json=decay).raise_for_status()
    api.post(f"{DAVIS}/tracks/decay/phases", json={"slug": "a", "title": "A"}).raise_for_status()
    mixed = [board | {"phases": ["main/a", "decay/a"]} for board in BOARDS]
    assert "cannot take a mean" in api.patch(f"{DAVIS}/settings", json={"overall": mixed}).json()["detail"]
    assert api.patch(f"{DAVIS}/settings", json={"overall": mixed[1:]}).json()["overall"] == mixed[1:]


@pytest.mark.slow
def test_an_organizer_adds_a_board_and_hosts_a_file_in_a_browser(site, deployment, browser, tmp_path):
    apply(site, [])
    enter(site)
    site.organizer()
    deployment.serve("--no-worker", data_dir=site.settings.data_dir, database_url=site.settings.database_url)
    page = browser.new_page(base_url=deployment.url)

    def look(name):
        for width in (1200, 390):
            page.set_viewport_size({"width": width, "height": 700})
            page.screenshot(path=tmp_path / f"{name}-{width}.png", full_page=True)
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        assert serious_violations(page) == []

    page.goto(f"{DAVIS}/overall")
    log_in(page, "organizer")
    page.get_by_label("Title").fill("All parts")
    page.get_by_label("Main / A").check()
    page.get_by_label("Main / B").check()
    page.get_by_role("button", name="Save the board").click()
    page.get_by_role("link", name="Edit All parts").click()
    page.get_by_label("Title").fill("Both parts")
    page.get_by_role("button", name="Save the board").click()
    expect(page.get_by_text("Saved.")).to_be_visible()
    look("editor")
    page.get_by_role("link", name="Both parts", exact=True).last.click()
    expect(page.get_by_role("row").last).to_contain_text("no entry")
    look("overall")

    page.goto(f"{DAVIS}/hosting")
    page.locator("[type=file]").set_input_files(site.samples.truth())
    page.get_by_role("button", name="Host the file").click()
    page.get_by_role("button", name="Go ahead").click()
    page.locator("summary", has_text=site.samples.truth().name).click()
    page.locator("#title-1").fill("Every mask")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Saved.")).to_be_visible()
    look("hosting")
    page.get_by_role("link", name="Data").first.click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Every mask").click()
    assert download.value.path().read_bytes() == site.samples.truth().read_bytes()
    look("data")

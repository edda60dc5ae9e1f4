import io
import zipfile
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import pytest

from tests.support.browser import serious_violations
from tests.support.samples import PHASE

DAVIS = "/challenges/davis"
FINAL = PHASE.replace("dev", "final")
PAGES = {
    "description": f"See the [rules]({DAVIS}/rules), [sign up](/signup) and [DAVIS](https://example.org/).",
    "data": f"![A frame](/static/icon.svg) [Dev](http://testserver{PHASE}/leaderboard) <script>x</script>",
    "rules": "# Fair play\n\nOne [team](team) each.",
}


def apply(site, terms="", **final):
    phases = {"dev": {"allow_shared_truth": True}, "final": {"scores": "own", "decimals": 5, **final}}
    site.apply(challenge=PAGES | {"terms": terms}, phases=phases)


def exported(organizer):
    answer = organizer.api.get(f"{DAVIS}/site.zip")
    assert answer.status_code == 200, answer.text
    return zipfile.ZipFile(io.BytesIO(answer.content))


def all_text(archive):
    return "".join(archive.read(name).decode() for name in archive.namelist())


def test_it_holds_just_what_the_public_sees(site):
    apply(site)
    organizer = site.organizer()
    public = site.user("team-a").submit()
    secret = site.user("team-secret").submit(site.samples.results(0.6), FINAL)
    score = f"{secret['scores']['global']['J&F-Mean']:.5f}"
    exact = organizer.get(f"/submissions/{public['id']}")["scores"]["global"]["J&F-Mean"]

    archive = exported(organizer)
    assert not any(
        hidden in all_text(archive) for hidden in (score, "team-secret", secret["id"], str(exact)[:7])
    )
    assert archive.read("davis-site/leaderboard-1-main-dev.csv") == (
        site.anonymous.api.get(f"{PHASE}/leaderboard.csv").content
    )
    assert "is still hidden" in organizer.browser.get(f"{DAVIS}/exports").text

    apply(site, reveal_at="2020-01-01T00:00:00Z")
    assert all(shown in all_text(exported(organizer)) for shown in (score, "team-secret", secret["id"]))
    assert "is still hidden" not in organizer.browser.get(f"{DAVIS}/exports").text


def test_a_draft_has_no_site(site):
    site.apply()
    organizer = site.organizer()
    with site.db() as db:
        site.phase(db).challenge.published = False
        db.commit()
    assert organizer.api.get(f"{DAVIS}/site.zip").json()["code"] == "draft"
    assert "site.zip" not in organizer.browser.get(f"{DAVIS}/exports").text


@pytest.mark.slow
def test_it_opens_from_disk_with_no_dead_link(site, browser, tmp_path):
    apply(site)
    site.user("team-a").submit(method="<b>分割</b>", paper_url="https://example.org/paper")
    apply(site, terms="Research use only.")
    archive = exported(site.organizer())
    assert "testserver" not in all_text(archive)
    archive.extractall(tmp_path / "a folder")
    root = tmp_path / "a folder/davis-site"

    page, fetched, outside = browser.new_page(), [], set()
    page.on("request", lambda request: fetched.append(request.url))
    waiting, reached, words = [root / "index.html"], {root / "index.html"}, ""
    while waiting:
        page.goto(waiting.pop().as_uri())
        assert page.evaluate("getComputedStyle(document.body).display") == "flex"  # the style sheet loaded
        assert serious_violations(page) == []
        words += page.inner_text("body")
        for url in page.eval_on_selector_all("[href], [src]", "all => all.map(one => one.href || one.src)"):
            if not url.startswith("file:"):
                outside.add(url)
            elif (path := Path(url2pathname(urlsplit(url).path))) not in reached:
                reached.add(path)
                waiting += [path] if path.suffix == ".html" else []
    assert reached == set(root.iterdir())
    assert outside == {"https://example.org/", "https://example.org/paper"}
    assert all(url.startswith(root.as_uri()) for url in fetched)
    for text in ("<b>分割</b>", "<script>x</script>", "Research use only.", "This leaderboard is hidden"):
        assert text in words

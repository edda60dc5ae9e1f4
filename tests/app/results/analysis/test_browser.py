import pytest
from playwright.sync_api import expect

from tests.support.browser import serious_violations
from tests.support.pages import page_of, serve
from tests.support.samples import PHASE

pytestmark = pytest.mark.slow


@pytest.fixture
def served(site, deployment):
    site.apply(detail="frames", truth={"public": True})
    return serve(site, deployment)


def test_tables_sort_and_frames_scrub_with_and_without_scripts(site, served, browser):
    team = site.user("team-a")
    path = "/submissions/" + team.upload().json()["id"]
    page, faults = page_of(browser, served, team), []
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", faults.append)
    page.goto(path)
    site.work()

    objects = page.get_by_role("region", name="Scores by object")  # arrives without a reload
    objects.get_by_role("button", name="J&F").click()
    scores = [float(text) for text in objects.locator("td.score-bar").all_inner_texts()]
    assert scores == sorted(scores) != [o["J&F-Mean"] for o in team.get(path)["scores"]["objects"].values()]

    page.get_by_role("navigation", name="Sequences").get_by_role("link").first.click()
    for key, frame in (("End", 4), ("ArrowLeft", 3), ("Home", 1)):
        page.get_by_role("slider").press(key)
        expect(page.locator(".viewer figcaption")).to_contain_text(f"Frame {frame}")
    expect(page.locator(".viewer img")).to_have_js_property("naturalWidth", 96)
    page.get_by_role("button", name="Play").click()
    expect(page.get_by_role("slider")).not_to_have_value("0")
    assert faults == []

    plain, pictures = page_of(browser, served, team, java_script_enabled=False), []
    plain.on("request", lambda request: "/frames/" in request.url and pictures.append(request.url))
    plain.goto(page.url.partition("?")[0] + "?frame=1")
    assert len(pictures) == 1
    plain.get_by_role("link", name="Next").click()
    expect(plain.locator(".viewer figcaption")).to_contain_text("Frame 2")
    plain.get_by_role("slider").press("End")
    plain.get_by_role("button", name="Show").click()
    expect(plain.locator(".viewer figcaption")).to_contain_text("Frame 4")


def test_the_worst_object_opens_at_its_own_worst_frame_and_the_address_follows(site, served, browser):
    team = site.user("team-a")
    path = "/submissions/" + team.submit(site.samples.results(0.5))["id"]
    row = team.get(f"{path}/analysis")["worst_objects"][0]
    name, _, object_id = row.rpartition("_")
    (curve,) = team.get(f"{path}/sequences/{name}", object_id=object_id)["objects"]
    worst = min((1, 2, 3, 4), key=lambda frame: curve["J"][frame - 1] + curve["F"][frame - 1])
    page = page_of(browser, served, team)
    page.goto(path)
    page.get_by_role("region", name="Worst objects").get_by_role("link").first.click()

    def expect_frame(frame):
        expect(page.locator(".viewer figcaption")).to_contain_text(f"{row}, frame {frame}")
        expect(page).to_have_url(f"{served}{path}/sequences/{name}?object_id={object_id}&frame={frame}")

    expect_frame(worst)
    page.get_by_role("slider").press("Home")
    page.get_by_role("button", name="Next").click()
    expect_frame(2)
    page.reload()
    for key, frame in (("ArrowRight", 3), ("ArrowRight", 4), ("ArrowRight", 4), ("ArrowLeft", 3)):
        page.keyboard.press(key)
        expect_frame(frame)
    page.get_by_role("button", name="Previous").click()
    expect_frame(2)

    crowded = next(row for row in team.get(path)["scores"]["objects"] if row.endswith("_2"))
    page.goto(f"{path}/sequences/{crowded.removesuffix('_2')}")
    expect(page.locator(".viewer figcaption")).to_contain_text("Mean of all objects: J")
    page.get_by_label("Object", exact=True).select_option("2")
    page.get_by_role("button", name="Choose").click()
    expect(page.locator(".viewer figcaption")).to_contain_text(f"{crowded}, frame")
    expect(page.locator(".viewer figcaption")).not_to_contain_text("Mean")


def test_every_page_is_accessible_and_fits_a_phone(site, served, browser):
    a, b = (site.user(f"team-{n}").submit(site.samples.results(seed=n))["id"] for n in (0, 1))
    page = page_of(browser, served, site.organizer(), viewport={"width": 360, "height": 740})
    for path in (
        f"{PHASE}/leaderboard",
        f"{PHASE}/analysis",
        f"/submissions/{a}",
        f"/submissions/{a}/comparison?with={b}",
        f"/submissions/{a}/sequences/{site.samples.scene().videos[0].name}",
    ):
        assert page.goto(path).ok
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
        for scheme in ("light", "dark"):
            page.emulate_media(color_scheme=scheme)
            assert serious_violations(page) == [], (path, scheme)

"""An organizer gives a challenge its pages, and shows its leaderboard on another site."""

import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from tests.support.browser import serious_violations
from tests.support.pages import page_of, serve
from tests.support.pictures import picture
from tests.support.samples import PHASE

DAVIS = "/challenges/davis"
TEXT = r"""# How entries are scored

The overlap $\mathcal{J}=\frac{|M\cap G|}{|M\cup G|}$ counts for half. Prizes are $500 and $300.

$$
\begin{aligned}
\mathcal{F} &= \frac{2PR}{P+R} \\
\mathcal{J}\&\mathcal{F} &= \frac{1}{2N}\sum_{o=1}^{N}\left(\mathcal{J}_o+\mathcal{F}_o\right)
= \frac{\mathcal{J}_1+\mathcal{F}_1+\mathcal{J}_2+\mathcal{F}_2+\dots+\mathcal{J}_N+\mathcal{F}_N}{2N}
\end{aligned}
$$

![Two masks](overlap.png)
"""
READ = "url => fetch(url).then(answer => answer.json()).then(json => json.entries[0].team, () => 'refused')"


@contextmanager
def another_site(folder):
    """On another port, which is another origin to which the browser still sends our cookies."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def upload(page, button, name, content):
    form = page.locator("form", has=page.get_by_role("button", name=button))
    form.locator("[type=file]").set_input_files({"name": name, "mimeType": "image/png", "buffer": content})
    form.get_by_role("button", name=button).click()


def check(page):
    assert serious_violations(page) == []
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.mark.slow
def test_from_a_logo_to_a_frame_on_another_site(site, deployment, browser, tmp_path):
    site.apply(phases={"dev": {"allow_shared_truth": True}, "final": {"scores": "hidden"}})
    team, final = site.user("team-a"), PHASE.replace("dev", "final")
    team.submit()
    team.submit(phase=final)
    url = serve(site, deployment)
    page, complaints = page_of(browser, url, site.organizer(), viewport={"width": 390, "height": 800}), []
    page.on("console", lambda message: complaints.append(message.text))

    page.goto(f"{DAVIS}/pages")
    upload(page, "Set the logo", "logo.png", b"no picture")
    expect(page.get_by_role("alert")).to_contain_text("logo.png is damaged")
    upload(page, "Set the logo", "logo.png", picture(size=(300, 100)))
    expect(page.get_by_role("status")).to_have_text("The logo is set.")
    page.get_by_label("Title").fill("Evaluation")
    page.get_by_label("Text").fill(TEXT)
    page.get_by_role("button", name="Add the page").dblclick()
    expect(page.get_by_role("status")).to_contain_text("Upload the image overlap.png")
    page.goto(f"{DAVIS}/pages")
    upload(page, "Upload the image", "overlap.png", picture(colour="orchid", size=(900, 200)))
    expect(page.get_by_role("status")).to_contain_text("(overlap.png)")
    check(page)

    complaints.clear()
    page.get_by_label("Challenge", exact=True).get_by_role("link", name="Evaluation").click()
    page.wait_for_url("**/pages/evaluation")
    assert page.eval_on_selector_all("main img", "all => all.map(one => one.naturalWidth)") == [300, 900]
    above, below = (part.bounding_box() for part in page.locator("mfrac").first.locator("> *").all())
    assert above["y"] + above["height"] <= below["y"]
    assert complaints == []
    check(page)

    page.goto(f"{DAVIS}/exports")
    frames = page.locator("details code", has_text="<iframe").all_text_contents()
    frames += [frames[0].replace("<iframe", "<iframe sandbox"), frames[0].replace("/embed", "")]
    (tmp_path / "workshop").mkdir()
    (tmp_path / "workshop/index.html").write_text("".join(frames))
    with another_site(tmp_path / "workshop") as workshop:
        page.goto(workshop)
        public, blind, sandboxed, whole_page = (
            frame.content_frame() for frame in page.query_selector_all("iframe")
        )
        assert "team-a" in public.inner_text("table")
        assert "This leaderboard is hidden" in blind.inner_text("main")
        assert sandboxed.evaluate("getComputedStyle(document.body).display") == "flex"
        assert "team-a" not in whole_page.content()
        assert page.evaluate(READ, f"{url}/api/v1{PHASE}/leaderboard") == "team-a"
        assert page.evaluate(READ, f"{url}{final}/leaderboard.json") == "refused"
    page.goto(f"{PHASE}/leaderboard/embed")
    check(page)

"""Retakes the README's pictures from a fresh demo. It needs Playwright, and Chromium on the PATH."""

import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Page, expect, sync_playwright

DOCS = Path(__file__).parent.parent / "docs"
BOARD = "/challenges/demo/tracks/semi-supervised/phases/test-dev/leaderboard"


@contextmanager
def demo() -> Iterator[tuple[str, str]]:
    """Serve a demo from a temporary folder. Yields its address and the organizer's password."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [str(Path(sys.executable).with_name("maskboard")), "demo", "--port", str(port)]
    with tempfile.TemporaryDirectory() as folder:
        # The caller's own settings could name a real database.
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("MASKBOARD_")}
        settings = inherited | {"MASKBOARD_DATA_DIR": folder, "PYTHONUNBUFFERED": "1"}
        with subprocess.Popen(command, env=settings, stdout=subprocess.PIPE, text=True) as server:
            try:
                logins = (re.search(r"demo-organizer +password: (\S+)", line) for line in server.stdout or ())
                yield f"http://127.0.0.1:{port}", next(filter(None, logins))[1]
            finally:
                server.terminate()


def take_pictures(page: Page, password: str) -> None:
    page.goto(BOARD, wait_until="networkidle")
    expect(page.locator(".interval").first).to_be_visible(timeout=30_000)
    page.screenshot(path=DOCS / "leaderboard.png")

    page.get_by_role("link", name="Log in").click()
    page.get_by_label("User name").fill("demo-organizer")
    page.get_by_label("Password").fill(password)
    page.get_by_role("button", name="Log in").click()
    page.get_by_role("link", name="Synthetic Slate").first.click()
    worst_frame = page.locator(".picture figcaption a").first.get_attribute("href") or ""
    page.goto(worst_frame.partition("?")[0] + "?frame=3", wait_until="networkidle")  # with every object
    page.locator("main h2").first.evaluate("heading => scrollBy(0, heading.getBoundingClientRect().top - 24)")
    page.screenshot(path=DOCS / "viewer.png")


if __name__ == "__main__":
    with demo() as (url, password), sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        take_pictures(browser.new_page(base_url=url, viewport={"width": 1280, "height": 800}), password)

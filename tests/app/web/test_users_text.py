"""Names and descriptions in any script stay text, wherever they are shown."""

import csv
import io
import json
import re

import pytest

from maskboard.app.kit.logs import configure_logging
from maskboard.app.web.prose import markdown
from tests.support.paperwork import pdf
from tests.support.samples import PHASE
from tests.support.world import World, readable

HOSTILE = """<i x='1' y="2">{{7*7}} 队שלום🙂"""


@pytest.mark.slow
@pytest.mark.parametrize("interactive", [False, True])
def test_no_page_takes_users_text_for_markup(site, interactive):
    question = {"key": "a", "text": HOSTILE, "heading": HOSTILE, "on_board": True}
    questions = [question, question | {"key": "b", "type": "choice", "choices": [HOSTILE]}]
    world = World(site, interactive=interactive, text=HOSTILE, questions=questions, report="required")
    member, organizer = world.people["member"].api, world.people["organizer"].api
    answers = {"answers": {"a": HOSTILE, "b": HOSTILE}}
    member.patch(f"/submissions/{world.submission}", json=answers).raise_for_status()
    member.post(f"{PHASE}/report", files={"file": pdf()}).raise_for_status()
    organizer.post(
        "/challenges/davis/announcements", json={"title": HOSTILE, "text": HOSTILE}
    ).raise_for_status()
    shown_on = 0
    for role in ("member", "organizer", "admin"):
        for pattern, answer in world.fetch_everything(role).items():
            assert answer.status_code < 500, pattern
            assert all(value.isascii() and value.isprintable() for value in answer.headers.values())
            if "html" in answer.headers.get("content-type", ""):
                assert "<i x" not in answer.text, pattern
                assert "&amp;lt;" not in answer.text, pattern
                shown_on += "{{7*7}} 队שלום🙂" in answer.text
    assert shown_on > 40
    [entry, _] = site.anonymous.get(f"{PHASE}/leaderboard")["entries"]
    assert (entry["team"], entry["method"]) == (f"Ours{HOSTILE}", f"Method{HOSTILE}")
    table = readable(site.anonymous.api.get(f"{PHASE}/leaderboard.csv"))
    assert f"Ours{HOSTILE}" in list(csv.reader(io.StringIO(table)))[1]


@pytest.mark.parametrize("text", ["a\x00b", "a\x1b[31mb", "a\u202eb", "a\nb", "\ud800", "\u200b"])
def test_a_name_cannot_hold_what_is_not_text(site, text):
    body = json.dumps({"name": text, "password": "seven lanterns in a row"})
    answer = site.anonymous.api.post("/signup", content=body, headers={"Content-Type": "application/json"})
    assert (answer.status_code, list(answer.json()["fields"])) == (422, ["name"])


@pytest.mark.parametrize(
    "source",
    [
        "<script>x</script>",
        "[a](javascript:alert(1))",
        '![a](x" onerror="y)',
        "<a href=x onclick=y>",
        "[a](data:text/html,x)",
    ],
)
def test_markdown_makes_no_active_content(source):
    assert set(re.findall(r"<(\w+)", markdown(source))) == {"p"}


def test_a_log_entry_is_one_line_and_holds_no_secret(site, capsys):
    configure_logging()
    world = World(site, text=HOSTILE)
    world.fetch_everything("member")
    site.anonymous.browser.get("/%0A%7B%22event%22:%22forged%22%7D")
    written = capsys.readouterr().err
    with capsys.disabled():
        configure_logging()
    assert {json.loads(line)["event"] for line in written.splitlines()} >= {"request", "submission_accepted"}
    for secret in ("forged", world.people["member"].token, world.values["code"], world.values["secret"]):
        assert secret not in written

"""The ways in which an organizer sends a change, and says yes when asked."""

import re
from collections.abc import Callable
from html import unescape
from typing import NamedTuple

from click.testing import CliRunner

from maskboard.cli import main
from tests.app.crawl.crawling import CHALLENGE
from tests.support.forms import form_of
from tests.support.pages import words


class Reply(NamedTuple):
    """A change is made, or refused, or waits for a yes to its consequences."""

    refusal: str = ""
    consequences: tuple[str, ...] = ()
    confirm: Callable[[], "Reply"] | None = None


def by_rest(stage, method, path, params=None, **body):
    answer = stage.organizer.api.request(method, path, params=params, **body)
    assert answer.status_code < 500, answer.text
    if answer.is_success:
        return Reply()
    if answer.json()["code"] != "needs_confirmation":
        return Reply(refusal=answer.json()["detail"])
    assert answer.status_code == 409
    return Reply(
        consequences=tuple(answer.json()["consequences"]),
        confirm=lambda: by_rest(stage, method, path, {"confirm": "true"}, **body),
    )


def by_page(stage, path, /, files=None, **fields):
    return _read_page(stage, stage.organizer.post_form(path, files=files, follow=False, **fields), files)


def by_settings_form(stage, path, **typed):
    """Send the whole form, as a browser does, with these fields typed over."""
    action, fields = form_of(stage.organizer.browser.get(f"{path}/settings"), "Save")
    typed = {name: "" if value is None else value for name, value in typed.items()}
    return _read_page(stage, _post(stage, action, fields | typed))


def file_by_rest(stage, text):
    return by_rest(stage, "POST", f"{CHALLENGE}/file", files={"file": ("challenge.yaml", text)})


def file_by_page(stage, text):
    """Every file gets a preview. One that warns of nothing does not count as asking."""
    reply = by_page(stage, f"{CHALLENGE}/file", files={"file": ("challenge.yaml", text)})
    return reply.confirm() if reply.confirm and not reply.consequences else reply


def file_by_command(stage, text, *options):
    settings = stage.site.settings
    (path := settings.data_dir / "edited.yaml").write_text(text, encoding="utf-8")
    env = {"MASKBOARD_DATA_DIR": str(settings.data_dir), "MASKBOARD_DATABASE_URL": settings.database_url}
    ran = CliRunner().invoke(
        main, ["challenge", "apply", str(path), *options], env=env, catch_exceptions=False
    )
    assert ran.exit_code in (0, 2), ran.output
    if ran.exit_code == 0:
        return Reply()
    if "--yes" not in ran.stderr:
        return Reply(refusal=ran.stderr)
    listed = tuple(line for line in ran.stderr.splitlines() if line.startswith("- "))
    return Reply(consequences=listed, confirm=lambda: file_by_command(stage, text, "--yes"))


def _post(stage, action, fields, files=None):
    return stage.organizer.browser.post(action, data=fields, files=files, follow_redirects=False)


def _read_page(stage, answer, files=None):
    assert answer.status_code < 500, answer.text
    if answer.is_redirect:
        return Reply()
    yes = re.search(r'<button name="answer"[^>]*>([^<]+)', answer.text)
    if not yes:
        assert answer.is_client_error, answer.text
        return Reply(refusal=words(answer))
    action, fields = form_of(answer, unescape(yes[1]).strip())
    again = files if 'type="file"' in answer.text else None
    return Reply(
        consequences=tuple(map(unescape, re.findall(r'class="notice warn">([^<]+)', answer.text))),
        confirm=lambda: _read_page(stage, _post(stage, action, fields, again)),
    )

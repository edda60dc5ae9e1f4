"""Every route, as every role."""

import zipfile

import pytest
from sqlalchemy import select, update

from maskboard.app.challenges.models import Challenge
from maskboard.app.kit.database import Base
from maskboard.app.web import paths as web_paths
from tests.app.web.content_permissions import CONTENT
from tests.app.web.permissions import TABLE
from tests.app.web.upload_permissions import UPLOADS
from tests.support.databases import saved_rows
from tests.support.world import ROLES, World, readable, routes


def allowed_roles():
    allowed = {}
    for roles, lines in TABLE + CONTENT + UPLOADS:
        for method, *paths in filter(None, map(str.split, lines.splitlines())):
            for path in paths:
                for name in ("CHALLENGE", "TRACK", "PHASE", "SUBMISSION"):
                    path = path.replace(name, getattr(web_paths, name))
                assert (method, path) not in allowed
                allowed[method, path] = roles
    return allowed


def listed_as(table, method, pattern):
    return (method, pattern) if (method, pattern) in table else (method, pattern.removeprefix(web_paths.API))


def calls(site, *, allowed):
    table = allowed_roles()
    return [
        (role, method, pattern)
        for method, pattern in routes(site.app)
        for role in ROLES
        if (role in table[listed_as(table, method, pattern)]) == allowed
    ]


def is_refusal(answer):
    if answer.status_code < 400 or "json" not in answer.headers["content-type"]:
        return answer.status_code in (401, 403) and "html" not in answer.headers["content-type"]
    problem = answer.json()
    return problem["code"] in ("unauthenticated", "forbidden") or "has no submission" in problem["detail"]


def all_rows(site):
    with site.db() as db:
        return {name: db.execute(select(table)).all() for name, table in Base.metadata.tables.items()}


def test_the_table_and_the_routes_are_the_same_set(site):
    table = allowed_roles()
    assert {listed_as(table, *route) for route in routes(site.app)} == table.keys()


@pytest.mark.slow
def test_other_roles_are_refused_and_change_nothing(site):
    world = World(site)
    before = all_rows(site)
    let_in = [call for call in calls(site, allowed=False) if not is_refusal(world.call(*call))]
    assert let_in == []
    assert all_rows(site) == before


@pytest.mark.slow
@pytest.mark.parametrize("interactive", [False, True])
def test_the_listed_roles_are_let_in(site, interactive):
    world, faults = World(site, interactive=interactive), []
    with saved_rows(site.backend.engine) as put_back:
        for role, method, pattern in calls(site, allowed=True):
            if interactive and "{challenge}" not in pattern and "/submissions/" not in pattern:
                continue  # The case with zips has called it, and it does not depend on the track.
            cookies = list(world.people[role].browser.cookies.jar)
            answer = world.call(role, method, pattern)
            if is_refusal(answer) or answer.status_code >= 500:
                faults.append((role, method, pattern, answer.status_code))
            if method != "GET":
                put_back()
                for cookie in cookies:
                    world.people[role].browser.cookies.jar.set_cookie(cookie)
    assert faults == []


@pytest.mark.slow
def test_a_draft_does_not_exist_for_anyone_but_its_organizers(site):
    world = World(site)
    with site.db() as db:
        db.execute(update(Challenge).filter_by(slug="davis").values(title="Unannounced", published=False))
        db.commit()
    for role in ("anonymous", "member", "other organizer"):
        answers = world.fetch_everything(role)
        assert [pattern for pattern, answer in answers.items() if "Unannounced" in answer.text] == []
        served = [
            pattern for pattern, answer in answers.items() if "{challenge}" in pattern and answer.is_success
        ]
        assert all(pattern.endswith("/healthcheck") for pattern in served)


@pytest.mark.slow
def test_no_route_serves_the_truth_or_names_a_path_on_the_server(site):
    world = World(site)
    with zipfile.ZipFile(site.samples.truth()) as truth:
        masks = [truth.read(name) for name in truth.namelist() if name.endswith("00002.png")]
    stored = [path.read_bytes()[:200] for path in site.settings.data_dir.glob("files/truths/*")]
    assert masks
    assert stored
    for pattern, answer in world.fetch_everything("admin").items():
        assert not any(secret in answer.content for secret in masks + stored), pattern
        assert not any(
            str(folder) in readable(answer) for folder in (site.settings.data_dir, site.samples.folder)
        )

"""Everything that the released commit offered is still offered. surface.py says how the list was made."""

from pathlib import Path

import click
import pytest
from fastapi import FastAPI
from pydantic import create_model

import maskboard
from maskboard.app.challenges.spec import ChallengeSpec
from maskboard.app.kit.backend import Backend
from maskboard.app.kit.settings import Settings
from maskboard.app.main import create_app
from maskboard.app.operations.schema import migrate
from maskboard.cli import main
from tests.promises import surface

RELEASED = set(surface.unfolded(Path(__file__).with_name("released.txt").read_text().splitlines()))


@pytest.fixture(scope="module")
def current():
    return surface.surface(Settings, ChallengeSpec, Backend, migrate, create_app)


def test_nothing_that_was_released_is_gone_or_asks_for_more(current):
    assert surface.broken(RELEASED, current) == []


@pytest.mark.parametrize(
    "line",
    [
        "route GET /challenges/{}",
        "route GET /challenges/{}/audit > query actor",
        "route GET /api/v1/submissions/{} > 200 > status = finished",
        "problem > code",
        "command maskboard score > --protocol VALUE = unsupervised",
        "settings > MASKBOARD_DATA_DIR",
        "challenge file > tracks[] > phases[] > max_submissions",
        "metric maskboard_queue_depth gauge",
        "python Protocol.SINGLE_OBJECT = single-object",
        "python Client.submit",
    ],
)
def test_the_loss_of_each_kind_of_name_is_noticed(current, line):
    assert surface.broken(RELEASED, current - {line}) == [line]


@pytest.mark.slow
def test_changes_to_real_commands_functions_and_settings_are_noticed(monkeypatch):
    command = main.get_command(None, "score")
    kept = [parameter for parameter in command.params if "--threads" not in parameter.opts]
    added = [click.Option(["--licence"], required=True), click.Option(["--harmless"])]
    monkeypatch.setattr(command, "params", kept + added)
    monkeypatch.delattr(maskboard.Client, "wait")
    monkeypatch.delitem(Settings.model_fields, "cache_bytes")
    stricter = create_model("Renamed", __base__=ChallengeSpec, sponsor=str)
    changed = surface.surface(Settings, stricter, Backend, migrate, create_app)

    assert {line for line in surface.broken(RELEASED, changed) if "Client.wait " not in line} == {
        "command maskboard score > --threads VALUE",
        "required: command maskboard score > --licence VALUE",
        "python Client.wait",
        "settings > MASKBOARD_CACHE_BYTES",
        "required: challenge file > sponsor",
    }


def test_a_route_may_gain_optional_fields_and_rename_its_schema_but_no_more():
    def offered(name, **fields):
        model = create_model(name, **fields)

        def echo(body: model) -> model:
            return body

        app = FastAPI()
        app.post("/echo")(echo)
        return set(surface.routes(app))

    before = offered("Old", a=int)
    assert surface.broken(before, offered("New", a=int, b=(int, 0))) == []
    either = create_model("First", x=int) | create_model("Second", y=int)
    one = offered("Old", a=create_model("First", x=int))
    assert surface.broken(one, offered("Old", a=either)) == []
    assert surface.broken(before, offered("Old", b=int)) == [
        "required: route POST /echo > application/json > b",
        "route POST /echo > 200 > a",
        "route POST /echo > application/json > a",
    ]

"""The tracks of an earlier release keep their options."""

import json
import zipfile

import pytest
from sqlalchemy import select
from sqlalchemy.orm import Session

from maskboard.app.challenges.models import Track
from maskboard.app.kit.database import connect
from maskboard.app.kit.settings import Settings
from maskboard.app.operations.backups import tables
from maskboard.app.operations.backups.restore import restore
from maskboard.app.operations.schema import migrate
from tests.support.databases import store_row
from tests.support.needs import PROJECT

pytestmark = pytest.mark.both_databases


@pytest.mark.parametrize("backup", ["format-1.zip", "format-2.zip"])
def test_a_released_track_still_matches_its_truths(site, backup):
    path = PROJECT / "tests/app/operations" / backup
    released = map(json.loads, zipfile.Path(path, "tables/tracks.jsonl").read_text().splitlines())
    restore(site.backend, path)
    with site.db() as db:
        tracks = db.scalars(select(Track).order_by(Track.id)).all()
        assert [(track.slug, track.options) for track in tracks] == [(row["slug"], {}) for row in released]
        phases = [phase for track in tracks for phase in track.phases if phase.truth]
        assert phases and all(phase.truth.options == phase.track.protocol.options for phase in phases)


def test_each_choice_in_the_old_columns_becomes_an_option(database, request, tmp_path):
    url = request.getfixturevalue("postgres").create_database() if database == "postgres" else None
    engine = connect(Settings(data_dir=tmp_path, database_url=url).database)
    migrate(engine, "0012")
    frames, objects = {"scored_frames": "all"}, {"objects": "any-frame"}
    choices = [{}, frames, objects, frames | objects]
    with engine.begin() as connection:
        schema = tables.reflect(connection)
        store_row(connection, schema, "challenges", id=1)
        for slug, chosen in zip("abcd", choices, strict=True):
            columns = {"scored_frames": "inner", "objects": "first-frame"} | chosen
            store_row(connection, schema, "tracks", challenge_id=1, slug=slug, **columns)

    migrate(engine)

    with Session(engine) as db:
        assert db.scalars(select(Track.options).order_by(Track.slug)).all() == choices
    engine.dispose()

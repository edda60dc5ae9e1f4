"""Challenges that a release stored get the key that new ones have."""

import json
import zipfile

import pytest
from sqlalchemy import select

from maskboard.app.challenges.access import new_challenge
from maskboard.app.challenges.models import Challenge
from maskboard.app.kit.database import connect, utcnow
from maskboard.app.kit.errors import Conflict
from maskboard.app.kit.settings import Settings
from maskboard.app.operations.backups import tables
from maskboard.app.operations.backups.restore import restore
from maskboard.app.operations.schema import migrate
from tests.support.needs import FORMAT_1, FORMAT_2


def stored_challenges(backup):
    return list(map(json.loads, zipfile.Path(backup, "tables/challenges.jsonl").read_text().splitlines()))


@pytest.mark.parametrize("backup", [FORMAT_1, FORMAT_2], ids=lambda path: path.stem)
def test_a_stored_challenge_keeps_its_name_from_being_taken_in_another_case(site, backup):
    slugs = [row["slug"] for row in stored_challenges(backup)]
    restore(site.backend, backup)
    with site.db() as db:
        keys = dict(db.execute(select(Challenge.slug, Challenge.slug_key)).all())
        assert keys == {slug: slug.lower() for slug in slugs}
        with pytest.raises(Conflict, match="by letter case alone"):
            new_challenge(db, slugs[0].upper())


def test_stored_challenges_that_differ_by_case_alone_keep_their_names(database, request, tmp_path):
    url = request.getfixturevalue("postgres").create_database() if database == "postgres" else None
    engine = connect(Settings(data_dir=tmp_path, database_url=url).database)
    migrate(engine, "0002")
    stored = stored_challenges(FORMAT_1)[0] | {"created_at": utcnow().replace(tzinfo=None)}
    with engine.begin() as connection:
        twins = [stored | {"id": id_, "slug": slug} for id_, slug in enumerate(["Davis", "DAVIS"], 1)]
        connection.execute(tables.reflect(connection)["challenges"].insert(), twins)

    migrate(engine)

    with engine.connect() as connection:
        keys = dict(connection.execute(select(Challenge.slug, Challenge.slug_key)).all())
    engine.dispose()
    assert keys == {"Davis": "davis", "DAVIS": "davis 2"}

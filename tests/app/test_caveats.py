"""A truth's caveat goes wherever its figures go."""

import html

import pytest
from sqlalchemy import select
from sqlalchemy.orm import Session

from maskboard.app.challenges.models import StoredTruth
from maskboard.app.kit.database import connect
from maskboard.app.kit.settings import Settings
from maskboard.app.operations.backups import tables
from maskboard.app.operations.backups.restore import restore
from maskboard.app.operations.schema import migrate
from maskboard.scoring.problems.caveats import caveats_of
from maskboard.scoring.problems.findings import Finding
from tests.support.clips import without, write_zip
from tests.support.databases import store_row
from tests.support.downloads import results_files, truth_files
from tests.support.needs import FORMAT_1, FORMAT_2
from tests.support.samples import PHASE

pytestmark = pytest.mark.both_databases


def test_lvos_without_its_unseen_list_is_nowhere_shown_as_official(site, tmp_path):
    def apply(files):
        truth = {"path": str(write_zip(tmp_path / "truth.zip", files)), "set": "valid"}
        site.apply(track={"protocol": "lvos"}, truth=truth)

    apply(truth_files("lvos"))
    team = site.user("team-a")
    assert (team.get(PHASE)["caveats"], team.get(PHASE)["unofficial_because"]) == ([], None)

    apply(without(truth_files("lvos"), "valid/unseen_videos.txt"))
    sent = team.submit(write_zip(tmp_path / "results.zip", results_files("lvos")))
    phase, board = team.get(PHASE), team.get(f"{PHASE}/leaderboard")
    (caveat,) = phase["caveats"]
    assert board["caveats"] == sent["scores"]["caveats"] == [caveat]
    assert caveat == f"These figures are not official. {board['unofficial_because']}"
    with site.db() as db:
        path = site.phase(db).path
    exports = [f"{path}/leaderboard.{suffix}" for suffix in ("tex", "csv", "json")]
    for place in (
        path.rsplit("/", 2)[0],
        path,
        f"{path}/leaderboard",
        f"/submissions/{sent['id']}",
        *exports,
    ):
        assert html.unescape(team.browser.get(place).text).count(caveat) == 1, place


@pytest.mark.slow
@pytest.mark.parametrize("backup", [FORMAT_1, FORMAT_2], ids=["format 1", "format 2"])
def test_sound_truths_of_the_releases_get_no_caveat(site, backup):
    restore(site.backend, backup)
    with site.db() as db:
        assert {tuple(caveats) for caveats in db.scalars(select(StoredTruth.caveats))} == {()}


def test_a_stored_lvos_truth_without_its_list_gets_the_caveat(database, request, tmp_path):
    url = request.getfixturevalue("postgres").create_database() if database == "postgres" else None
    engine = connect(Settings(data_dir=tmp_path, database_url=url).database)
    migrate(engine, "0012")
    warnings = {
        "lvos": Finding("no_unseen_list", "No list."),
        "mose": Finding("other_protocol", "A false one."),
    }
    with engine.begin() as connection:
        schema = tables.reflect(connection)
        store_row(connection, schema, "files", id=1)
        for protocol, warning in warnings.items():
            summary = {"sequences": [], "warnings": [warning.to_json()]}
            store_row(
                connection, schema, "truths", file_id=1, protocol=protocol, manifest={}, summary=summary
            )

    migrate(engine)

    with Session(engine) as db:
        stored = db.scalars(select(StoredTruth.caveats).order_by(StoredTruth.id)).all()
        assert stored == [caveats_of([warnings["lvos"]]), []]
    engine.dispose()

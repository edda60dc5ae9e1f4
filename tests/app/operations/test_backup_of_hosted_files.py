"""A backup holds a challenge's hosted files and overall boards."""

import pytest

from maskboard.app.operations.backups.backup import back_up
from maskboard.app.operations.backups.restore import restore
from maskboard.app.operations.schema import migrate

DAVIS = "/challenges/davis"


@pytest.mark.both_databases
def test_both_come_back(site, make_site, tmp_path):
    truth = site.samples.truth()
    board = {"slug": "all", "title": "All", "phases": ["main/dev"], "by": "mean"}
    site.apply(challenge={"files": [{"path": str(truth), "audience": "everyone"}], "overall": [board]})
    back_up(site.backend, tmp_path / "backup.zip")
    restored = make_site(data_dir=tmp_path / "restored", database_url=None)
    migrate(restored.backend.engine)
    restore(restored.backend, tmp_path / "backup.zip", warn=pytest.fail)
    assert restored.anonymous.api.get(f"{DAVIS}/files/{truth.name}").content == truth.read_bytes()
    assert restored.anonymous.get(DAVIS)["overall"] == [board]

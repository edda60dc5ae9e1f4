import io
import os
from datetime import timedelta

import pytest
from sqlalchemy import func, select, update

from maskboard.app.kit import files
from maskboard.app.kit.database import utcnow
from maskboard.app.kit.errors import Conflict, Unavailable
from maskboard.app.kit.files import StoredFile
from maskboard.app.submissions.models import Submission


def on_disk(site):
    return {path.read_bytes() for path in site.settings.data_dir.glob("files/*/*")}


def collect(site, *, after):
    with site.db() as db:
        db.execute(update(StoredFile).values(created_at=utcnow() - after))
        db.commit()
        files.collect_abandoned(db)


def store_and_die(site, content):
    with site.db() as db, pytest.raises(SystemExit), files.storing(db, "submissions", io.BytesIO(content)):
        raise SystemExit


LONG = files.ABANDONED_AFTER + timedelta(seconds=1)


def test_the_file_and_its_name_are_on_disk_before_the_row_commits(site, monkeypatch):
    site.apply()
    team, fsync, synced = site.user("team-a"), os.fsync, {}

    def watched(descriptor):
        fsync(descriptor)
        with site.db() as db:
            status = os.fstat(descriptor)
            synced[status.st_ino] = status.st_size, db.scalar(select(func.count(Submission.id)))

    monkeypatch.setattr(os, "fsync", watched)
    assert team.upload().status_code == 202

    (file,) = site.settings.data_dir.glob("files/submissions/*")
    for path in (file, file.parent, file.parent.parent):
        assert synced[path.stat().st_ino] == (path.stat().st_size, 0)


def test_abandoned_files_are_collected_and_no_others(site):
    with site.db() as db, files.storing(db, "submissions", io.BytesIO(b"kept")) as file:
        files.keep(db, file)
        db.commit()
    store_and_die(site, b"abandoned")
    (site.settings.data_dir / "files/submissions/foreign.zip").write_bytes(b"another database's")

    collect(site, after=timedelta(minutes=1))
    assert on_disk(site) == {b"kept", b"abandoned", b"another database's"}

    collect(site, after=LONG)
    assert on_disk(site) == {b"kept", b"another database's"}
    with site.db() as db:
        assert db.scalars(select(StoredFile.key)).all() == [file.key]


def test_a_refused_file_goes_at_once(site):
    with (
        site.db() as db,
        pytest.raises(Conflict),
        files.storing(db, "truths", io.BytesIO(b"refused")) as file,
    ):
        files.keep(db, file)
        raise Conflict("Refused before the commit.")

    assert on_disk(site) == set()


def test_a_file_that_was_collected_on_its_way_in_cannot_be_kept(site):
    with (
        site.db() as db,
        pytest.raises(Unavailable),
        files.storing(db, "submissions", io.BytesIO(b"slow")) as file,
    ):
        collect(site, after=LONG)
        site.backend.store.put(file.key, io.BytesIO(b"slow"))  # its write ends only now
        store_and_die(site, b"next")  # on SQLite, this takes the same id
        files.keep(db, file)

    assert on_disk(site) == {b"next"}

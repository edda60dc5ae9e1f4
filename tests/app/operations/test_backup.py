import hashlib
import io
import json
import random
import zipfile
from contextlib import closing
from pathlib import Path

import pytest
from sqlalchemy import select

from maskboard.app.kit import files
from maskboard.app.kit.backend import Backend
from maskboard.app.kit.database import Base
from maskboard.app.kit.derived.models import Derivation, DerivedPart
from maskboard.app.kit.errors import AppError, Conflict, NotFound
from maskboard.app.kit.files import StoredFile
from maskboard.app.kit.settings import Settings
from maskboard.app.operations.backups.archive import DamagedBackup, reading
from maskboard.app.operations.backups.backup import back_up
from maskboard.app.operations.backups.restore import restore
from maskboard.app.operations.schema import known_revisions, migrate, revision_of
from maskboard.worker.deriving import Deriver
from tests.support.needs import FORMAT_1
from tests.support.pictures import picture
from tests.support.samples import PHASE
from tests.support.site import Person

pytestmark = [pytest.mark.slow, pytest.mark.both_databases]


@pytest.fixture
def embedded(tmp_path):
    """A second server, which is empty."""
    with closing(Backend(Settings(data_dir=tmp_path / "embedded"))) as backend:
        migrate(backend.engine)
        yield backend


@pytest.fixture
def team(site):
    (site.settings.data_dir / "logo.png").write_bytes(picture())
    content = {"logo": "logo.png", "pages": [{"title": "Prizes", "text": "Fame."}]}
    site.apply(decimals="full", challenge={"title": "映像 \U0001f3ac", "description": "two\nlines"} | content)
    assert site.anonymous.get("/challenges/davis")["logo_url"]
    person = site.user("équipe")
    person.submit(method="ميثود")
    person.submit(site.samples.invalid())
    person.upload(site.samples.results(seed=1))
    return person


@pytest.fixture
def backup(site, team, tmp_path):
    back_up(site.backend, tmp_path / "backup.zip")
    return tmp_path / "backup.zip"


def contents(backend):
    """Read through the models, unlike a backup. A JSON null is told from an SQL one."""
    with backend.session() as db:
        rows = {
            table.name: db.execute(
                select(table, *(column.is_(None) for column in table.c)).order_by(*table.primary_key)
            ).all()
            for table in Base.metadata.sorted_tables
            if table not in (Derivation.__table__, DerivedPart.__table__)  # a cache, which backups leave out
        }
    root = backend.store.root
    return rows, {path.relative_to(root): path.read_bytes() for path in root.glob("*/*")}


def is_empty(backend):
    rows, stored = contents(backend)
    return not any(rows.values()) and not stored


def rewritten(backup, change):
    """A sound zip, with other members."""
    with zipfile.ZipFile(backup) as whole:
        members = {name: whole.read(name) for name in whole.namelist()}
    manifest = json.loads(members.pop("backup.json"))
    change(members, manifest)
    with zipfile.ZipFile(path := backup.with_name("changed.zip"), "w") as changed:
        for name, content in (members | {"backup.json": json.dumps(manifest)}).items():
            changed.writestr(name, content)
    return path


def test_every_row_and_file_comes_back(site, backup, embedded):
    restore(embedded, backup)

    assert contents(embedded) == contents(site.backend)
    assert backup.stat().st_mode & 0o077 == 0


def test_a_backup_of_the_first_release_still_opens_and_works(site):
    """The file is never made again. It holds synthetic data, at the first schema revision."""
    restore(site.backend, FORMAT_1)

    team = Person(site, "team-a", "mb_synthetic")
    board = site.anonymous.get(f"{PHASE}/leaderboard")["entries"]
    assert [(entry["team"], entry["scores"]["J&F-Mean"]) for entry in board] == [("team-a", 1)]
    challenge = site.anonymous.get("/challenges/davis")
    assert (challenge["logo"], challenge["pages"]) == (None, [])
    Deriver(site.backend).drain()
    with site.db() as db:
        assert set(db.scalars(select(Derivation.ready))) == {True}
    assert team.get(f"/submissions/{board[0]['submission_id']}/analysis")["interval"] == board[0]["interval"]
    site.work()
    assert [item["status"] for item in team.get(f"{PHASE}/submissions")["items"]] == ["finished"] * 2
    assert site.user("team-b").upload().status_code == 202  # new rows get ids that are free


def test_an_upload_on_its_way_in_is_left_out(site, team, embedded, tmp_path):
    before = contents(site.backend)
    with site.db() as db, files.storing(db, "submissions", io.BytesIO(b"arriving")):
        back_up(site.backend, tmp_path / "backup.zip")

    restore(embedded, tmp_path / "backup.zip")

    assert contents(embedded) == before


def test_rows_come_from_one_moment(site, team, embedded, tmp_path, monkeypatch):
    before, add = contents(site.backend), zipfile.ZipFile.open

    def add_after_a_change(archive, member, *args, **options):
        if getattr(member, "filename", "") == "tables/submissions.jsonl":
            site.user("latecomer").upload().raise_for_status()
        return add(archive, member, *args, **options)

    with monkeypatch.context() as patch:
        patch.setattr(zipfile.ZipFile, "open", add_after_a_change)
        back_up(site.backend, tmp_path / "backup.zip")
    restore(embedded, tmp_path / "backup.zip")

    assert contents(embedded) == before != contents(site.backend)


def test_a_server_in_use_is_refused(site, backup):
    site.user("newcomer")
    before = contents(site.backend)

    with pytest.raises(Conflict, match="in use"):
        restore(site.backend, backup)

    assert contents(site.backend) == before


def interrupt(*_progress):
    raise KeyboardInterrupt


def test_an_interrupted_backup_leaves_no_file(site, team, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        back_up(site.backend, tmp_path / "backups/backup.zip", progress=interrupt)

    assert list((tmp_path / "backups").iterdir()) == []


def test_an_interrupted_restore_leaves_no_row_and_can_be_run_again(site, backup, embedded):
    with pytest.raises(KeyboardInterrupt):
        restore(embedded, backup, progress=interrupt)
    assert not any(contents(embedded)[0].values())
    (half_written,) = embedded.store.root.glob("*/*")
    half_written.write_bytes(b"half")

    restore(embedded, backup)

    assert contents(embedded) == contents(site.backend)


def test_no_cut_or_flipped_byte_passes_for_a_whole_backup(backup):
    whole, damaged, chance = backup.read_bytes(), backup.with_name("damaged.zip"), random.Random(1)

    def members(path):
        with reading(path) as reader:
            return reader.manifest, [reader.open(name).read() for name in reader.manifest.sha256]

    expected = members(backup)
    for length in (0, 10, len(whole) // 2, len(whole) - 1):
        damaged.write_bytes(whole[:length])
        with pytest.raises(DamagedBackup):
            members(damaged)
    # The zip's directory is at its end.
    for at in [*chance.sample(range(len(whole)), 100), *chance.sample(range(-2000, 0), 200)]:
        content = bytearray(whole)
        content[at] ^= 1 << chance.randrange(8)
        damaged.write_bytes(content)
        try:
            assert members(damaged) == expected
        except DamagedBackup:
            continue


def lose_a_file(members, manifest):
    name = next(name for name in members if name.startswith("files/"))
    del members[name], manifest["sha256"][name]


def name_a_path_outside(members, manifest):
    table = members["tables/files.jsonl"].replace(b'"truths/', b'"../')
    members["tables/files.jsonl"] = table
    manifest["sha256"]["tables/files.jsonl"] = hashlib.sha256(table).hexdigest()


def test_a_backup_that_cannot_be_trusted_changes_nothing(backup, embedded):
    changes = {
        "users.jsonl was changed": lambda members, _: members.update({"tables/users.jsonl": b""}),
        "users.jsonl is missing": lambda members, _: members.pop("tables/users.jsonl"),
        "is not the file that was uploaded": lose_a_file,
        "is not the name of a stored file": name_a_path_outside,
        "A newer Maskboard": lambda _, manifest: manifest.update(revision="9999"),
        "Upgrade Maskboard": lambda _, manifest: (manifest.clear(), manifest.update(maskboard_backup=2)),
    }
    for message, change in changes.items():
        with pytest.raises(AppError, match=message):
            restore(embedded, rewritten(backup, change))
        assert is_empty(embedded)


@pytest.mark.parametrize(
    "damage", [Path.unlink, lambda path: path.write_bytes(b"rot")], ids=["lost", "rotten"]
)
def test_a_damaged_stored_file_is_left_out_only_on_request(site, team, embedded, tmp_path, damage):
    victim, dest = next(site.backend.store.root.glob("submissions/*")), tmp_path / "backup.zip"
    damage(victim)

    with pytest.raises(Conflict, match=victim.name):
        back_up(site.backend, dest)
    assert not dest.exists()
    back_up(site.backend, dest, skip_damaged=True)

    assert restore(embedded, dest).left_out == [f"submissions/{victim.name}"]
    victim.unlink(missing_ok=True)
    with embedded.session() as db:
        (removed,) = db.scalars(select(StoredFile).where(StoredFile.removed_at.is_not(None)))
    with site.db() as db:
        db.scalar(
            select(StoredFile).filter_by(key=f"submissions/{victim.name}")
        ).removed_at = removed.removed_at
        db.commit()
    assert contents(embedded) == contents(site.backend)


def test_a_backup_replaces_no_file(site, backup):
    with pytest.raises(Conflict, match="already exists"):
        back_up(site.backend, backup)


def test_a_backup_neither_makes_nor_upgrades_a_database(tmp_path):
    first = known_revisions()[-1]
    with closing(Backend(Settings(data_dir=tmp_path / "data"))) as backend:
        with pytest.raises(NotFound, match="no Maskboard database"):
            back_up(backend, tmp_path / "backup.zip")
        migrate(backend.engine, first)

        assert back_up(backend, tmp_path / "backup.zip").revision == first
        with backend.engine.connect() as connection:
            assert revision_of(connection) == first

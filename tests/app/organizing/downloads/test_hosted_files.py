"""The files that a challenge hosts."""

import hashlib
import io
import json
import tarfile
import zipfile

import numpy as np
import pytest
import yaml
from PIL import Image

from maskboard.app.kit.errors import InvalidInput
from maskboard.scoring.protocols import PROTOCOLS
from maskboard.scoring.truth.fingerprints import fingerprints_in, secret_fingerprints
from maskboard.scoring.truth.opening import open_truth
from tests.support import instances, tus
from tests.support.bundles import CODALAB, bundle_files
from tests.support.samples import PHASE

DAVIS = "/challenges/davis"
KIT = bytes(range(256)) * 5000


def host(person, name, content, confirm=False, **fields):
    return person.api.post(
        f"{DAVIS}/files", files={"file": (name, content)}, data=fields, params={"confirm": confirm}
    )


def zipped(files):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def true_masks(site, frame):
    with zipfile.ZipFile(site.samples.truth()) as truth:
        return {name: truth.read(name) for name in truth.namelist() if name.endswith(f"{frame:05d}.png")}


@pytest.mark.both_databases
def test_a_file_arrives_by_tus_and_is_served_whole_or_in_ranges(site):
    site.apply()
    organizer, sha256, url = site.organizer(), hashlib.sha256(KIT).hexdigest(), f"{DAVIS}/files/kit é.html"
    upload = tus.begin(organizer.api, len(KIT), **{"Upload-Metadata": "filename a2l0IMOpLmh0bWw="}).headers[
        "Location"
    ]
    tus.append(organizer.api, upload, 0, KIT).raise_for_status()
    hosted = tus.use(organizer.api, upload, f"{DAVIS}/files", audience="everyone").json()
    assert (hosted["name"], hosted["size"], hosted["sha256"]) == ("kit é.html", len(KIT), sha256)
    assert site.anonymous.get(f"{DAVIS}/files")["items"] == [hosted]
    whole = site.anonymous.browser.get(hosted["url"])
    assert (whole.content, whole.headers["content-type"]) == (KIT, "application/octet-stream")
    assert whole.headers["content-disposition"].startswith("attachment")
    for asked, part in {"5-9": KIT[5:10], "7-": KIT[7:], "-3": KIT[-3:], "0-99999999": KIT}.items():
        answer = site.anonymous.api.get(url, headers={"Range": f"bytes={asked}", "If-Range": f'"{sha256}"'})
        assert (answer.status_code, answer.content) == (206, part)
    assert site.anonymous.api.get(url, headers={"Range": "bytes=99999999-"}).status_code == 416
    assert site.anonymous.api.get(url, headers={"Range": "bytes=5-9", "If-Range": '"old"'}).content == KIT
    assert host(organizer, "kit é.html", b"new").json()["audience"] == "everyone"
    assert site.anonymous.api.get(url).content == b"new"
    organizer.api.delete(url).raise_for_status()
    assert site.anonymous.api.get(url).status_code == 404


def test_participants_are_in_an_admitted_team_and_have_accepted_the_terms(site):
    site.apply()
    organizer, ada, url = site.organizer(), site.user("ada"), f"{DAVIS}/files/kit.bin"
    host(organizer, "kit.bin", KIT).raise_for_status()
    assert site.anonymous.api.get(url).status_code == 401
    assert ada.api.get(url).json()["code"] == "not_registered"
    site.team("Ada's", ada)
    assert ada.api.get(url).content == KIT
    organizer.api.patch(f"{DAVIS}/settings", json={"terms": "Play fair."}).raise_for_status()
    assert ada.api.get(url).json()["code"] == "terms_not_accepted"
    assert organizer.api.get(url).content == KIT


def test_withheld_masks_need_confirming_however_they_are_packed(site):
    site.apply()
    organizer = site.organizer()
    assert host(organizer, "first.zip", zipped(true_masks(site, 0))).status_code == 201
    mask = np.asarray(Image.open(io.BytesIO(next(iter(true_masks(site, 2).values())))))
    Image.fromarray((mask == 1).astype(np.uint8) * 255).convert("RGB").save(recoloured := io.BytesIO(), "PNG")
    inner = zipped({"x.PNG": recoloured.getvalue()})
    with tarfile.open(fileobj=(tar := io.BytesIO()), mode="w:gz") as archive:
        (entry := tarfile.TarInfo("inner.zip")).size = len(inner)
        archive.addfile(entry, io.BytesIO(inner))
    for name, content in {"all.zip": site.samples.truth().read_bytes(), "kit.tgz": tar.getvalue()}.items():
        (consequence,) = host(organizer, name, content).json()["consequences"]
        assert "of the withheld truth of davis/main/dev, and participants could" in consequence
    assert len(list(site.settings.data_dir.glob("files/downloads/*"))) == 1
    assert host(organizer, "kit.tgz", tar.getvalue(), confirm=True).status_code == 201
    assert organizer.api.patch(f"{DAVIS}/files/kit.tgz", json={"title": "Kit"}).status_code == 200
    assert organizer.api.patch(f"{DAVIS}/files/kit.tgz", json={"audience": "everyone"}).status_code == 409


def test_first_masks_are_secret_where_the_protocol_gives_none(site):
    site.apply(track={"protocol": "unsupervised"})
    assert host(site.organizer(), "first.zip", zipped(true_masks(site, 0))).status_code == 409


def test_withholding_a_truth_that_is_hosted_needs_confirming(site):
    site.apply(truth={"public": True})
    organizer = site.organizer()
    assert host(organizer, "all.zip", site.samples.truth().read_bytes()).status_code == 201
    assert (
        "all.zip holds"
        in organizer.api.patch(f"{PHASE}/truth", json={"public": False}).json()["consequences"][0]
    )


@pytest.mark.parametrize("as_text", [False, True])
def test_run_lengths_are_found_in_json(as_text, tmp_path):
    videos, truths, _ = instances.random_tracks(3, videos=2)
    document = instances.truth_document(videos, truths)
    instances.write_truth(tmp_path / "truth.zip", document)
    with open_truth(tmp_path / "truth.zip", PROTOCOLS["youtube-vis"]) as truth:
        secret = secret_fingerprints(truth)

    def shared(annotations):
        hosted = json.dumps(document | {"annotations": annotations}, indent=1).encode()
        return secret & set(fingerprints_in("a.json", io.BytesIO(hosted)))

    assert shared(instances.as_json(truths, as_text)) == secret != set()
    assert not shared([])


def test_the_challenge_file_brings_files_and_its_export_keeps_them(site):
    (site.settings.data_dir / "kit.bin").write_bytes(KIT)
    (site.settings.data_dir / "own.bin").write_bytes(b"for teams")
    listed = [{"path": "kit.bin", "title": "Kit", "audience": "everyone"}, {"path": "own.bin"}]
    links = "[Kit](data/kit.bin), [gone](meta.json), [rules](rules), [away](https://example.org/a.zip)"
    for _ in range(2):
        site.apply(challenge={"files": listed, "data": links})
    assert len(list(site.settings.data_dir.glob("files/downloads/*"))) == 2
    assert f'<a href="{DAVIS}/files/kit.bin">Kit</a>' in site.anonymous.browser.get(f"{DAVIS}/data").text
    organizer = site.organizer()
    exported = yaml.safe_load(organizer.api.get(f"{DAVIS}/file").text)
    admin = site.user("admin", is_admin=True)
    copy = admin.api.post(
        "/challenge-files", files={"file": ("c.yaml", yaml.dump(exported))}, data={"slug": "copy"}
    )
    assert copy.json()["notes"] == ["Upload the file meta.json, which Data links to."]
    assert admin.api.get("/challenges/copy/files/kit.bin").content == KIT
    with zipfile.ZipFile(io.BytesIO(organizer.api.get(f"{DAVIS}/site.zip").content)) as archive:
        (kept,) = [name for name in archive.namelist() if "/files/" in name]
        assert archive.read(kept) == KIT
        assert f'href="{kept.partition("/")[2]}"' in archive.read("davis-site/data.html").decode()
    emptied = {"file": ("c.yaml", yaml.dump(exported | {"files": exported["files"][:1]}))}
    assert organizer.api.post(f"{DAVIS}/file", files=emptied).json()["consequences"] == [
        "The hosted file own.bin would be lost."
    ]
    with pytest.raises(InvalidInput, match="is no file"):
        site.apply(challenge={"files": [{"path": "absent.zip"}]})


def test_an_uploaded_challenge_file_opens_no_path(site):
    site.apply()
    organizer, path = site.organizer(), site.settings.data_dir / "challenge.yaml"
    document = yaml.safe_load(organizer.api.get(f"{DAVIS}/file").text) | {"files": [{"path": str(path)}]}
    answer = organizer.api.post(f"{DAVIS}/file", files={"file": ("c.yaml", yaml.dump(document))})
    assert "does not open" in answer.json()["notes"][0]
    assert organizer.get(f"{DAVIS}/files")["items"] == []


def test_a_bundle_keeps_its_starting_kit_and_public_data_unless_they_hold_the_truth(site):
    settings = CODALAB.replace("label: Dev,", "label: Dev, starting_kit: kit, public_data: data.tar.gz,")
    settings = settings.replace("label: Final,", "label: Final, public_data: truth.zip,")
    files = bundle_files(settings, site.samples.truth().read_bytes()) | {
        "kit/run.py": b"pass",
        "data.tar.gz": KIT,
    }
    admin = site.user("admin", is_admin=True)
    made = admin.api.post(
        "/challenge-bundles", files={"file": ("b.zip", zipped(files))}, data={"protocol": "semi-supervised"}
    )
    assert "files/truth.zip is not hosted" in made.text
    url = "/challenges/moving-boxes/files"
    assert {file["name"]: file["title"] for file in admin.get(url)["items"]} == {
        "kit.zip": "Starting kit",
        "data.tar.gz": "Public data",
    }
    assert zipfile.ZipFile(io.BytesIO(admin.api.get(f"{url}/kit.zip").content)).read("run.py") == b"pass"

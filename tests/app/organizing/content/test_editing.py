"""Pages and images, by REST and by form."""

import io
import re
import zipfile

import pytest

from maskboard.app.challenges.content import spec
from maskboard.app.organizing.content import service
from tests.support.pages import words
from tests.support.pictures import picture

DAVIS = "/challenges/davis"


@pytest.fixture
def organizer(site):
    site.apply()
    return site.organizer()


def upload(person, name, content, to="images"):
    return person.api.post(f"{DAVIS}/{to}", files={"file": (name, content)})


def slugs(person):
    return [page["slug"] for page in person.get(DAVIS)["pages"]]


def test_pages_are_added_changed_moved_and_removed(site, organizer):
    api = organizer.api
    for title in ("Prizes", "Prizes", "Data"):
        assert api.post(f"{DAVIS}/pages", json={"title": title, "text": "Soon."}).status_code == 201
    assert api.post(f"{DAVIS}/pages", json={"slug": "data", "title": "B"}).json()["code"] == "slug_taken"
    assert api.patch(f"{DAVIS}/pages/data", json={"position": 1}).json()["text"] == "Soon."
    assert slugs(organizer) == ["data", "prizes", "prizes-2"]
    api.patch(f"{DAVIS}/pages/prizes", json={"text": "Fame."}).raise_for_status()
    assert site.anonymous.get(f"{DAVIS}/pages/prizes") == {
        "slug": "prizes",
        "title": "Prizes",
        "text": "Fame.",
    }
    for path, current in (("pages/prizes", 1), ("pages/data", 1), ("data", 0)):
        assert site.anonymous.browser.get(f"{DAVIS}/{path}").text.count("aria-current") == current

    assert api.delete(f"{DAVIS}/pages/prizes").status_code == 204
    assert slugs(organizer) == ["data", "prizes-2"]
    assert site.anonymous.browser.get(f"{DAVIS}/pages/prizes").status_code == 404
    assert organizer.get(f"{DAVIS}/audit")["items"][0]["details"]["text"] == "Fame."


def test_an_old_tab_loses_no_text(organizer):
    organizer.post_form(f"{DAVIS}/pages", title="FAQ", text="First")
    path = f"{DAVIS}/pages/faq"
    was = dict(re.findall(r'name="(was\.\w+)" value="(\w+)"', organizer.browser.get(f"{path}/edit").text))
    organizer.api.patch(path, json={"text": "Theirs"}).raise_for_status()
    refused = organizer.post_form(f"{path}/edit", title="FAQ", text="Mine", **was)
    assert refused.status_code == 409
    assert "Mine Meanwhile this was saved as “Theirs”" in words(refused)

    organizer.api.delete(path).raise_for_status()
    gone = organizer.post_form(f"{path}/edit", title="FAQ", text="Mine", **was)
    assert "may have been removed" in words(gone)
    assert ">Mine</textarea>" in gone.text


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "GIF", "WEBP"])
def test_an_image_is_served_as_what_it_is_whatever_its_name(site, organizer, kind):
    image = upload(organizer, "Écran (1) #2.PNG", picture(kind)).json()
    served = site.anonymous.browser.get(image["url"])
    assert (served.content, served.headers["content-type"]) == (picture(kind), f"image/{kind.lower()}")
    assert served.headers["x-content-type-options"] == "nosniff"
    assert "immutable" in served.headers["cache-control"]
    organizer.api.patch(f"{DAVIS}/settings", json={"rules": image["markdown"]}).raise_for_status()
    assert f'<img src="{image["url"]}"' in site.anonymous.browser.get(f"{DAVIS}/rules").text


def test_the_logo_is_replaced_cleared_and_removed(organizer):
    first = upload(organizer, "logo.png", picture(), "logo").json()
    second = upload(organizer, "logo.png", picture(colour="red")).json()
    assert first["url"] != second["url"] == organizer.get(DAVIS)["logo_url"]
    assert organizer.get(f"{DAVIS}/images")["items"] == [second]
    organizer.post_form(f"{DAVIS}/settings", title="Renamed")
    assert organizer.get(DAVIS)["logo"] == "logo.png"
    organizer.post_form(f"{DAVIS}/logo/remove")
    assert organizer.get(DAVIS)["logo"] is None
    assert organizer.api.patch(f"{DAVIS}/settings", json={"logo": "logo.png"}).json()["logo_url"]
    assert organizer.api.delete(f"{DAVIS}/images/logo.png").status_code == 204
    assert organizer.get(DAVIS)["logo"] is None


def test_what_is_not_a_bounded_image_is_refused(organizer, monkeypatch):
    svg = b'<svg xmlns="http://www.w3.org/2000/svg"/>'
    for name, content, status, cause in [
        ("a.svg", svg, 422, "export it as a PNG"),
        ("a.png", svg, 422, "is not a PNG"),
        ("a.html", picture(), 422, "with that ending"),
        ("a.png", b"", 422, "is not a PNG"),
        ("a.png", picture("TIFF"), 422, "is not a PNG"),
        ("a.jpg", picture("JPEG")[:-30], 422, "is damaged"),
        ("a.png", picture(colour=0, size=(5001, 5000), mode="1"), 422, "25,000,000 pixels"),
        ("a.png", picture() + bytes(spec.MAX_IMAGE_BYTES), 413, "limit"),
    ]:
        answer = upload(organizer, name, content)
        assert (answer.status_code, cause in answer.json()["detail"]) == (status, True), cause
    monkeypatch.setattr(service, "MAX_BYTES_IN_ALL", len(picture()))
    assert upload(organizer, "a.png", picture()).status_code == 201
    assert upload(organizer, "b.png", picture()).json()["code"] == "too_many_images"
    assert [image["name"] for image in organizer.get(f"{DAVIS}/images")["items"]] == ["a.png"]


def test_the_static_site_holds_the_pages_and_just_the_images_that_they_show(organizer):
    upload(organizer, "logo.png", picture(), "logo")
    upload(organizer, "é (1).png", picture("JPEG"))
    upload(organizer, "unused.png", picture(colour="red"))
    text = f"![Overlap](<é (1).png>) ![Lost](lost.png) $x$ [Next]({DAVIS}/pages/index)"
    for page in ({"title": "Evaluation", "text": text}, {"title": "Index", "text": "A"}, {"title": "Empty"}):
        organizer.api.post(f"{DAVIS}/pages", json=page).raise_for_status()
    archive = zipfile.ZipFile(io.BytesIO(organizer.api.get(f"{DAVIS}/site.zip").content))
    files = {name.removeprefix("davis-site/"): archive.read(name) for name in archive.namelist()}
    assert [name for name in files if name.startswith("page-")] == [
        "page-1-evaluation.html",
        "page-2-index.html",
    ]
    page = files["page-1-evaluation.html"].decode()
    shown = re.findall(r'<img [^>]*src="([^"]*)"', page)
    assert [files[name] for name in shown] == [picture(), picture("JPEG")]
    assert sorted(shown) == sorted(name for name in files if name.startswith("image-"))
    assert 'Lost <math><mi>x</mi></math> <a href="page-2-index.html">Next</a>' in page

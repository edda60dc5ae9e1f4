"""The logo, images and further pages of a challenge file."""

import pytest
import yaml
from sqlalchemy import func, select

from maskboard.app.audit.models import AuditEvent
from maskboard.app.kit.errors import InvalidInput
from maskboard.app.organizing.settings.apply import preview_file
from tests.support.pictures import picture

DAVIS = "/challenges/davis"
CONTENT = {
    "logo": "art/Our logo.jpg",
    "description": "![Teaser](art/teaser.png)",
    "pages": [
        {"title": "Évaluation & metrics", "file": "pages/evaluation.md"},
        {"title": "奖项", "text": "Fame."},
        {"title": "日程", "text": "Soon."},
    ],
}


@pytest.fixture
def folder(site):
    folder = site.settings.data_dir
    for path, content in {
        "art/Our logo.jpg": picture("JPEG"),
        "art/teaser.png": picture(colour="red"),
        "pages/img/the fig.png": picture(colour="blue"),
        "pages/evaluation.md": "\ufeff# J\r\n\r\n![Overlap](img/the%20fig.png) $x^2$\r\n".encode(),
    }.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content)
    return folder


def events(site):
    with site.db() as db:
        return db.scalar(select(func.count(AuditEvent.id)))


def send(person, path, document, **fields):
    answer = person.api.post(path, files={"file": ("c.yaml", yaml.dump(document))}, data=fields)
    assert answer.is_success, answer.text
    return answer.json()


def test_a_file_brings_its_logo_pages_and_images(site, folder):
    site.apply(challenge=CONTENT)
    challenge, visitor = site.anonymous.get(DAVIS), site.anonymous.browser
    assert [page["slug"] for page in challenge["pages"]] == ["evaluation-metrics", "page", "page-2"]
    assert challenge["pages"][0]["text"] == "# J\n\n![Overlap](img/the%20fig.png) $x^2$"
    assert challenge["logo"] == "Our logo.jpg"
    assert visitor.get(challenge["logo_url"]).content == picture("JPEG")
    assert challenge["logo_url"] in visitor.get("/").text
    assert f'src="{DAVIS}/images/teaser.png?v=' in visitor.get(DAVIS).text
    page = visitor.get(f"{DAVIS}/pages/evaluation-metrics").text
    assert f'src="{DAVIS}/images/the%20fig.png?v=' in page
    assert "<msup><mi>x</mi><mn>2</mn></msup>" in page
    assert visitor.get(f"{DAVIS}/images/the%20fig.png").content == picture(colour="blue")

    before = events(site)
    site.apply(challenge=CONTENT)
    assert events(site) == before


def test_an_export_copies_the_images_for_their_organizer_alone(site, folder):
    site.apply(challenge=CONTENT)
    admin, stranger = site.user("admin", is_admin=True), site.user("stranger", may_create_challenges=True)
    exported = yaml.safe_load(admin.api.get(f"{DAVIS}/file").text)
    before = events(site)
    assert send(admin, f"{DAVIS}/file", exported)["notes"] == []
    assert events(site) == before

    send(admin, "/challenge-files", exported, slug="copy")
    assert yaml.safe_load(admin.api.get("/challenges/copy/file").text) == exported | {"slug": "copy"}
    notes = send(stranger, "/challenge-files", exported, slug="theirs")["notes"]
    assert "Upload the logo, Our logo.jpg." in notes
    assert stranger.get("/challenges/theirs/images")["items"] == []


def test_no_path_is_opened_for_an_uploaded_file_and_nothing_is_lost(site, folder):
    site.apply(challenge=CONTENT)
    organizer = site.organizer()
    (folder / "secret.md").write_text("Secret")
    (folder / "secret.png").write_bytes(picture())
    pages = [
        {"title": title, "file": str(folder / "secret.md")} for title in (CONTENT["pages"][0]["title"], "New")
    ]
    document = {"slug": "davis", "title": "D", "logo": str(folder / "secret.png"), "pages": pages}
    outcome = send(organizer, f"{DAVIS}/file?confirm=true", document)  # It lacks two pages and the track.
    assert [page["text"][:3] for page in outcome["challenge"]["pages"]] == ["# J", ""]
    assert (outcome["challenge"]["logo"], outcome["challenge"]["logo_url"]) == ("secret.png", None)
    assert "The page New is named by a path" in " ".join(outcome["notes"])
    assert len(organizer.get(f"{DAVIS}/images")["items"]) == 3


def test_a_text_takes_no_image_from_outside_the_folder_and_the_organizer_is_told(site, folder):
    (folder.parent / "private.png").write_bytes(picture())
    text = r"![](../private.png) ![](plan.svg) ![](https://example.org/a.png) $\nosuch{x}$"
    site.apply(challenge={"description": text})
    organizer = site.organizer()
    assert organizer.get(f"{DAVIS}/images")["items"] == []
    told = " ".join(step["message"] for step in organizer.get(f"{DAVIS}/settings")["missing"])
    for words in ("Upload the image private.png", "plan.svg", "nothing from other sites", "Unknown command"):
        assert words in told


def test_the_preview_names_pages_and_images(site, folder):
    site.apply(challenge=CONTENT)
    (folder / "art/teaser.png").write_bytes(picture(colour="green"))
    pages = [{"title": "奖项", "text": "Money."}, CONTENT["pages"][0], {"title": "FAQ", "text": "Ask."}]
    file = site.samples.challenge_file(
        folder / "next.yaml", challenge=CONTENT | {"pages": pages, "logo": None}
    )
    with site.db() as db:
        changes = preview_file(db, file).changes
    assert changes["Removed"] == ["The page davis/pages/page-2"]
    assert changes["Added"] == ["The page davis/pages/faq"]
    others = "\n".join(changes["Other changes"])
    for words in (
        "logo goes from Our logo.jpg to blank",
        "page order",
        "Fame. to Money.",
        "teaser.png: digest",
    ):
        assert words in others
    assert site.anonymous.api.get(f"{DAVIS}/images/teaser.png").content == picture(colour="red")


def test_a_fault_is_named_and_nothing_is_made(site, folder):
    (folder / "latin.md").write_bytes("Évaluation".encode("latin-1"))
    (folder / "long.md").write_text("a" * 50_001)
    (folder / "teaser.png").write_bytes(picture(colour="green"))
    (folder / "cut.png").write_bytes(picture()[:50])
    for keys, words in [
        ({"pages": [{"title": "A"}]}, "either its `text` or a `file`"),
        ({"pages": [{"title": "A", "text": "a", "file": "a.md"}]}, "either its `text` or a `file`"),
        ({"pages": [{"title": "A", "file": "none.md"}]}, "No such file"),
        ({"pages": [{"title": "A", "file": "latin.md"}]}, "not UTF-8"),
        ({"pages": [{"title": "A", "file": "long.md"}]}, "50,000 characters"),
        ({"pages": [{"slug": "a", "title": title, "text": "a"} for title in "AB"]}, "used twice"),
        ({"logo": "logo.svg"}, "export it as a PNG"),
        ({"logo": "cut.png"}, "cut.png is damaged"),
        ({"data": "![](teaser.png) ![](art/teaser.png)"}, "Two different images are named teaser.png"),
    ]:
        with pytest.raises(InvalidInput, match=words):
            site.apply(challenge=keys)
    assert site.anonymous.get("/challenges")["items"] == []

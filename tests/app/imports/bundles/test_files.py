"""A bundle's pages, images and reference data, and what must stay out of the new folder."""

import base64
import zipfile

import pytest

from maskboard.app.imports.bundles import files as bundles
from maskboard.app.web.prose import markdown
from tests.support.bundles import CODABENCH, CODALAB, bundle_files, convert, converted, picture
from tests.support.clips import write_folder, write_zip


def overview(folder, content, settings=CODALAB, **files):
    content = content if isinstance(content, bytes) else content.encode()
    made = converted(folder, settings, {"overview.html": content} | files)
    return made, made.contents["pages/overview.md"].decode().strip()


def test_a_zip_a_folder_and_a_wrapper_give_the_same(tmp_path):
    files = bundle_files(CODALAB)
    wrapped = {f"my bundle/{name}": data for name, data in files.items()} | {
        "__MACOSX/._competition.yaml": b"x"
    }
    sources = (
        write_zip(tmp_path / "a.zip", files),
        write_zip(tmp_path / "b.zip", wrapped),
        write_folder(tmp_path / "c", files),
    )
    plain, *others = (convert(source, tmp_path / f"out-{source.stem}").contents for source in sources)
    assert others == [plain, plain]
    assert sorted(plain) == ["challenge.yaml", "images/logo.png", "pages/overview.md", "truths/1-dev.zip"]
    assert plain["truths/1-dev.zip"] == b"reference data"


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        (
            "<h2>Dates</h2>\n<ul><li>One&nbsp;day<li>J&amp;F</ul><p>a<p>b",
            "## Dates\n\n- One day\n- J\\&F\n\na\n\nb",
        ),
        ("<p>Caf\xe9 – cr\xe8me</p>".encode("cp1252"), "Café – crème"),
        ("\ufeff<p>Café</p>\r\n".encode(), "Café"),
        ("<html><head><title>T</title><style>p {}</style></head><body><p>x</body>", "x"),
        (
            r"<p>\(a_1 &lt; b_1\) and $$\{x\}_*$$ cost $5 or $6</p>",
            r"$a_1 < b_1$ and $$\{x\}_*$$ cost $5 or $6",
        ),
        ("<table><tr><td>a<td>b<tr><td>1<td>2</table>", "| a | b |\n| --- | --- |\n| 1 | 2 |"),
        ("<div><font>x" * 400, "\n\n".join("x" * 400)),
    ],
    ids=range(7),
)
def test_html_becomes_markdown(tmp_path, page, expected):
    assert overview(tmp_path, page)[1] == expected


def test_codabenchs_pages_may_be_markdown_html_or_both(tmp_path):
    plain = "# Title\n\n* one_two\n\n    code"
    assert overview(tmp_path, plain, CODABENCH)[1] == plain
    mixed = "# Title\n\n<div>\n\n    <p>Indented <i>HTML</i></p>\n</div>\n\n**Bold** `<b>`"
    assert overview(tmp_path, mixed, CODABENCH)[1] == "# Title\n\nIndented *HTML*\n\n**Bold** `<b>`"


def test_what_a_page_cannot_show_is_reported_and_runs_nowhere(tmp_path):
    made, text = overview(
        tmp_path,
        '<script>go()</script><iframe src="//video.example/1"></iframe>'
        '<img src="https://x.example/a b.png" alt="Plot">'
        '<a href="javascript:go()">click</a> &lt;script&gt;',
    )
    assert "[Iframe](https://video.example/1)[Plot](https://x.example/a%20b.png)" in text
    assert "<script" not in markdown(text) and 'href="javascript' not in markdown(text)
    assert all(
        words in made.said for words in ("<script> is left out", "<iframe> is now a link", "other sites")
    )


def test_images_come_along_from_files_and_from_inside_the_page(tmp_path):
    inline = base64.b64encode(picture("blue")).decode()
    page = f'<img src="art/my%20plot.png"><img src="data:image/png;base64,{inline}"><img src="gone.png">'
    made, text = overview(tmp_path, page, **{"art/my plot.png": picture("green")})
    assert text == "![](images/my-plot.png)![](images/image.png)"
    assert made.contents["images/image.png"] == picture("blue")
    assert '"gone.png". It is not in the bundle' in made.said


def test_a_long_page_goes_on_in_another(tmp_path):
    made, first = overview(tmp_path, "<p>" + "<p>".join(["word " * 200] * 80))
    assert [page["title"] for page in made.file["pages"]] == ["Overview", "Overview (2)"]
    assert (first + made.contents["pages/overview-2.md"].decode()).count("word") == 16_000


@pytest.mark.parametrize(
    ("named", "cause"),
    [
        ("542e4557-9170-48c5-83e2-110921bcab45", "stayed on the platform"),
        ("absent.zip", "is not in the bundle"),
        ("score.zip", "is also a program"),
        ("../secret.zip", "is not in the bundle"),
        ("/truth.zip", "is not in the bundle"),
        ("link.zip", "is not in the bundle"),
        ("linked/", "is not in the bundle"),
    ],
)
def test_reference_data_that_is_elsewhere_is_left_to_an_upload(tmp_path, named, cause):
    write_folder(tmp_path, {"secret.zip": b"secret", "outside/1.png": b"secret"})
    bundle = write_folder(tmp_path / "bundle", bundle_files(CODABENCH.replace("truth.zip", named)))
    (bundle / "link.zip").symlink_to(tmp_path / "secret.zip")
    (bundle / "linked").symlink_to(tmp_path / "outside")
    made = convert(bundle, tmp_path / "out")
    assert (made.phases[0]["truth"], cause in made.said) == (None, True)
    assert not (made.folder / "truths").exists()


def test_a_folder_of_reference_data_leaves_out_programs_and_names_that_climb(tmp_path):
    settings = CODABENCH.replace("truth.zip", "./ref/").replace("score.zip", "ref/program")
    files = {"ref/a/1.png": b"1", "ref/program/score.py": b"2", "ref/../../../climbed": b"3"}
    made = converted(tmp_path, settings, files)
    assert [name for name in made.contents if name.startswith("truths")] == ["truths/1-dev/a/1.png"]
    assert not list(tmp_path.parent.rglob("climbed"))


def test_a_folder_with_anything_in_it_is_not_overwritten(tmp_path):
    bundle, out = (
        write_zip(tmp_path / "b.zip", bundle_files(CODALAB)),
        write_folder(tmp_path / "out", {"mine": b"1"}),
    )
    made = convert(bundle, out)
    assert (made.status, made.contents) == (2, {"mine": b"1"})


def test_sizes_are_bounded(tmp_path, monkeypatch):
    assert "larger than 8.0 MiB" in converted(tmp_path, CODALAB, {"overview.html": bytes(9 * 2**20)}).said
    monkeypatch.setattr(bundles, "_SUSPECT_BYTES", 2**20)
    assert "far more than masks do" in converted(tmp_path, CODALAB, {"truth.zip": bytes(2**21)}).said
    monkeypatch.setenv("MASKBOARD_MAX_TRUTH_BYTES", "5")
    assert "larger than 5 bytes" in converted(tmp_path, CODALAB).said
    assert {path.suffix for path in tmp_path.iterdir()} == {".zip"}


def test_what_is_no_bundle_is_told_so(tmp_path):
    with zipfile.ZipFile(tmp_path / "damaged.zip", "w") as archive:
        for name, data in bundle_files(CODALAB).items():
            archive.writestr(name, data)
    whole = (tmp_path / "damaged.zip").read_bytes()
    write_folder(
        tmp_path, {"damaged.zip": whole.replace(b"reference data", b"reference dat!"), "text.zip": b"hello"}
    )
    write_zip(tmp_path / "nested.zip", {"bundle.zip": whole})
    write_zip(tmp_path / "two.zip", {"a/competition.yaml": b"", "b/competition.yaml": b""})
    causes = {
        "damaged": "is damaged",
        "text": "not a zip",
        "nested": "is the bundle",
        "two": "several bundles",
    }
    for name, cause in causes.items():
        made = convert(tmp_path / f"{name}.zip", tmp_path / "out")
        assert (made.status, cause in made.said, made.folder.exists()) == (2, True, False), made.said

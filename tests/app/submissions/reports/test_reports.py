import csv
import io
import zipfile
from datetime import timedelta

from maskboard.app.accounts.service import get_user
from maskboard.app.kit.database import utcnow
from maskboard.app.privacy.erasure import erase
from tests.support.paperwork import QUESTIONS, answering, pdf
from tests.support.samples import PHASE

PAST = "2020-01-01T00:00:00Z"


def send(person, content, path=f"{PHASE}/report"):
    return person.api.post(path, files={"file": ("<b>mine.html", content, "text/html")})


def stored(site):
    return sorted(path.read_bytes() for path in site.settings.data_dir.glob("files/reports/*"))


def team_id(person):
    return person.get("/challenges/davis/team")["team"]["id"]


def test_a_report_has_a_deadline_of_its_own(site):
    site.apply()
    team, first, second, late = site.user("team-a"), pdf("first"), pdf("second"), pdf("late")
    assert send(team, first).json()["code"] == "no_reports"
    site.apply(report="required")
    assert send(team, first).json()["code"] == "no_submission"
    team.submit()
    tomorrow = (utcnow() + timedelta(days=1)).isoformat()
    site.apply(report="required", closes_at=PAST, report_due_at=tomorrow)
    assert send(team, first).json()["report"]["size"] == len(first)
    assert send(team, second).json()["report"] == send(team, second).json()["report"]
    assert stored(site) == [second]

    site.apply(report="required", closes_at=PAST, report_due_at=PAST)
    assert (
        send(team, late).json()["code"]
        == team.api.delete(f"{PHASE}/report").json()["code"]
        == "report_closed"
    )
    organizer, theirs = site.organizer(), f"{PHASE}/teams/{team_id(team)}"
    assert organizer.api.get(f"{theirs}/report.pdf").content == second
    send(organizer, late, f"{theirs}/report").raise_for_status()
    assert team.api.get(f"{PHASE}/report.pdf").content == late

    organizer.api.put(f"{theirs}/grant", json={"closes_at": tomorrow}).raise_for_status()
    assert team.api.delete(f"{PHASE}/report").status_code == 204
    assert (stored(site), team.get(f"{PHASE}/quota")["used"]) == ([], 1)


def test_only_a_whole_pdf_within_the_limit_replaces_a_report(make_site):
    site = make_site(max_report_bytes=10_000)
    site.apply(report="optional")
    team, report = site.user("team-a"), pdf()
    team.submit()
    assert send(team, b"\xef\xbb\xbf" + report + b"\r\n\0\0").status_code == 200
    send(team, report)
    for content, status, words in [
        (b"", 422, "not a PDF"),
        (site.samples.results().read_bytes()[:5000], 422, "not a PDF"),
        (b"<html><p>A report</p></html>", 422, "not a PDF"),
        (report[:-100], 422, "cut short"),
        (report + bytes(10_000), 413, "limit of 10,000 bytes"),
        (report + bytes(200_000), 413, "limit of 10,000 bytes"),
    ]:
        refused = send(team, content)
        assert (refused.status_code, words in refused.json()["detail"]) == (status, True)
    assert stored(site) == [report]


def test_a_report_is_an_inert_download_for_its_team_and_the_organizers(site):
    site.apply(report="optional")
    team, rival, organizer = site.user("team-a"), site.user("team-b"), site.organizer()
    team.submit()
    rival.submit()
    send(team, pdf())
    theirs = f"{PHASE}/teams/{team_id(team)}/report.pdf"
    for answer in (
        team.browser.get(f"{PHASE}/report.pdf"),
        organizer.browser.get(theirs),
        organizer.api.get(theirs),
    ):
        headers = answer.headers
        assert (headers["content-type"], headers["x-content-type-options"]) == ("application/pdf", "nosniff")
        assert headers["content-disposition"] == 'attachment; filename="davis-main-dev-team-1-report.pdf"'
        assert headers["content-security-policy"].startswith("sandbox; default-src 'none'")
    assert [rival.api.get(path).status_code for path in (f"{PHASE}/report.pdf", theirs)] == [404, 403]


def test_the_dashboard_lists_the_ranked_teams_that_owe_something(site):
    site.apply(report="required", questions=QUESTIONS)
    a, b, c, unranked = map(site.user, ["a", "b", "c", "unranked"])
    organizer, reports = site.organizer(), [pdf("a"), pdf("c"), pdf("unranked")]
    for team, quality in [(a, 0.9), (b, 0.7), (c, 0.5)]:
        team.submit(site.samples.results(quality), **answering(extra_data="" if team is c else "no"))
    unranked.submit(site.samples.invalid())
    baseline = {"files": {"file": site.samples.results().read_bytes()}, "data": {"name": "Flow"}}
    organizer.api.post(f"{PHASE}/baselines", **baseline).raise_for_status()
    site.work()
    for team, report in zip([a, c, unranked], reports, strict=True):
        send(team, report).raise_for_status()

    def owing():
        listed = organizer.get("/challenges/davis/dashboard")["owing"]
        return [(one["rank"], one["team"], one["owes_report"], one["missing_answers"]) for one in listed]

    assert owing() == [(2, "b", True, []), (3, "c", False, ["extra_data"])]
    assert "rank 2 in" in organizer.browser.get("/challenges/davis/dashboard").text
    assert organizer.browser.get(f"{PHASE}/reports").text.count(">owed<") == 2
    with zipfile.ZipFile(io.BytesIO(organizer.api.get(f"{PHASE}/reports.zip").content)) as archive:
        index = list(csv.DictReader(io.StringIO(archive.read("index.csv").decode("utf-8-sig"))))
        assert [row["file"] for row in index] == ["001-a-1.pdf", "003-c-3.pdf", "unranked-unranked-4.pdf"]
        assert [archive.read(row["file"]) for row in index] == reports

    merged = organizer.api.post(f"/challenges/davis/teams/{team_id(b)}/merge", json={"other": team_id(c)})
    merged.raise_for_status()
    assert (owing(), b.api.get(f"{PHASE}/report.pdf").content) == ([], reports[1])


def test_erasure_takes_the_reports_that_a_person_filed_and_their_typed_answers(site):
    site.apply(report="required", questions=[{"key": "code", "text": "Where is the code?"}])
    organizer = site.organizer()
    alone, sender, bystander = (site.user(name) for name in ("lovelace", "hopper", "noether"))
    site.team("Pair", sender, teammate := site.user("teammate"))
    site.team("Other pair", bystander, author := site.user("author"))
    entry = alone.submit()["id"]
    alone.api.patch(f"/submissions/{entry}", json={"answers": {"code": "Ask lovelace"}})
    for person in (teammate, author):
        person.submit()
    send(organizer, filed := pdf("filed"), f"{PHASE}/teams/{team_id(alone)}/report").raise_for_status()
    send(sender, pdf("sent")).raise_for_status()
    send(author, kept := pdf("a teammate's")).raise_for_status()

    for person in (alone, sender, bystander):
        with site.db() as db:
            erase(db, None, get_user(db, person.name))
    assert stored(site) == sorted([filed, kept])
    assert organizer.get(f"/submissions/{entry}")["answers"] == {}
    assert "lovelace" not in organizer.api.get("/challenges/davis/audit").text

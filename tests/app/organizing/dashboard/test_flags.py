import zipfile

from sqlalchemy import update

from maskboard.app.submissions.models import Submission


def flags(organizer):
    found = organizer.get("/challenges/davis/flags")["items"]
    return [(flag["kind"], [one["team"] for one in flag["submissions"]]) for flag in found]


def repacked(path, folder):
    copy = folder / "repacked.zip"
    with zipfile.ZipFile(path) as original, zipfile.ZipFile(copy, "w") as archive:
        for name in original.namelist():
            archive.writestr(f"wrapper/{name}", original.read(name))
    return copy


def test_a_perfect_score_is_flagged_but_not_one_that_rounds_to_it(site):
    site.apply(decimals=1)
    organizer = site.organizer()
    nearly = site.user("team-a").submit(site.samples.results(quality=0.97))
    assert nearly["scores"]["global"]["J&F-Mean"] == 1
    assert organizer.get(f"/submissions/{nearly['id']}")["scores"]["global"]["J&F-Mean"] < 1
    site.user("team-b").submit(site.samples.results(quality=1))
    assert flags(organizer) == [("perfect_score", ["team-b"])]


def test_the_same_masks_are_flagged_however_they_are_packed(site, tmp_path):
    site.apply()
    organizer, first = site.organizer(), site.user("team-a")
    copy = repacked(site.samples.results(), tmp_path)
    first.submit()
    site.user("team-b").submit(site.samples.results(seed=1))
    assert flags(organizer) == []
    copied = site.user("team-c").submit(copy)
    assert flags(organizer) == [("same_masks", ["team-a", "team-c"])]
    assert "The same masks</strong> from 2 teams" in organizer.browser.get("/challenges/davis/dashboard").text

    with site.db() as db:
        db.execute(update(Submission).filter_by(public_id=copied["id"]).values(disqualified_reason="Copied."))
        db.commit()
    assert flags(organizer) == []


def test_the_same_file_is_one_flag_even_where_it_is_invalid(site):
    site.apply()
    organizer, invalid = site.organizer(), site.samples.invalid(seed=1)
    for team in site.user("team-a"), site.user("team-b"):
        team.submit()
        team.submit(invalid)
    assert flags(organizer) == [("same_file", ["team-a", "team-b"])] * 2


def test_a_team_may_repeat_itself_and_other_challenges_are_left_out(site, tmp_path):
    site.apply()
    site.apply(challenge={"slug": "other"})
    team, outsider = site.user("team-a"), site.user("team-b")
    team.submit()
    team.submit(repacked(site.samples.results(), tmp_path))
    for results in site.samples.results(), site.samples.results(quality=1):
        outsider.submit(results, "/challenges/other/tracks/main/phases/dev")
    assert flags(site.organizer()) == []

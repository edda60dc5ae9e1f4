from sqlalchemy import func, select

from maskboard.app.kit.files import StoredFile
from tests.support.samples import PHASE

BASELINES = "/challenges/davis/baselines"


def add(person, results, name="Copy first frame", phase=PHASE, **fields):
    files = {"file": (results.name, results.read_bytes())}
    return person.api.post(f"{phase}/baselines", files=files, data={"name": name, **fields})


def board(site):
    entries = site.anonymous.get(f"{PHASE}/leaderboard")["entries"]
    return [(entry["rank"], entry["team"], entry["method"], entry["baseline"]) for entry in entries]


def test_a_baseline_is_marked_and_takes_no_rank(site):
    site.apply()
    organizer = site.organizer()
    site.user("team-a").submit(site.samples.results(quality=0.5))
    answer = add(organizer, site.samples.results(quality=1), "Oracle", method="Truth")
    assert answer.status_code == 202 and answer.headers["Location"].endswith(answer.json()["id"])
    site.work()
    assert board(site) == [(None, "Oracle", "Truth", True), (1, "team-a", "", False)]
    assert organizer.get("/challenges/davis/flags")["items"] == []
    (event,) = organizer.get("/challenges/davis/audit", action="baseline")["items"]
    assert (event["actor"], event["action"], event["subject"]) == ("organizer", "baseline.added", "Oracle")


def test_it_knows_no_window_approval_or_limit(site):
    site.apply(max_submissions=1, closes_at="2020-01-01T00:00:00Z", registration="invite")
    organizer = site.organizer()
    for seed in range(3):
        assert add(organizer, site.samples.results(seed=seed)).status_code == 202
    site.work()
    assert [one["status"] for one in organizer.get(BASELINES)["items"]] == ["finished"] * 3
    assert len(board(site)) == 1


def test_taking_it_off_leaves_no_older_upload_in_its_place(site):
    site.apply()
    organizer = site.organizer()
    worse = add(organizer, site.samples.results(quality=0.5), method="worse").json()["id"]
    better = add(organizer, site.samples.results(quality=0.9), method="better").json()["id"]
    site.work()
    assert organizer.api.patch(f"{BASELINES}/{better}", json={"listed": False}).json()["listed"] is False
    assert board(site) == []
    organizer.post_form(f"{BASELINES}/{worse}", listed="true")
    assert board(site) == [(None, "Copy first frame", "worse", True)]
    organizer.post_form(f"{BASELINES}/{worse}", listed="false")
    assert board(site) == []
    events = organizer.get("/challenges/davis/audit", action="baseline", limit=3)["items"]
    assert [event["action"] for event in events] == [
        "baseline.unlisted",
        "baseline.listed",
        "baseline.unlisted",
    ]


def test_only_this_challenges_baselines_can_be_taken_off(site):
    site.apply()
    site.apply(challenge={"slug": "other"})
    organizer, elsewhere = site.organizer(), site.organizer("elsewhere", challenge="other")
    theirs = add(elsewhere, site.samples.results(), phase=PHASE.replace("davis", "other")).json()["id"]
    for id_ in theirs, site.user("team-a").upload().json()["id"]:
        assert organizer.api.patch(f"{BASELINES}/{id_}", json={"listed": False}).status_code == 404
    assert organizer.get(BASELINES)["items"] == []


def test_a_refused_upload_leaves_no_file(site):
    site.apply()
    organizer = site.organizer()
    site.team("team-a", site.user("member"))
    assert add(organizer, site.samples.results(), "TEAM-A").json()["code"] == "name_taken"
    assert "name" in add(organizer, site.samples.results(), "").json()["fields"]
    assert "method" in add(organizer, site.samples.results(), method="m" * 101).json()["fields"]
    with site.db() as db:
        assert db.scalar(select(func.count()).where(StoredFile.key.startswith("submissions"))) == 0


def test_the_sender_and_the_phase_are_checked_before_the_body(make_site):
    site = make_site(max_upload_bytes=10)
    site.apply()
    organizer, results = site.organizer(), site.samples.results()
    assert add(organizer, results).status_code == 413
    assert add(site.anonymous, results).status_code == 401
    assert add(site.user("team-a"), results).status_code == 403
    with site.db() as db:
        site.phase(db).truth_id = None
        db.commit()
    assert add(organizer, results).json()["code"] == "no_truth"
    assert "has its truth" in organizer.browser.get(BASELINES).text


def test_the_form_adds_one_to_the_chosen_phase(site):
    site.apply(phases={"dev": {}, "final": {}})
    organizer, final = site.organizer(), PHASE.replace("dev", "final")
    assert f'action="{final}/baselines?' in organizer.browser.get(f"{BASELINES}?to=davis/main/final").text
    files = {"file": ("masks.zip", site.samples.results().read_bytes())}
    assert organizer.browser.post(f"{final}/baselines", files=files, data={"name": "x"}).status_code == 403
    assert organizer.post_form(f"{final}/baselines", files=files, name="<Flow>").status_code == 200
    site.work()
    assert [entry["team"] for entry in site.anonymous.get(f"{final}/leaderboard")["entries"]] == ["<Flow>"]
    assert "&lt;Flow&gt;" in organizer.browser.get(BASELINES).text

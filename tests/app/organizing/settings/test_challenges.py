from concurrent.futures import ThreadPoolExecutor

import pytest

from maskboard.app.organizing.settings.schemas import PhaseChanges
from tests.support.samples import PHASE

CHALLENGE = "/challenges/davis"
TRACK = CHALLENGE + "/tracks/main"


@pytest.fixture
def organizer(site):
    site.apply()
    return site.organizer()


def test_the_template_makes_a_draft_that_only_its_organizers_see(site):
    creator, team = site.user("creator", may_create_challenges=True), site.user("team-a")
    new = {"slug": "davis", "title": "DAVIS", "template": "davis-interactive"}
    assert team.api.post("/challenges", json=new).status_code == 403
    made = creator.api.post("/challenges", json=new).json()

    assert [track["protocol"] for track in made["tracks"]] == [
        "semi-supervised",
        "unsupervised",
        "interactive",
    ]
    for track in made["tracks"]:
        assert [
            (p["slug"], p["max_submissions"], p["registration"], p["state"]) for p in track["phases"]
        ] == [
            ("test-dev", None, "open", "preparing"),
            ("test-challenge", 5, "approval", "preparing"),
        ]
    assert [step["code"] for step in made["missing"]].count("no_truth") == 6
    assert creator.api.post("/challenges", json=new).json()["code"] == "slug_taken"

    assert team.api.get(CHALLENGE).status_code == 404
    creator.api.post(f"{CHALLENGE}/publish")
    assert team.get(CHALLENGE)["published"]
    creator.api.post(f"{CHALLENGE}/unpublish")
    assert team.get("/challenges")["items"] == []


def test_one_short_name_at_once_makes_one_challenge(site):
    api, new = site.user("admin", is_admin=True).api, {"slug": "davis", "title": "DAVIS", "template": "davis"}
    with ThreadPoolExecutor(4) as pool:
        statuses = pool.map(lambda _: api.post("/challenges", json=new).status_code, range(4))
    assert sorted(statuses) == [201, 409, 409, 409]


def test_a_challenge_is_built_from_nothing_and_taken_apart(site):
    api = site.user("admin", is_admin=True).api
    made = api.post("/challenges", json={"slug": "davis", "title": "DAVIS"}).json()
    assert [step["code"] for step in made["missing"]] == ["no_overview", "no_tracks"]
    track = {"slug": "main", "title": "Main", "protocol": "single-object", "stability": True}
    assert api.post(f"{CHALLENGE}/tracks", json=track).status_code == 201
    assert api.post(f"{CHALLENGE}/tracks", json=track).json()["code"] == "slug_taken"
    for slug in ("dev", "a"):
        assert api.post(f"{TRACK}/phases", json={"slug": slug, "title": slug}).json()["decimals"] == 3
    assert "stability" in api.patch(f"{TRACK}/settings", json={"protocol": "unsupervised"}).json()["fields"]
    renamed = api.patch(f"{TRACK}/settings", json={"title": "Other"}).json()
    assert (renamed["title"], renamed["stability"]) == ("Other", True)
    assert [phase["slug"] for phase in renamed["phases"]] == ["dev", "a"]

    assert api.delete(PHASE).status_code == 204
    assert api.get(PHASE).status_code == 404
    assert api.delete(TRACK).status_code == 204
    assert api.get(CHALLENGE).json()["tracks"] == []


def test_a_patch_changes_only_what_it_names(organizer):
    def patch(**changes):
        return organizer.api.patch(f"{PHASE}/settings", json=changes).json()

    before = patch(decimals="full", max_per_day=2, closes_at="2030-01-01T02:00:00+02:00", ranking="latest")
    assert (before["decimals"], before["closes_at"]) == ("full", "2030-01-01T00:00:00Z")
    assert patch(title="New") == before | {"title": "New"}
    assert patch(max_per_day=None) == before | {"title": "New", "max_per_day": None}
    assert "close after it opens" in patch(opens_at="2031-01-01T00:00:00Z")["fields"]["closes_at"]
    assert "no UTC offset" in patch(opens_at="2021-01-01T00:00:00")["fields"]["opens_at"]
    assert "public truth" in patch(detail="frames")["fields"]["detail"]
    assert "title" in patch(title=None)["fields"]
    assert organizer.get(f"{PHASE}/settings") == before | {"title": "New", "max_per_day": None}

    organizer.api.patch(f"{CHALLENGE}/settings", json={"rules": "Be fair.", "max_team_size": 3})
    changed = organizer.api.patch(f"{CHALLENGE}/settings", json={"title": "New"}).json()
    assert (changed["title"], changed["rules"], changed["max_team_size"]) == ("New", "Be fair.", 3)


def test_the_schema_of_a_patch_has_no_defaults():
    schema = PhaseChanges.model_json_schema()
    assert "required" not in schema
    assert not [name for name, field in schema["properties"].items() if "default" in field]


def test_patches_at_once_all_hold(organizer):
    changes = {"title": "New", "max_per_day": 2, "max_submissions": 9, "ranking": "latest", "decimals": 5}
    with ThreadPoolExecutor(5) as pool:
        list(
            pool.map(lambda one: organizer.api.patch(f"{PHASE}/settings", json=dict([one])), changes.items())
        )
    assert changes.items() <= organizer.get(f"{PHASE}/settings").items()


def test_pause_reveal_and_what_submissions_hold_in_place(site, organizer):
    team = site.user("team-a")
    organizer.api.patch(f"{PHASE}/settings", json={"scores": "hidden"})
    assert organizer.api.post(f"{PHASE}/pause").json()["state"] == "paused"
    assert team.upload().json()["code"] == "phase_closed"
    organizer.api.post(f"{PHASE}/resume")
    assert team.submit()["scores"] is None

    revealed = organizer.api.post(f"{PHASE}/reveal").json()
    assert len(site.anonymous.get(f"{PHASE}/leaderboard")["entries"]) == 1
    assert organizer.api.post(f"{PHASE}/reveal").json() == revealed
    for path in (PHASE, TRACK):
        assert organizer.api.delete(path).json()["code"] == "has_submissions"
    assert organizer.api.patch(f"{TRACK}/settings", json={"protocol": "unsupervised"}).status_code == 409


def test_a_new_protocol_drops_the_truth(organizer):
    path, change = f"{TRACK}/settings", {"protocol": "unsupervised"}
    assert "would lose its truth" in organizer.api.patch(path, json=change).json()["detail"]
    changed = organizer.api.patch(f"{path}?confirm=true", json=change).json()
    assert changed["phases"][0]["state"] == "preparing"


def test_organizers_come_and_go_but_one_stays(site, organizer):
    other, path = site.user("lab/second"), f"{CHALLENGE}/organizers"
    assert organizer.api.delete(f"{path}/organizer").json()["code"] == "last_organizer"
    assert "name" in organizer.api.post(path, json={"name": "nobody"}).json()["fields"]
    assert other.api.post(path, json={"name": other.name}).status_code == 403
    for _ in range(2):
        assert organizer.api.post(path, json={"name": "LAB/second"}).json() == {"name": other.name}
    assert other.get(path)["items"] == [{"name": "organizer"}, {"name": other.name}]

    with ThreadPoolExecutor(2) as pool:
        left = pool.map(lambda who: who.api.delete(f"{path}/{who.name}").status_code, (organizer, other))
    assert sorted(left) == [204, 409]


def test_no_organizing_route_answers_anyone_else(site, organizer):
    outsider = site.user("outsider", may_create_challenges=True)
    outsider.api.post("/challenges", json={"slug": "own", "title": "Own"})
    own = outsider.submit()["id"]
    names = {"challenge": "davis", "track": "main", "phase": "dev", "name": "organizer", "id": own}
    names |= {"slug": "prizes", "image": "logo.png"}
    routes = [
        (method, path.removeprefix("/api/v1").format(**names))
        for path, methods in site.app.openapi()["paths"].items()
        for method, operation in methods.items()
        if {"Organizing", "Rescoring"} & set(operation.get("tags", ())) and "{" in path
    ]
    assert len(routes) > 25
    for method, path in routes:
        assert outsider.api.request(method, path, json={}).status_code == 403, (method, path)
        assert site.anonymous.api.request(method, path, json={}).status_code == 401, (method, path)

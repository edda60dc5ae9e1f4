import yaml

from maskboard.scoring import synthetic
from tests.support.samples import PHASE
from tests.support.truths import unlisted

AWKWARD = "# Défi 挑战 🎬\n\n  indented: yes  \n\ttab # no comment\n---\nline\u2028break \ufeff'\"\\ null"


def send(person, text, path="/challenge-files", **fields):
    return person.api.post(path, files={"file": ("challenge.yaml", text.encode())}, data=fields)


def export(person, slug="davis"):
    return person.api.get(f"/challenges/{slug}/file").text


def test_every_setting_survives_export_and_import(site, samples, tmp_path):
    (tmp_path / "db_info.yaml").write_text(synthetic.attributes_yaml(samples.scene()))
    truth = {
        "path": str(unlisted(samples, tmp_path)),
        "public": True,
        "attributes": str(tmp_path / "db_info.yaml"),
    }
    challenge = {"title": "null", "description": AWKWARD, "data": "a\nb", "rules": "1.10", "terms": "~"}
    challenge |= {"registration": "invite", "max_team_size": 4}
    settings = {
        "title": "No",
        "opens_at": "2027-05-03T00:00:00.250000Z",
        "closes_at": "2027-05-17T23:59:00Z",
        "reveal_at": "2027-05-18T00:00:00Z",
        "max_submissions": 5,
        "max_per_day": 2,
        "scores": "own",
        "detail": "frames",
        "decimals": "full",
        "ranking": "chosen",
        "registration": "approval",
        "max_interactions": 3,
        "seconds_per_object": 1e-05,
        "network_allowance": 0.1,
        "allow_shared_truth": True,
    }
    site.apply(
        challenge=challenge,
        track={"protocol": "single-object", "stability": True},
        phases={"dev": settings | {"truth": truth}, "007": {"truth": truth}},
    )
    admin = site.user("admin", is_admin=True)
    admin.api.post("/challenges/davis/tracks/main/phases", json={"slug": "later", "title": "Later"})
    admin.api.patch("/challenges/davis/tracks/main/phases/later/truth", json={"public": True})

    outcome = send(admin, export(admin), slug="copy").json()
    assert (outcome["needs_truth"], outcome["notes"]) == (["copy/main/later"], [])
    assert not outcome["challenge"]["published"]
    assert challenge.items() <= outcome["challenge"].items()
    copied = PHASE.replace("davis", "copy")
    assert settings.items() <= admin.get(f"{copied}/settings").items()
    assert admin.get(f"{copied}/truth") == admin.get(f"{PHASE}/truth")
    assert admin.get(f"{copied}/truth")["attributes"]["sequences"]
    assert export(admin, "copy") == export(admin).replace("slug: davis", "slug: copy")


def test_a_path_is_never_opened(site, samples, tmp_path):
    (tmp_path / "db_info.yaml").write_text(synthetic.attributes_yaml(samples.scene()))
    file = samples.challenge_file(tmp_path / "c.yaml", truth={"attributes": str(tmp_path / "db_info.yaml")})
    admin = site.user("admin", is_admin=True)
    outcome = send(admin, file.read_text()).json()
    assert outcome["needs_truth"] == ["davis/main/dev"]
    assert "opens no path" in outcome["notes"][0]
    assert "attributes" in outcome["notes"][1]
    assert admin.get(f"{PHASE}/truth") == {
        "current": None,
        "pending": None,
        "public": False,
        "attributes": None,
    }


def test_another_challenges_digest_is_as_good_as_an_unknown_one(site):
    site.apply()
    organizer, stranger = site.organizer(), site.user("stranger", may_create_challenges=True)
    text, digest = export(organizer), organizer.get(f"{PHASE}/truth")["current"]["digest"]

    known = send(stranger, text, slug="one")
    unknown = send(stranger, text.replace(digest, "f" * 64), slug="two")
    assert known.json()["needs_truth"] == ["one/main/dev"]
    assert known.text.replace("one/", "two/").replace('"one"', '"two"') == unknown.text
    again = send(stranger, text.replace("slug: davis", "slug: one"), "/challenges/one/file")
    assert again.json()["needs_truth"] == ["one/main/dev"]
    assert send(stranger, text).json()["code"] == "slug_taken"
    assert send(organizer, text, slug="three").status_code == 403


def test_a_file_updates_its_own_challenge_and_keeps_a_truth_that_it_cannot_name(site, samples, tmp_path):
    site.apply()
    organizer = site.organizer()
    site.user("team-a").submit()
    text = samples.challenge_file(tmp_path / "c.yaml", max_per_day=3, truth={"public": True}).read_text()
    outcome = send(organizer, text, "/challenges/davis/file").json()
    assert "keeps the truth that it has" in outcome["notes"][0]
    phase = organizer.get(PHASE)
    assert (phase["max_per_day"], phase["state"], phase["truth_is_public"]) == (3, "open", False)

    emptied = yaml.safe_dump({"slug": "davis", "title": "Emptied"})
    assert send(organizer, emptied, "/challenges/davis/file").json()["code"] == "has_submissions"
    assert (
        "describes other"
        in send(organizer, "{slug: other, title: x}", "/challenges/davis/file").json()["detail"]
    )
    assert organizer.get("/challenges/davis")["title"] == "Synthetic DAVIS"


def test_a_bad_file_makes_nothing(site):
    admin = site.user("admin", is_admin=True)
    assert "Did you mean 'title'" in send(admin, "slug: a\ntitel: b").json()["detail"]
    assert send(admin, 'slug: a\ntitle: b\n"\\ud800": c').status_code == 422
    assert send(admin, 'slug: a\ntitle: "\\ud800"').status_code == 422
    assert send(admin, "#" * 2**21).status_code == 413
    assert admin.get("/challenges")["items"] == []

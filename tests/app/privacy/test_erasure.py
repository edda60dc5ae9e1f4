import shutil
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from sqlalchemy import select, text
from sqlalchemy.exc import DBAPIError, IntegrityError

from maskboard.app.accounts.models import RecoveryCode, SecondFactor, User
from maskboard.app.accounts.service import get_user
from maskboard.app.accounts.sign_on.models import Identity, ProviderVisit
from maskboard.app.audit.service import audit
from maskboard.app.kit.database import utcnow
from maskboard.app.kit.errors import Conflict
from maskboard.app.operations.backups.restore import restore
from maskboard.app.privacy.erasure import erase
from maskboard.app.privacy.inventory import USER_LINKS
from tests.app.privacy.searching import in_backup, in_database
from tests.support.interactive import Player
from tests.support.needs import FORMAT_1
from tests.support.paperwork import answering, pdf
from tests.support.samples import PHASE
from tests.support.site import PASSWORD, Person

C = "/challenges/davis"
NAME, FULL_NAME, AFFILIATION = "zquill", "Zoë Quillfeather", "Marrowby Polytechnic"
ADDRESS, OLD_ADDRESS, NETWORK = "z.q@marrowby.example", "earlier@oldpost.example", "198.51.100.77"
TRACES = (NAME, "Zoë", "Quillfeather", "Marrowby", OLD_ADDRESS, NETWORK)
SECRET = "not for the export"
MAIL = {"smtp_url": "smtp://mail.invalid", "public_url": "http://testserver"}  # No test here sends any.


def leave(person, password=PASSWORD):
    return person.api.request("DELETE", "/account", json={"password": password})


def ok(answer):
    assert answer.status_code < 400, answer.text
    return answer


def board(site):
    entries = site.anonymous.get(f"{PHASE}/leaderboard")["entries"]
    return [(entry["rank"], entry["submission_id"], entry["scores"]) for entry in entries]


def log(person, path=C):
    return person.get(f"{path}/audit", limit=1000)["items"]


def a_busy_life(site, tmp_path):
    """She uses every feature that stores something about her. Returns her and the organizer."""
    asked = {"report": "required", "questions": [{"key": "contact", "text": "Whom can we ask?"}]}
    site.apply(max_submissions=5, challenge={"terms": "Be fair."}, **asked)
    site.apply(challenge={"slug": "other"}, truth={"path": str(site.samples.truth(scene=2))})
    organizer, rival, admin = site.organizer(), site.user("rival"), site.user("admin", is_admin=True)
    her = site.user(NAME, email=OLD_ADDRESS)
    her.browser = site.client("http://testserver", client=(NETWORK, 1))
    ok(her.post_form("/login", name=NAME, password=PASSWORD))
    ok(her.api.patch("/account", json={"full_name": FULL_NAME, "affiliation": AFFILIATION}))
    ok(her.api.post("/account/verification"))
    ok(her.api.put("/account/mail", json={"email": ADDRESS, "notices": True, "password": PASSWORD}))
    ok(her.api.post("/account/tokens", json={"label": "Marrowby cluster"}))
    ok(admin.api.post(f"/admin/users/{her.get('/account')['id']}/reset-link"))

    ok(her.api.post(f"{C}/team", json={"name": "Quillfeather Lab", "accept_terms": True}))
    ok(her.api.put(f"{C}/team/name", json={"name": f"{NAME} and friends"}))
    ok(her.api.put(f"{C}/team/byline", json={"show_members": True, "show_affiliation": True}))
    named_zip = Path(shutil.copy(site.samples.results(0.8), tmp_path / "zoë_quillfeather.zip"))
    about = {"method": "ZQuillNet", "description": f"By {FULL_NAME} of {AFFILIATION}, {ADDRESS}"}
    about |= answering(contact=ADDRESS)
    entry = her.submit(named_zip, headers={"Idempotency-Key": f"{NAME}-1"}, **about)["id"]
    ok(her.api.patch(f"/submissions/{entry}", json={"code_url": f"https://code.example/{NAME}/net"}))
    ok(
        her.api.post(
            f"{PHASE}/report", files={"file": (f"{NAME}.pdf", pdf().replace(b"Pillow", NAME.encode()))}
        )
    )
    ok(her.api.put(f"{C}/subscription", json={"subscribed": True}))
    ok(organizer.api.post(f"{C}/announcements", json={"title": "Welcome", "mail_to": "all"}))
    with zipfile.ZipFile(tmp_path / "stray.zip", "w") as stray:
        stray.writestr(f"home/{NAME}/notes/00000.png", b"")
    assert her.submit(tmp_path / "stray.zip")["status"] == "invalid"
    begun = {"Tus-Resumable": "1.0.0", "Upload-Length": "100"}
    upload = ok(her.api.post(f"{PHASE}/uploads", headers=begun)).headers["location"]
    part = {"Upload-Offset": "0", "Content-Type": "application/offset+octet-stream"}
    ok(her.api.patch(upload, content=NAME.encode(), headers={"Tus-Resumable": "1.0.0"} | part))

    ok(rival.api.post(f"{C}/team/terms"))
    copied = rival.submit(site.samples.results(0.6))["id"]
    ok(organizer.api.put(f"/submissions/{copied}/disqualification", json={"reason": f"Copied from {NAME}."}))
    rival.submit(site.samples.results(0.5))

    # In another challenge she organizes, and a team that is named after her lives on without her.
    other, friend = "/challenges/other", site.user("friend")
    for name in (NAME, "organizer"):
        ok(admin.api.post(f"{other}/organizers", json={"name": name}))
    ok(her.api.patch(f"{other}/settings", json={"description": f"Ask {FULL_NAME} at {ADDRESS}."}))
    ok(her.api.post(f"{other}/pages", json={"slug": "us", "title": "Us", "text": f"We are {FULL_NAME}."}))
    ok(her.api.post(f"{other}/announcements", json={"title": f"From {FULL_NAME}", "text": ADDRESS}))
    absorbed = site.team(NAME, her, challenge="other")
    kept = site.team("Friends", friend, challenge="other")
    ok(organizer.api.post(f"{other}/teams/{kept}/merge", json={"other": absorbed}))
    ok(friend.api.put(f"{other}/team/name", json={"name": f"Friends of {FULL_NAME}"}))
    ok(her.api.post(f"{other}/team/leave"))

    # Getting these rows by logging in takes a provider and a clock.
    with site.db() as db:
        hers = {"user_id": get_user(db, NAME).id}
        visit = dict.fromkeys(("state", "browser_hash", "nonce", "code_verifier", "next_path"), SECRET)
        db.add(Identity(issuer="https://id.example", subject=ADDRESS, **hers))
        db.add(ProviderVisit(expires_at=utcnow(), **visit, **hers))
        db.add_all([SecondFactor(secret=SECRET, last_step=0, **hers), RecoveryCode(code_hash=SECRET, **hers)])
        db.commit()
    return her, organizer


@pytest.mark.both_databases
def test_nothing_of_a_person_is_left_and_the_results_stay(make_site, tmp_path, database):
    site = make_site(**MAIL)
    her, organizer = a_busy_life(site, tmp_path)
    team = f"{C}/teams/{her.get(f'{C}/team')['team']['id']}"
    ranked, events = board(site), log(organizer)
    assert in_backup(site, tmp_path / "before.zip", *TRACES) == set(TRACES)
    assert len(in_database(site, *TRACES)) > 20
    records = her.get("/account/export")["records"]
    unused = {link.column.table.name for link in USER_LINKS if not records[link.column.table.name]}
    assert unused == {"interactive_sessions"}, "Let `a_busy_life` use the new table."

    path, admin = f"/admin/users/{her.get('/account')['id']}", site.user("second-admin", is_admin=True)
    assert admin.api.delete(f"{path}?everywhere=true").status_code == 204

    assert in_database(site, *TRACES) == set()
    assert in_backup(site, tmp_path / "after.zip", *TRACES) == set()
    on_disk = [path for path in site.settings.data_dir.glob("files/parts/*") if path.is_file()]
    assert on_disk == []
    if database == "sqlite":
        main = Path(site.settings.database.database)
        for path in [main, *main.parent.glob(f"{main.name}-*")]:
            assert [trace for trace in TRACES if trace.encode() in path.read_bytes()] == [], path
    assert board(site) == ranked
    kept = organizer.get(team)
    assert (kept["name"], kept["members"], kept["phases"][0]["used"]) == (f"Team {kept['id']}", [], 1)
    now = {event["id"]: event for event in log(organizer)}
    assert all(
        (now[old["id"]]["at"], now[old["id"]]["action"]) == (old["at"], old["action"]) for old in events
    )
    assert {event["actor"] for event in now.values()} == {
        None,
        "organizer",
        "rival",
        "second-admin",
        "Deleted user 4",
    }
    assert her.api.get("/account").status_code == 401
    entry = f"/submissions/{ranked[0][1]}"
    assert organizer.get(entry)["description"] == ""
    for page in (team, f"{C}/teams", f"{C}/audit", f"{C}/dashboard", f"{C}/participants.csv", entry):
        ok(organizer.browser.get(page))
    for submission in organizer.get(f"{PHASE}/submissions")["items"]:
        ok(organizer.browser.get(f"/submissions/{submission['id']}"))


def test_their_own_deletion_leaves_only_what_is_not_theirs(make_site, tmp_path):
    site = make_site(**MAIL)
    her, organizer = a_busy_life(site, tmp_path)
    assert leave(her).status_code == 204
    pages = {"challenges.description", "challenge_pages.text", "announcements.title", "announcements.text"}
    by_others = {"submissions.disqualified_reason", "teams.name", "teams.name_key", "audit_names.name"}
    assert in_database(site, *TRACES) == pages | by_others | {"audit_events.details"}
    assert [event for event in log(organizer) if NAME in str(event)] == [
        event for event in log(organizer) if event["action"] == "submission.disqualified"
    ]


def test_teammates_keep_the_team_and_its_attempts_but_not_the_name(site, tmp_path):
    site.apply(max_submissions=1)
    her, mate = site.user(NAME), site.user("mate")
    with zipfile.ZipFile(tmp_path / "stray.zip", "w") as stray:
        stray.writestr(f"home/{NAME}/notes/00000.png", b"")
    her.submit(tmp_path / "stray.zip")
    site.team(NAME, mate)
    entry = her.submit()
    assert leave(her).status_code == 204
    assert in_database(site, NAME) == in_backup(site, tmp_path / "backup.zip", NAME) == set()
    kept = mate.get(f"/submissions/{entry['id']}")
    assert (kept["team"], kept["submitted_by"], kept["scores"]) == ("Team 1", None, entry["scores"])
    assert mate.upload(site.samples.results(0.5)).json()["code"] == "quota_exceeded"


def test_an_interactive_session_is_closed_and_stays_ranked(site):
    site.apply(track={"protocol": "interactive"})
    organizer, her = site.organizer(), site.user(NAME)
    player = Player(site, her).ready(method=f"{NAME} net")
    player.play()
    assert "interactive_sessions.about" in in_database(site, NAME)
    assert leave(her).status_code == 204
    assert in_database(site, NAME) == set()
    [(rank, submission, _)] = board(site)
    assert rank == 1
    ok(organizer.browser.get(f"/submissions/{submission}"))
    ok(organizer.api.get(f"/submissions/{submission}/session"))


def test_an_account_of_the_released_version_is_erased_and_its_address_was_private(site, tmp_path):
    restore(site.backend, FORMAT_1)
    with site.db() as db:
        people = db.scalars(select(User).where(~User.is_admin)).all()
        assert people
        assert [user.email_for_organizers for user in people] == [None] * len(people)
        user = db.scalar(select(User).where(User.id == text("(SELECT max(user_id) FROM submissions)")))
        name = user.name
        assert {"audit_names.name", "users.name"} <= in_database(site, name)
        erase(db, None, user)
    assert in_database(site, name) == set()


def test_leaving_cannot_be_used_against_others(site):
    site.apply(challenge={"rules": "Use no extra data."})
    organizer, rival = site.organizer(), site.user("rival", affiliation="Shared University")
    site.team("Tigers", rival)
    ok(organizer.api.patch(f"{C}/settings", json={"description": "Tigers won. Ask organizer."}))
    events, settings = log(organizer), organizer.get(f"{C}/settings")
    impostor = site.user("Tigers", full_name="organizer", affiliation="no extra data", email="rival")
    site.team("Mine", impostor)
    assert leave(impostor).status_code == 204
    assert [team["name"] for team in organizer.get(f"{C}/teams")["items"]] == ["Tigers"]
    assert log(organizer)[-len(events) :] == events
    assert organizer.get(f"{C}/settings") == settings

    colleague = site.user("colleague", affiliation="Shared University")
    site.team("Tigers", colleague)
    ok(rival.api.put(f"{C}/team/name", json={"name": "Shared University"}))
    assert leave(colleague).status_code == 204
    assert rival.get(f"{C}/team")["team"]["name"] == "Shared University"


def test_an_admin_sees_what_others_wrote_and_can_remove_that_too(site):
    site.apply(challenge={"description": f"Congratulations to {FULL_NAME}!"})
    admin, her = site.user("admin", is_admin=True), site.user(NAME, full_name=FULL_NAME)
    site.team(f"Fans of {NAME}", site.user("fan"))
    path = f"/admin/users/{her.get('/account')['id']}"
    assert "mentioned_elsewhere" not in her.get("/account/deletion")
    assert admin.get(f"{path}/deletion")["mentioned_elsewhere"] == [
        "Team /challenges/davis/teams/1, name: “Fans of zquill”",
        "Challenge /challenges/davis, description: “Congratulations to Zoë Quillfeather!”",
        "Audit name 1, name: “Fans of zquill”",
        "Audit event 1, details: “Congratulations to Zoë Quillfeather!”",
    ]
    assert admin.post_form(f"{path}/deletion", typed_name="fan", everywhere="true").status_code == 422
    ok(admin.post_form(f"{path}/deletion", typed_name=NAME, everywhere="true"))
    assert in_database(site, *TRACES) == set()
    newest = log(admin, "/admin")[0]
    assert (newest["actor"], newest["action"], newest["subject"]) == (
        "admin",
        "user.deleted",
        "Deleted user 2",
    )
    assert admin.api.delete(path).status_code == 404


def test_an_admin_can_take_them_out_of_imported_results_and_an_undo_does_not_bring_them_back(site):
    site.apply()
    admin, her = site.user("admin", is_admin=True), site.user(NAME)
    for score in (0.7, 0.8):
        table = f"team,J&F-Mean,code_url\n{NAME},{score},https://{NAME}.example/net\n"
        ok(admin.api.post(f"{PHASE}/past-results", files={"file": ("past.csv", table)}))
    ranked = board(site)
    ok(admin.api.delete(f"/admin/users/{her.get('/account')['id']}?everywhere=true"))
    assert board(site) == ranked != []
    ok(admin.api.delete(f"{PHASE}/past-results"))
    assert in_database(site, NAME) == set()


def test_the_last_admin_and_the_last_organizer_hand_over_first(site):
    site.apply()
    organizer, admin = site.organizer(), site.user("admin", is_admin=True)
    site.user("asleep", is_admin=True, is_disabled=True)
    assert leave(organizer, "not the password").status_code == 422
    assert leave(admin).json()["code"] == "last_admin"
    assert leave(organizer).json()["code"] == "last_organizer"
    assert (
        admin.api.delete(f"/admin/users/{organizer.get('/account')['id']}").json()["code"] == "last_organizer"
    )
    assert "last organizer of the challenge davis" in organizer.browser.get("/account/deletion").text

    heir = site.organizer("heir")
    ok(admin.api.patch(f"/admin/users/{heir.get('/account')['id']}", json={"is_admin": True}))
    assert admin.api.delete(f"/admin/users/{admin.get('/account')['id']}").json()["code"] == "own_account"
    assert [leave(person).status_code for person in (organizer, admin)] == [204, 204]


@pytest.mark.parametrize("role", ["admin", "organizer"])
def test_of_two_who_leave_at_once_one_stays(site, role):
    site.apply()
    for name in "ab":
        site.user(name, is_admin=True) if role == "admin" else site.organizer(name)

    def try_to_leave(name):
        with site.db() as db:
            user = get_user(db, name)
            try:
                erase(db, user, user)
            except Conflict as refusal:
                return refusal.code
        return "gone"

    with ThreadPoolExecutor() as pool:
        assert sorted(pool.map(try_to_leave, "ab")) == ["gone", f"last_{role}"]


def test_the_name_is_free_and_a_late_request_cannot_bring_it_back(site):
    her = site.user(NAME)
    with site.db() as late:
        user = get_user(late, NAME)
        late.commit()
        assert leave(her).status_code == 204
        with pytest.raises(IntegrityError):
            audit(late, user, None, "user.password_changed", user)
    token = ok(site.anonymous.api.post("/signup", json={"name": NAME, "password": PASSWORD})).json()["token"]
    newcomer = Person(site, NAME, token).get("/account/export")
    assert newcomer["account"]["id"] == 2
    assert newcomer["records"]["account_changes"] == []


def test_a_redaction_cannot_change_what_happened_or_when(site):
    site.apply()
    with site.db() as db:
        for change in (
            "action = 'other'",
            "at = '2020-01-01'",
            "challenge_id = NULL",
            "id = id + 100",
            "subject = ''",
        ):
            with pytest.raises(DBAPIError, match="append-only"):
                db.execute(text(f"UPDATE audit_events SET redactions = redactions + 1, {change}"))
            db.rollback()


def test_the_export_holds_their_data_and_no_secret(make_site, tmp_path):
    site = make_site(**MAIL)
    her, _ = a_busy_life(site, tmp_path)
    answer = her.browser.get("/account/export")
    data = answer.json()
    assert answer.headers["content-disposition"].startswith("attachment")
    assert [trace for trace in TRACES if trace not in answer.text] == []
    assert data["records"]["memberships"] == [{"challenge": "davis", "team": f"{NAME} and friends"}]
    scored = data["records"]["submissions"][0]
    assert scored["scores"] == her.get(f"/submissions/{scored['public_id']}")["scores"]["global"]
    assert her.browser.get(scored["file"]).content == site.samples.results(0.8).read_bytes()
    with site.db() as db:
        hashes = list(db.scalars(text("SELECT secret_hash FROM credentials")))
    assert [secret for secret in ("argon2", "mb_", SECRET, "rival", *hashes) if secret in answer.text] == []


def test_the_operator_sets_a_notice_and_a_contact(make_site):
    site = make_site(privacy_notice="We keep **little**. <script>", contact="privacy@example.org")
    page = site.anonymous.browser.get("/privacy").text
    assert "We keep <strong>little</strong>. &lt;script&gt;" in page
    assert 'href="mailto:privacy@example.org"' in page
    assert site.anonymous.get("/privacy")["contact"] == "privacy@example.org"
    assert 'href="/privacy"' in site.anonymous.browser.get("/signup").text

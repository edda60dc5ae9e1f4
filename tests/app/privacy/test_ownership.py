"""A deletion changes what is the leaver's by id, whatever they call themselves."""

import pytest
from sqlalchemy import event, insert

from maskboard.app.accounts.service import get_user
from maskboard.app.audit.models import AuditEvent
from maskboard.app.privacy.erasure import erase
from tests.app.privacy.searching import every_row, in_database
from tests.app.privacy.test_erasure import C, leave, log, ok
from tests.support.paperwork import answering, pdf
from tests.support.samples import PHASE
from tests.support.site import PASSWORD

QUESTIONS = [{"key": "who", "text": "Who?"}, {"key": "extra", "text": "Extra data?", "type": "yes-no"}]


def changed_rows(site, action):
    """Run the action. Return the rows that it changed or deleted, as they were before."""
    before = every_row(site)
    ok(action())
    after = every_row(site)
    return {key: row for key, row in before.items() if after.get(key) != row and key[0] != "rate_counters"}


@pytest.mark.parametrize(
    "profile",
    [
        {"name": "chang", "affiliation": "-"},
        {"name": "Tigers", "full_name": "ChangeFormer", "affiliation": "no extra data"},
    ],
    ids=["part of a word", "the very words"],
)
def test_every_row_that_the_leaver_does_not_own_stays_byte_for_byte(site, profile):
    rules = "- Use no extra data.\n- Ask chang, of the Tigers."
    site.apply(challenge={"rules": rules}, questions=QUESTIONS, report="required")
    organizer, mate, rival, her = (
        site.organizer(),
        site.user("mate"),
        site.user("rival"),
        site.user(**profile),
    )
    ok(organizer.api.post(f"{C}/organizers", json={"name": her.name}))
    ok(her.api.post(f"{C}/announcements", json={"title": "From chang", "text": rules}))
    ok(organizer.api.delete(f"{C}/organizers/{her.name}"))
    site.team("Tigers of chang", mate, her)
    about = {"method": "ChangeFormer", "description": rules, "code_url": "https://code.example/chang"}
    for seed, person in enumerate((mate, rival, her)):
        sent = person.submit(site.samples.results(seed=seed), **about, **answering(who="chang"))["id"]
        if person is not her:
            ok(person.api.patch(f"/submissions/{sent}", json={"description": f"With chang. {rules}"}))
            ok(person.api.post(f"{PHASE}/report", files={"file": ("chang.pdf", pdf(person.name))}))
    team = rival.get(f"{C}/team")["team"]["id"]
    ok(organizer.api.put(f"{C}/teams/{team}/disqualification", json={"reason": "Copied chang's Tigers."}))
    her_id = her.get("/account")["id"]

    changed = changed_rows(site, lambda: leave(her))

    assert changed.pop(("users", her_id))
    assert {row.get("user_id", row.get("owner_id")) for row in changed.values()} == {her_id}
    assert {table for table, _ in changed} == {"credentials", "memberships", "submissions", "audit_names"}


def test_a_stranger_who_took_a_teams_former_name_takes_nothing_from_it(site):
    site.apply()
    rival, stranger = site.user("rival"), site.user("Tigers")
    first = site.team("Tigers", rival)
    entry = rival.submit(method="Tigers")
    ok(rival.api.put(f"{C}/team/name", json={"name": "Tigers United"}))
    organizer = site.organizer()
    events = log(organizer)
    ok(stranger.api.post(f"{C}/team", json={"name": "Tigers"}))

    changed = changed_rows(site, lambda: leave(stranger))

    assert [key for key in changed if key[0] in ("teams", "submissions", "audit_events")] == [
        ("teams", first + 1)
    ]
    assert log(organizer)[-len(events) :] == events
    kept = rival.get(f"/submissions/{entry['id']}")
    assert (kept["team"], kept["method"]) == ("Tigers United", "Tigers")


@pytest.mark.parametrize(("chosen", "afterwards"), [(None, "Team 1"), ("Tigers", "Tigers")])
def test_a_shared_team_loses_only_the_name_that_it_got_from_the_leaver(site, chosen, afterwards):
    site.apply()
    her, mate = site.user("zquill"), site.user("mate")
    her.submit()
    site.team("zquill", mate)
    if chosen:
        ok(mate.api.put(f"{C}/team/name", json={"name": chosen}))
    assert her.get("/account/deletion")["renamed_teams"] == ([] if chosen else ["zquill"])
    ok(leave(her))
    assert mate.get(f"{C}/team")["team"]["name"] == afterwards
    assert in_database(site, "zquill") == set()


@pytest.mark.parametrize("keep_methods", [False, True])
def test_whole_fields_are_cleared_as_previewed_and_method_names_can_stay(site, keep_methods):
    site.apply(questions=QUESTIONS)
    organizer, her = site.organizer(), site.user("zquill")
    entry = her.submit(method="First", description="By me", **answering(who="Me", extra="yes"))["id"]
    ok(her.api.patch(f"/submissions/{entry}", json={"method": "Net", "answers": {"who": "Myself"}}))
    fields = f"file name, description, {'' if keep_methods else 'method, '}typed answers"
    assert her.get("/account/deletion", keep_methods=keep_methods)["other_changes"] == [
        f"Submission {entry} to davis/main/dev loses its {fields}.",
        "Edits of these submissions, whose text is removed from the audit log: 1.",
    ]
    ticked = {"keep_methods": "true"} if keep_methods else {}
    ok(her.post_form("/account/deletion", password=PASSWORD, **ticked))
    left = organizer.get(f"/submissions/{entry}")
    assert (left["method"], left["description"], left["answers"]) == (
        "Net" * keep_methods,
        "",
        {"extra": "yes"},
    )
    [edit] = [one["details"] for one in log(organizer) if one["action"] == "submission.edited"]
    gone = ["[removed]", "[removed]"]
    assert edit == {"method": ["First", "Net"] if keep_methods else gone, "answer.who": gone}


@pytest.mark.parametrize("database", ["sqlite"])
@pytest.mark.parametrize("everywhere", [False, True])
def test_the_work_under_the_write_lock_does_not_grow_with_the_log(site, everywhere):
    """SQLite counts the steps of its queries, which does not depend on how busy the machine is."""
    site.apply()
    other = {"challenge_id": 1, "action": "phase.changed", "subject": "dev", "details": {"title": ["A", "B"]}}
    steps = {}
    for seed, (name, more_events) in enumerate({"first": 1, "second": 20_000}.items()):
        site.user(name).submit(site.samples.results(seed=seed))
        steps[name] = []
        with site.db() as db:
            db.execute(insert(AuditEvent), [other] * more_events)
            db.commit()
            sqlite, counted = db.connection().connection.driver_connection, steps[name]
            sqlite.set_progress_handler(lambda on=sqlite, to=counted: to.append(on.in_transaction), 10)
            event.listen(db, "after_commit", lambda _, on=sqlite: on.set_progress_handler(None, 0))
            erase(db, None, get_user(db, name), everywhere=everywhere)
    assert 0 < sum(steps["second"]) < 2 * sum(steps["first"])


def test_everywhere_leaves_parts_of_words_the_affiliation_and_other_accounts(site):
    site.apply(challenge={"rules": "ChangeFormer is from Marrowby."})
    site.user("chang", affiliation="Marrowby")
    admin, namesake = site.user("admin", is_admin=True), site.user("chang-li")
    ok(namesake.api.post(f"{C}/team", json={"name": "Exchange"}))
    assert admin.get("/admin/users/1/deletion")["mentioned_elsewhere"] == []
    changed = changed_rows(site, lambda: admin.api.delete("/admin/users/1?everywhere=true"))
    assert {table for table, _ in changed} == {"users", "credentials"}


def test_the_log_loses_the_names_of_teams_that_ended_with_the_leaver_alone(site):
    site.apply()
    organizer, her, mate = site.organizer(), site.user("zquill"), site.user("mate")
    site.team("Quill Lab", her)
    ok(her.api.post(f"{C}/team/leave"))
    kept, absorbed = site.team("Tigers", mate), site.team("Quill Works", her)
    ok(organizer.api.post(f"{C}/teams/{kept}/merge", json={"other": absorbed}))
    ok(leave(her))
    assert in_database(site, "quill") == set()
    [merge] = [one for one in log(organizer) if one["action"] == "team.merged"]
    assert (merge["subject"], merge["details"]) == (
        "Tigers",
        {"absorbed": "Deleted team", "members": ["Deleted user 2"]},
    )

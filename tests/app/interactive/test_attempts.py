"""A session is a submission like any other, from its first scored interaction."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from sqlalchemy import select, update

from maskboard.app.audit.models import AuditEvent
from maskboard.app.audit.views import with_names
from maskboard.app.interactive.closing import close_abandoned
from maskboard.app.kit.database import utcnow
from maskboard.app.kit.errors import Conflict
from maskboard.app.submissions import quota
from maskboard.app.submissions.queue.outcomes import sweep
from maskboard.app.teams.models import Team
from tests.support.interactive import INTERACTIVE, Player, ok, refusal
from tests.support.samples import PHASE


def rounds(site):
    with site.db() as db:
        sweep(db)
        close_abandoned(db)


def change_phase(site, **values):
    with site.db() as db:
        for name, value in values.items():
            setattr(site.phase(db), name, value)
            db.commit()


def only_submission(person):
    [submission] = person.get(f"{PHASE}/submissions")["items"]
    return submission


def audited(site):
    with site.db() as db:
        events = db.scalars(select(AuditEvent).where(AuditEvent.action.like("session.%")).order_by("id"))
        return [(event.action, event.actor) for event in with_names(db, events.all())]


def test_it_counts_from_the_first_scored_interaction_and_for_good(site):
    site.apply(track=INTERACTIVE, max_submissions=1)
    person = site.user("team-a")
    assert Player(site, person).ready().finish()["submission_id"] is None
    player, late = Player(site, person).ready(), Player(site, person).ready()
    assert person.get(f"{PHASE}/quota")["used"] == 0

    player.play()
    submission = only_submission(person)
    assert (submission["status"], submission["counts"], submission["scores"]) == ("running", True, None)
    assert submission["progress"] == 1 / (12 * 8)
    assert person.api.post(f"/submissions/{submission['id']}/cancel").status_code == 409
    for response in (late.send(), late.start(late.samples[1]), Player(site, person).open()):
        assert refusal(response) == (403, "quota_exceeded")
    player.play(2)
    player.finish()
    assert only_submission(person)["status"] == "finished"
    assert person.get(f"{PHASE}/quota")["remaining"] == 0
    assert audited(site) == [("session.started", "team-a"), ("session.finished", "team-a")]


def test_racing_sessions_of_one_team_cannot_pass_the_limit(site, make_site):
    site.apply(track=INTERACTIVE, max_submissions=2)
    people, sites = [site.user(f"member-{n}") for n in range(3)], [site, make_site()]
    site.team("team-a", *people)
    players = [Player(each, person).ready() for person in people for each in sites]
    with ThreadPoolExecutor(len(players)) as pool:
        statuses = sorted(response.status_code for response in pool.map(Player.send, players))
    assert statuses == [200, 200, 403, 403, 403, 403]
    assert people[0].get(f"{PHASE}/quota")["used"] == 2


def test_racing_first_interactions_of_one_session_use_one_attempt(site, make_site):
    site.apply(track=INTERACTIVE, max_submissions=1)
    person = site.user("team-a")
    first = Player(site, person).ready()
    first.start(first.samples[1])
    players = [first, Player(make_site(), person, key=first.key)]
    moves = [(player, sample) for sample in first.samples[:2] for player in players] * 2
    with ThreadPoolExecutor(len(moves)) as pool:
        answers = list(pool.map(lambda move: move[0].play(1, move[1]), moves))
    assert answers[0] == answers[1] == answers[4] == answers[5]
    assert first.report()["interaction"] == [1, 1]
    assert only_submission(person)["counts"]


def test_a_session_is_not_refused_for_the_attempt_that_it_has_just_used(site, make_site, monkeypatch):
    site.apply(track=INTERACTIVE, max_submissions=1)
    person = site.user("team-a")
    site.team("Ours", person)
    slow = Player(site, person).ready()
    quick, answers = Player(make_site(), person, key=slow.key), []

    def overtaken(*args):
        monkeypatch.undo()
        answers.append(quick.play())
        return quota.require_entry(*args)

    monkeypatch.setattr(quota, "require_entry", overtaken)
    assert [slow.play()] == answers
    assert person.get(f"{PHASE}/quota")["used"] == 1


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"opens_at": "2999-01-01T00:00:00Z"}, "phase_closed"),
        ({"closes_at": "2001-01-01T00:00:00Z"}, "phase_closed"),
        ({"registration": "approval"}, "not_registered"),
        ({"challenge": {"terms": "Be fair."}}, "terms_not_accepted"),
    ],
)
def test_windows_and_admission_hold_at_the_start_and_at_the_first_interaction(site, keys, expected):
    site.apply(track=INTERACTIVE)
    person = site.user("team-a")
    early = Player(site, person).ready()
    site.apply(track=INTERACTIVE, **keys)
    assert refusal(Player(site, person).open()) == refusal(early.send()) == (403, expected)


def test_the_daily_limit_holds(site):
    site.apply(track=INTERACTIVE, max_per_day=1)
    person = site.user("team-a")
    Player(site, person).ready().play()
    response = Player(site, person).open()
    assert refusal(response) == (429, "daily_limit") and int(response.headers["Retry-After"]) > 0


def test_a_pause_lets_a_session_go_on_but_the_deadline_ends_it(site):
    site.apply(track=INTERACTIVE)
    person = site.user("team-a")
    player = Player(site, person).ready()
    player.play()
    change_phase(site, paused=True)
    player.play(2)
    change_phase(site, closes_at=utcnow() - timedelta(minutes=1))
    assert refusal(player.send(3)) == (403, "phase_closed")
    rounds(site)
    assert only_submission(person)["scores"]["global"]["AUC"] == player.finish()["auc"] > 0


def test_a_disqualified_team_gets_no_more_scribbles(site):
    site.apply(track=INTERACTIVE)
    player = Player(site, site.user("team-a")).ready()
    player.play()
    with site.db() as db:
        db.execute(update(Team).values(disqualified_reason="Two accounts."))
        db.commit()
    assert refusal(player.send(2)) == (403, "disqualified")


def test_an_abandoned_session_is_scored_as_if_it_had_finished(site):
    site.apply(track=INTERACTIVE, decimals="full")
    person = site.user("team-a")
    left, idle, twin = (Player(site, who).ready() for who in (person, person, site.user("team-b")))
    left.play(), twin.play()
    longest_budget = 8 * 30 * 3
    left.wait(longest_budget + 590)
    rounds(site)
    assert only_submission(person)["status"] == "running"

    left.wait(20), idle.wait(10**4)
    with ThreadPoolExecutor(3) as workers:
        list(workers.map(rounds, [site] * 3))
    submission = only_submission(person)
    assert (submission["status"], submission["counts"]) == ("finished", True)
    assert submission["scores"]["global"]["AUC"] == twin.finish()["auc"] == left.finish()["auc"] > 0
    assert refusal(left.send(2)) == refusal(idle.send()) == (400, "session_closed")
    assert audited(site).count(("session.abandoned", None)) == 1
    assert "never finished" in person.browser.get(f"/submissions/{submission['id']}").text


@pytest.mark.parametrize("rule", [{"max_submissions": 5}, {"max_per_day": 1}, {"scores": "hidden"}])
def test_truth_is_not_shared_with_a_capped_or_blind_phase_unless_allowed(site, rule):
    with pytest.raises(Conflict, match="allow_shared_truth"):
        site.apply(track=INTERACTIVE, phases={"dev": {}, "final": rule})
    site.apply(track=INTERACTIVE, phases={"dev": {"allow_shared_truth": True}, "final": rule})
    assert ok(Player(site, site.user("team-a")).open())


def test_nor_with_a_capped_phase_for_zips_in_another_challenge(site):
    site.apply(challenge={"slug": "other"}, max_submissions=5)
    with pytest.raises(Conflict, match="another challenge"):
        site.apply(track=INTERACTIVE)
    site.apply(track=INTERACTIVE, truth={"path": str(site.samples.truth(2))})

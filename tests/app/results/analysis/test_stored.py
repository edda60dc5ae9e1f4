"""Results too large for a request to analyse: a worker does it once, and pages read what it stored."""

import re
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from sqlalchemy import func, select, update

from maskboard.app.kit.database import utcnow
from maskboard.app.kit.derived import backlog
from maskboard.app.kit.derived.models import Derivation, DerivedPart
from maskboard.app.results.analysis import intervals, stored
from maskboard.app.web import waiting
from maskboard.scoring.analysis import bootstrap
from maskboard.scoring.analysis.means import object_means
from maskboard.worker.deriving import Deriver
from tests.support import crowd, full_size
from tests.support.samples import PHASE
from tests.support.services import wait_until

SEQUENCES = stored.SMALL_TARGETS // full_size.OBJECTS + 1
OPEN = {"detail": "frames", "truth": {"public": True}}
BOARD = f"{PHASE}/leaderboard"
BIG_COLUMNS = re.compile(r"evaluations\.(record|objects)|truths\.(manifest|summary)|submissions\.stability\b")


class LargePhase:
    """One team with two results, and a rival with one. Nothing is derived yet, as after an upgrade."""

    def __init__(self, site, **keys):
        site.apply(**keys)
        self.site, self.team, self.organizer = site, site.user("a"), site.organizer()
        teams = [site.team("Ours", self.team)] * 2 + [site.team("Theirs", site.user("b"))]
        with site.db() as db:
            phase = site.phase(db)
            full_size.plant_truth(db, phase, SEQUENCES, 5)
            self.results = [full_size.made_up_result(phase, seed) for seed in range(3)]
            self.ids = [
                full_size.plant_results(db, phase, [team], result)[0]
                for team, result in zip(teams, self.results, strict=True)
            ]
        self.own = f"/submissions/{self.ids[0]}"
        self.comparison = f"{self.own}/comparison?with={self.ids[1]}"

    def work(self):
        Deriver(self.site.backend).drain()

    def change(self, *, track=(), **phase):
        with self.site.db() as db:
            for row, values in ((self.site.phase(db), phase), (self.site.phase(db).track, dict(track))):
                for name, value in values.items():
                    setattr(row, name, value)
            db.commit()


def rows_shown(page):
    table = page.partition('<div id="objects">')[2].partition("</table>")[0]
    return re.findall(r"<bdi>(video-\d+_\d)</bdi>", table)


def test_pages_say_that_they_wait_and_never_read_a_whole_result(site):
    large = LargePhase(site, **OPEN)
    pages = [BOARD, large.own, large.comparison, f"{large.own}/sequences/video-0150", f"{PHASE}/analysis"]
    site.anonymous.browser.get(PHASE)  # The first request cuts up the truth, if no worker has.

    def waiting_pages():
        with crowd.counting_queries(site.backend.engine) as statements:
            answers = {p: large.organizer.browser.get(p) for p in (*pages, PHASE, f"{PHASE}/truth")}
        assert not [statement for statement in statements if BIG_COLUMNS.search(statement)]
        return [
            path for path, answer in answers.items() if "still preparing" in answer.raise_for_status().text
        ]

    assert waiting_pages() == pages
    board = site.anonymous.get(BOARD)
    assert (board["intervals_pending"], board["entries"][0]["interval"]) == (True, None)
    large.work()
    assert waiting_pages() == []
    assert not site.anonymous.get(BOARD)["intervals_pending"]


def test_a_worker_prepares_unasked_just_what_a_request_would_have_made(site, monkeypatch):
    large = LargePhase(site, **OPEN)
    monkeypatch.setattr(waiting, "PATIENCE_SECONDS", 0)
    shared = [BOARD, f"{large.own}/analysis", f"{large.own}/sequences/video-0003"]
    reads = [(person, path) for person in (large.team, large.organizer) for path in shared]
    reads += [(large.organizer, f"{PHASE}/analysis"), (large.organizer, f"{BOARD}/attributes")]
    large.work()
    by_worker = [person.get(path) for person, path in reads]
    exact = bootstrap.interval(object_means(large.results[0]))
    assert by_worker[4]["interval"] == pytest.approx({"low": exact.low, "high": exact.high})
    assert len(by_worker[1]["objects"]) == 2 * len(by_worker[1]["sequences"]) == 2 * SEQUENCES

    with site.db() as db:
        db.execute(update(Derivation).values(wanted_at=utcnow() - backlog.KEPT_UNWANTED - timedelta(hours=1)))
        backlog.forget_unwanted(db)
        assert db.scalar(select(func.count()).select_from(DerivedPart)) == 0
    monkeypatch.setattr("maskboard.app.results.analysis.across.SMALL_TARGETS", 10**6)
    monkeypatch.setattr(stored, "SMALL_TARGETS", 10**6)
    assert [person.get(path) for person, path in reads] == by_worker


def test_the_api_waits_for_the_worker_and_then_gives_up(site, monkeypatch):
    large = LargePhase(site, **OPEN)
    with monkeypatch.context() as patch:
        patch.setattr(waiting, "PATIENCE_SECONDS", 0)
        refusal = large.team.api.get(f"{large.own}/analysis")
    assert (refusal.status_code, refusal.json()["code"]) == (503, "analysis_pending")
    assert refusal.headers["Retry-After"]
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(large.team.get, large.comparison)
        wait_until(lambda: large.work() or answer.done(), 60)
    found = answer.result()
    assert found["wins"] + found["losses"] + found["ties"] == len(found["objects"]) == 2 * SEQUENCES


@pytest.mark.both_databases
def test_what_is_stored_follows_the_phase_and_shows_no_more_than_it(site):
    large = LargePhase(site, decimals=4, **OPEN)
    large.work()

    def seen(path):
        large.team.browser.get(path)
        large.work()
        return large.team.browser.get(path)

    large.change(decimals=2, detail="objects")
    for path in (large.own, large.comparison, BOARD, f"{large.own}/sequences/video-0003"):
        page = re.sub(r"<text .*</text>", "", seen(path).text)  # An axis may have finer ticks.
        assert not re.search(r"(?<!p = )\b0\.\d{3}|still preparing|Worst frames", page), path
    large.change(detail="global", truth_is_public=False)
    for path in (large.own, large.comparison, f"{large.own}?objects_sort=J-Mean&objects_find=video"):
        assert "video-0" not in seen(path).text, path
    large.change(scores="hidden")
    assert "interval" not in seen(large.own).text + seen(BOARD).text
    assert seen(large.comparison).status_code == 403

    large.change(track={"rank_by": "J-Decay"})
    large.work()
    exact = bootstrap.interval(object_means(large.results[0], "J-Decay"))
    assert large.organizer.get(f"{large.own}/analysis")["interval"]["high"] == pytest.approx(exact.high)


def test_intervals_stay_while_a_new_leader_is_tested(site):
    large = LargePhase(site)
    large.work()
    before = {e["team"]: e["interval"] for e in site.anonymous.get(BOARD)["entries"]}
    with site.db() as db:
        phase = site.phase(db)
        perfect = [o.with_curves({"j": (1.0,) * 3, "f": (1.0,) * 3}) for o in large.results[0].objects]
        full_size.plant_results(
            db, phase, crowd.add_teams(db, phase, 1), type(large.results[0])(tuple(perfect))
        )
    _, *others = site.anonymous.get(BOARD)["entries"]
    assert {e["team"]: e["interval"] for e in others} == before
    assert [e["tied_with_leader"] for e in others] == [None, None]
    large.work()
    assert [e["tied_with_leader"] for e in site.anonymous.get(BOARD)["entries"]] == [True, False, False]


def test_a_task_that_fails_holds_up_no_other_and_is_tried_again(site, monkeypatch):
    large = LargePhase(site)
    with monkeypatch.context() as patch:
        patch.setattr(intervals, "stored_states", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            large.work()
    large.work()
    assert large.organizer.get(f"{PHASE}/analysis")["entries"] == 2
    assert site.anonymous.get(BOARD)["intervals_pending"]
    with site.db() as db:
        db.execute(update(Derivation).values(not_before=utcnow()))
        db.commit()
    large.work()
    assert not site.anonymous.get(BOARD)["intervals_pending"]


def test_a_long_table_is_paged_sorted_and_searched(site):
    large = LargePhase(site, decimals=2, detail="objects")
    large.work()

    def shown(**params):
        query = {f"objects_{name}": value for name, value in params.items()}
        return rows_shown(large.team.browser.get(large.own, params=query).raise_for_status().text)

    rows = large.results[0].rows
    assert shown() == list(rows)[:100]
    assert shown(page=99) == list(rows)[300:]
    # Rows that are shown as equal keep their order, so sorting reveals no further digit.
    by_j = sorted(rows, key=lambda name: -round(rows[name]["J-Mean"], 2))
    assert shown(sort="-J-Mean") + shown(sort="-J-Mean", page=2) == by_j[:200]
    assert shown(find=" VIDEO-0150 ", sort="-name") == ["video-0150_2", "video-0150_1"]
    assert shown(find='"><script>') == []
    assert '"><script>' not in large.team.browser.get(large.own, params={"objects_find": '"><script>'}).text
    for query in ("objects_sort=secret", "objects_page=-1", "objects_page=²"):
        assert large.team.browser.get(f"{large.own}?{query}").status_code == 422


def test_a_long_sequence_is_shown_a_stretch_at_a_time(site):
    site.apply(**OPEN)
    team = site.user("a")
    own = site.team("Ours", team)
    with site.db() as db:
        phase = site.phase(db)
        full_size.plant_truth(db, phase, 1, 802)
        (public_id,) = full_size.plant_results(db, phase, [own], full_size.made_up_result(phase, 0))
    query, frames = ["?frame=0"], []
    while query:
        page = team.browser.get(f"/submissions/{public_id}/sequences/video-0000{query[0]}")
        assert len(page.content) < 300_000
        frames += map(int, re.findall(r'data-query="\?frame=(\d+)', page.text.partition("<template>")[2]))
        query = re.findall(r'href="([^"]+)">Later frames', page.text)
    assert frames == list(range(1, 801))

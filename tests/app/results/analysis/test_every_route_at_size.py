"""Every route that reads, with results so large that only a worker may analyse them."""

import re

import pytest

from maskboard.app.operations.backups.restore import restore
from maskboard.app.results.analysis import across, stored
from maskboard.app.web import paths, waiting
from maskboard.worker.deriving import Deriver
from tests.app.results.analysis.test_stored import BIG_COLUMNS, SEQUENCES
from tests.support import crowd, full_size
from tests.support.needs import FORMAT_1
from tests.support.samples import PHASE
from tests.support.site import Person
from tests.support.world import World, readable, routes

pytestmark = pytest.mark.slow

# Each of these answers with every row of one truth or of one result.
WHOLE_BY_DESIGN = {
    paths.API + pattern
    for pattern in (
        f"{paths.PHASE}/manifest",
        f"{paths.PHASE}/truth",
        paths.SUBMISSION,
        f"{paths.SUBMISSION}/analysis",
    )
} | {f"{prefix}{paths.PHASE}/sample.zip" for prefix in (paths.API, "")}  # It has a mask for every frame.


class LargeWorld(World):
    def apply(self, **phase):
        super().apply(**phase)
        with self.site.db() as db:
            full_size.plant_truth(db, self.site.phase(db), SEQUENCES, 5)

    def _enter(self, person, quality):
        team = self.team if person is self.people["member"] else self.rival_team
        with self.site.db() as db:
            phase = self.site.phase(db)
            result = full_size.made_up_result(phase, seed=int(100 * quality))
            return full_size.plant_results(db, phase, [team], result)[0]

    def patterns(self, wanted):
        """Of the routes that read. Nothing planted has masks, so none that needs them is listed."""
        reading = [pattern for method, pattern in routes(self.site.app) if method == "GET"]
        return [p for p in reading if re.search(wanted, p) and not re.search("/frames/|entries.zip", p)]

    def answer_to(self, role, pattern):
        answer = self.call(role, "GET", pattern, headers={"Accept": "*/*"})
        assert answer.status_code != 500, pattern
        return readable(answer)


@pytest.fixture(autouse=True)
def _no_waiting(monkeypatch):
    monkeypatch.setattr(waiting, "PATIENCE_SECONDS", 0)


def test_only_a_route_that_answers_with_a_whole_result_or_truth_reads_one(site):
    world = LargeWorld(site)

    def reads_whole(pattern):
        with crowd.counting_queries(site.backend.engine) as statements:
            world.answer_to("organizer", pattern)
        return any(map(BIG_COLUMNS.search, statements))

    patterns = world.patterns("/challenges|/submissions")
    Deriver(site.backend).drain()
    assert set(filter(reads_whole, patterns)) == WHOLE_BY_DESIGN


def test_what_was_stored_for_an_organizer_reaches_only_those_who_may_see_it(site):
    world = LargeWorld(site, scores="own")
    Deriver(site.backend).drain()
    interval = world.people["organizer"].get(f"/submissions/{world.submission}/analysis")["interval"]
    # Rounding may change the last of the phase's six decimals.
    low, high = (str(interval[end])[:7] for end in ("low", "high"))

    def sees_it(role):
        texts = [
            world.answer_to(role, pattern) for pattern in world.patterns("submissions|leaderboard|analysis")
        ]
        return any(low in text and high in text for text in texts)

    assert list(filter(sees_it, ("member", "rival"))) == ["member"]


def test_results_of_the_first_release_get_their_analysis_in_the_background(site, monkeypatch):
    for module in (stored, across):
        monkeypatch.setattr(module, "SMALL_TARGETS", 0)
    restore(site.backend, FORMAT_1)
    team = Person(site, "team-a", "mb_synthetic")
    board = team.get(f"{PHASE}/leaderboard")
    (entry,) = board["entries"]
    assert (board["intervals_pending"], entry["scores"]["J&F-Mean"]) == (True, 1)
    assert "still preparing" in site.anonymous.browser.get(f"{PHASE}/leaderboard").text

    site.work()  # the backup holds a queued submission, which goes first
    Deriver(site.backend).drain()

    analysis = team.get(f"/submissions/{entry['submission_id']}/analysis")
    assert analysis["interval"] == {"low": 1, "high": 1}
    assert "still preparing" not in site.anonymous.browser.get(f"{PHASE}/leaderboard").text

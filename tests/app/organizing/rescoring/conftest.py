import pytest

from tests.support.samples import PHASE
from tests.support.truths import corrected, send_truth


class Rescoring:
    """team-a leads by the old truth; team-b is perfect by the corrected one."""

    def __init__(self, site):
        site.apply(max_submissions=5)
        self.site, self.organizer = site, site.organizer()
        self.a, self.b = site.user("team-a"), site.user("team-b")
        self.winner = site.samples.results(0.5, 7)

    def fill(self):
        return self.a.submit(self.site.samples.results(0.95))["id"], self.b.submit(self.winner)["id"]

    def start(self, content=None):
        response = send_truth(self.organizer, content or corrected(self.site.samples))
        assert response.status_code == 200, response.text
        return response.json()["pending"]["digest"]

    def state(self):
        return self.organizer.get(f"{PHASE}/rescore")

    def act(self, verb, **choice):
        return self.organizer.api.post(f"{PHASE}/rescore/{verb}", json=choice or None)

    def finish(self):
        self.site.work()
        response = self.act("switch")
        assert response.status_code == 204, response.text

    def board(self):
        entries = self.organizer.get(f"{PHASE}/leaderboard")["entries"]
        return [(entry["team"], entry["scores"]["J&F-Mean"]) for entry in entries]

    def runs(self, submission_id):
        return self.organizer.get(f"/submissions/{submission_id}/evaluations")["items"]

    def shown(self, submission_id):
        (current,) = [run for run in self.runs(submission_id) if run["is_current"]]
        return current

    def used(self):
        return [team.get(f"{PHASE}/quota")["used"] for team in (self.a, self.b)]


@pytest.fixture
def rescoring(site):
    return Rescoring(site)

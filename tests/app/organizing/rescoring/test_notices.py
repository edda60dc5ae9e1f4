from tests.support.pages import words
from tests.support.samples import PHASE


def test_a_team_is_told_that_a_rescore_moved_its_score(rescoring):
    team, path = rescoring.a, f"/submissions/{rescoring.fill()[0]}"
    before = f"{team.get(path)['scores']['global']['J&F-Mean']:.3f}"
    rescoring.start()
    rescoring.site.work()
    assert "rescored" not in words(team.browser.get(f"{PHASE}/submissions"))
    rescoring.finish()
    assert f"rescored; was {before}" in words(team.browser.get(f"{PHASE}/submissions"))
    assert f"Its J&F was {before} at first" in words(team.browser.get(path))

    rescoring.organizer.api.patch(f"{PHASE}/settings", json={"scores": "hidden"}).raise_for_status()
    for page in (path, f"{PHASE}/submissions"):
        hidden = words(team.browser.get(page))
        assert "rescored" in hidden and before not in hidden

"""What other sites may frame and read."""

import pytest

from tests.support.pages import words
from tests.support.samples import PHASE
from tests.support.world import World

EMBED = f"{PHASE}/leaderboard/embed"
ELSEWHERE = {"Origin": "https://workshop.example"}
JSON = (f"/api/v1{PHASE}/leaderboard", f"/api/v1{PHASE}/leaderboard.json", f"{PHASE}/leaderboard.json")


def test_only_the_embed_is_framed_and_only_the_boards_json_is_read(site):
    world = World(site)
    framed, readable = set(), set()
    for pattern, answer in world.fetch_everything("anonymous").items():
        headers = answer.headers
        assert "access-control-allow-credentials" not in headers
        if (
            headers.get("x-frame-options"),
            "frame-ancestors 'none'" in headers["content-security-policy"],
        ) != (
            "DENY",
            True,
        ):
            framed.add(world.url(pattern))
            assert not {"x-frame-options", "set-cookie"} & headers.keys()
            assert "frame-ancestors" not in headers["content-security-policy"]
            assert "<form" not in answer.text
        if headers.get("access-control-allow-origin"):
            readable.add(world.url(pattern))
    overall = "/challenges/davis/overall/prizes"
    overall_json = (f"/api/v1{overall}", f"/api/v1{overall}/leaderboard.json", f"{overall}/leaderboard.json")
    assert (framed, readable) == ({EMBED, f"{overall}/embed"}, {*JSON, *overall_json})

    top = words(site.anonymous.browser.get(f"{EMBED}?limit=1"))
    assert ("Ours" in top, "Theirs" in top, "All 2 entries" in top) == (True, False, True)
    refused = site.anonymous.browser.get(f"{EMBED}?limit=none")
    assert (refused.status_code, refused.headers["x-frame-options"]) == (422, "DENY")


@pytest.mark.parametrize("scores", ["public", "own"])
def test_no_cookie_counts(site, scores):
    site.apply(scores=scores)
    member, organizer, visitor = site.user("team-a"), site.organizer(), site.anonymous
    member.submit()

    def read(person, path, **headers):
        answer = person.browser.get(path, headers=headers | {"Accept": "application/json"})
        return answer.json() | {"exported_at": None}, answer.headers.get("access-control-allow-origin")

    for person in (member, organizer):
        assert person.browser.get(EMBED).text == visitor.browser.get(EMBED).text
        for path in JSON:
            assert read(person, path, **ELSEWHERE) == (read(visitor, path)[0], "*")
    assert ("team-a" in visitor.browser.get(EMBED).text) == (scores == "public")
    for path in JSON:  # On this site's own pages it does, and then no other site may read the answer.
        own, allowed = read(organizer, path)
        assert (own != read(visitor, path)[0], allowed) == (True, None)


def test_a_draft_is_not_there_even_for_its_organizer(site):
    site.apply(challenge={"title": "Unannounced"})
    organizer = site.organizer()
    organizer.api.post("/challenges/davis/unpublish").raise_for_status()
    answer = organizer.browser.get(EMBED)
    assert (answer.status_code, "x-frame-options" in answer.headers) == (404, False)
    assert answer.text == organizer.browser.get(EMBED.replace("davis", "none")).text
    assert organizer.browser.get(JSON[0], headers=ELSEWHERE).status_code == 404

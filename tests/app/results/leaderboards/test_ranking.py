import pytest
from sqlalchemy import event

from tests.support.planted import change, member, plant
from tests.support.samples import PHASE

pytestmark = pytest.mark.both_databases

BOARD = f"{PHASE}/leaderboard"


def rows(person, **params):
    return [(e["rank"], e["team"], e["scores"]["J&F-Mean"]) for e in person.get(BOARD, **params)["entries"]]


def teams(person, **params):
    return "".join(team for _, team, _ in rows(person, **params))


@pytest.mark.parametrize(("ranking", "expected"), [("best", 0.8), ("latest", 0.6), ("chosen", 0.7)])
def test_a_team_has_one_row_which_the_ranking_picks(site, ranking, expected):
    site.apply(ranking=ranking)
    plant(site, "a", 0.7, chosen=True)
    plant(site, "a", 0.8)
    plant(site, "a", 0.6)
    plant(site, "a", 0.9, listed=False)
    plant(site, "a", 0.95, disqualified_reason="Used the test set")
    plant(site, "b", 0.3)
    plant(site, "b", 0.4)
    change(site, plant(site, "c", 0.99), of_team=True, disqualified_reason="A second account")
    assert rows(site.anonymous) == [(1, "a", expected), (2, "b", 0.4)]


def test_equal_rounded_scores_share_a_rank_until_the_decimals_change(site):
    site.apply(decimals=2)
    for team, score in {"a": 0.7011, "b": 0.7044, "c": 0.5}.items():
        plant(site, team, score)
    assert rows(site.anonymous) == [(1, "a", 0.7), (1, "b", 0.7), (3, "c", 0.5)]
    assert teams(site.anonymous, sort="-J-Mean") == "abc"
    assert teams(site.anonymous, sort="J-Mean") == "cab"
    assert rows(site.organizer())[1] == (1, "b", pytest.approx(0.7044))

    site.apply(decimals=3)
    assert rows(site.anonymous) == [(1, "b", 0.704), (2, "a", 0.701), (3, "c", 0.5)]
    site.apply(decimals=1)
    assert rows(site.anonymous) == [(1, "a", 0.7), (1, "b", 0.7), (3, "c", 0.5)]


def test_a_gain_below_the_decimals_does_not_change_a_teams_entry(site):
    site.apply()
    first = plant(site, "a", 0.7001)
    plant(site, "a", 0.7004)
    assert site.anonymous.get(BOARD)["entries"][0]["submission_id"] == first


def test_a_baseline_takes_its_place_but_no_rank_and_never_leads(site):
    site.apply()
    plant(site, "x", 0.9, baseline=True)
    board = site.anonymous.get(BOARD)
    assert (board["leader"], board["entries"][0]["tied_with_leader"]) == (None, None)
    leader = plant(site, "a", 0.8)
    plant(site, "y", 0.7, baseline=True)
    plant(site, "b", 0.6)
    assert rows(site.anonymous) == [(None, "x", 0.9), (1, "a", 0.8), (None, "y", 0.7), (2, "b", 0.6)]
    assert site.anonymous.get(BOARD)["leader"] == leader


def test_sorting_and_paging_keep_ranks(site):
    site.apply()
    plant(site, "c", 0.5, 0.9, stability={"s0": 0.2})
    plant(site, "a", 0.6, 0.4, stability={"s0": 0.1})
    plant(site, "B", 0.7, 0.5)
    anyone = site.anonymous
    orders = {"-J&F-Mean": "cBa", "J&F-Mean": "aBc", "-J-Mean": "Bac", "team": "aBc", "-submitted_at": "Bac"}
    assert {sort: teams(anyone, sort=sort) for sort in orders} == orders
    assert rows(anyone, sort="team", offset=1, limit=1) == [(2, "B", 0.6)]

    first = anyone.get(BOARD, limit=2)
    last = anyone.api.get(first["next"]).json()
    assert ([e["rank"] for e in first["entries"] + last["entries"]], last["next"]) == ([1, 2, 3], None)
    beyond = anyone.get(BOARD, offset=50)
    assert (beyond["entries"], beyond["total"]) == ([], 3)
    assert anyone.browser.get(BOARD, params={"offset": 50}).status_code == 200
    assert "J-Mean" in anyone.api.get(BOARD, params={"sort": "nonsense"}).json()["fields"]["sort"]
    assert anyone.api.get(BOARD, params={"sort": "T-Mean"}).status_code == 422


def test_entries_without_t_sort_last(site):
    truth = {"path": str(site.samples.results(1)), "set": None}
    site.apply(track={"protocol": "single-object", "stability": True}, truth=truth)
    plant(site, "a", 0.9)
    plant(site, "b", 0.8, stability={"s0": 0.1, "s1": 0.5})
    plant(site, "c", 0.7, stability={"s0": 0.2})
    assert (teams(site.anonymous, sort="T-Mean"), teams(site.anonymous, sort="-T-Mean")) == ("cba", "bca")


@pytest.mark.parametrize("scores", ["own", "hidden"])
def test_a_blind_board_shows_nothing(site, scores):
    site.apply(scores=scores)
    own = member(site, "team-a")
    public_id = plant(site, "team-a", 0.613)
    for person in (site.anonymous, own):
        board = person.get(BOARD)
        assert (board["hidden"], board["entries"], board["total"], board["leader"]) == (True, [], 0, None)
        assert person.get(f"{BOARD}/history")["records"] == []
        page = person.browser.get(BOARD).text
        assert "0.61" not in page
        assert public_id not in page
    assert "0.613" in site.organizer().browser.get(BOARD).text


def test_a_teams_words_stay_text(site):
    site.apply()
    plant(site, "<i>a</i>", 0.5, method="<script>m</script>", description='"><b>d')
    page = site.anonymous.browser.get(BOARD).text
    assert "&lt;i&gt;a" in page
    assert not any(markup in page for markup in ("<i>a", "<script>m", "<b>d"))


def test_the_page_takes_as_many_queries_for_ten_teams_as_for_two(site):
    site.apply()
    site.anonymous.browser.get(PHASE)  # The first request cuts up the truth, if no worker has.
    statements = []
    event.listen(site.backend.engine, "before_cursor_execute", lambda *call: statements.append(call[2]))

    def count():
        statements.clear()
        assert site.anonymous.browser.get(BOARD).status_code == 200
        return len(statements)

    counts = []
    for numbers in (range(2), range(2, 10)):
        for n in numbers:
            plant(site, f"team-{n}", 0.5 + n / 100)
        counts.append(count())
    assert counts[0] == counts[1]

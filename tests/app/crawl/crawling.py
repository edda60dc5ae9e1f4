"""Find out what a challenge shows and holds by fetching it, with no help from the code that decides that."""

from datetime import timedelta
from typing import NamedTuple

CHALLENGE = "/challenges/davis"
TRACK = f"{CHALLENGE}/tracks/main"
PHASES = {slug: f"{TRACK}/phases/{slug}" for slug in ("dev", "final")}
HOURS = (0, 2, 4)  # Dates are set to odd hours, so a crawl falls before, between and after them.
PLANTED = "Planted"  # Each team's answer to the private question starts with this.
WHILE_OPEN = "revealed while open"  # This harms only a blind phase.
UNLIMITED = 9  # This is above every cap that is set, and every number of decimals.


class Fact(NamedTuple):
    kind: str
    phase: str = ""
    what: object = ""
    viewer: str = ""
    hour: int = 0


class Crawl(NamedTuple):
    shown: frozenset[Fact]
    given: frozenset[Fact]
    blind: dict[str, str]  # the `scores` of each phase that is announced as blind
    rescoring: set[str]
    logo: str | None  # None if a page shows that image too

    def harm_since(self, before):
        new = {
            fact for fact in self.shown - before.shown if fact.kind != WHILE_OPEN or fact.phase in self.blind
        }
        harm = new | {Fact("old scores", slug) for slug in _boards(new) & self.rescoring}
        for slug in _boards(before.shown & self.shown, hours=[0]) & self.blind.keys():
            if self.blind[slug] != before.blind.get(slug):
                harm.add(Fact("blind in name only", slug))
        for fact in before.given - self.given:
            harm.add(
                fact._replace(kind="logo") if fact.kind == "image" and before.logo in fact.what else fact
            )
        return harm


def crawl(stage, hours=HOURS):
    challenge = stage.organizer.get(CHALLENGE)
    phases = {phase["slug"]: phase for phase in challenge["tracks"][0]["phases"]}
    shown, truths = set(), {slug: stage.organizer.get(f"{path}/truth") for slug, path in PHASES.items()}
    for hour in hours:
        with stage.clock.ahead(timedelta(hours=hour)):
            shown |= {fact._replace(hour=hour) for fact in _shown(stage, truths, with_pages=not hour)}
    logo = challenge["logo"]
    return Crawl(
        frozenset(shown),
        frozenset(_given(stage.organizer, challenge["pages"], phases)),
        blind={slug: phase["scores"] for slug, phase in phases.items() if phase["scores"] != "public"},
        rescoring={slug for slug, truth in truths.items() if truth["pending"]},
        logo=None if any(f"({logo})" in page["text"] for page in challenge["pages"]) else logo,
    )


def _boards(facts, hours=HOURS):
    return {f.phase for f in facts if (f.kind, f.viewer) == ("scores", "visitor") and f.hour in hours}


def _shown(stage, truths, with_pages):
    if not _fetch(stage.visitor, CHALLENGE):
        return
    yield Fact("challenge")
    for slug, path in PHASES.items():
        board, quota = stage.visitor.get(f"{path}/leaderboard"), stage.member.get(f"{path}/quota")
        yield from _board(slug, board)
        yield from _own_result(stage, slug, truths[slug])
        for cap in ("limit", "daily_limit"):
            yield from (Fact(cap, slug, attempt) for attempt in range(quota[cap] or UNLIMITED))
        if with_pages and PLANTED in stage.visitor.browser.get(f"{path}/leaderboard").text:
            yield Fact("board answers", slug, "hardware", "visitor")
        is_open = not quota["closes_at"] or stage.clock.is_before(quota["closes_at"])
        if is_open and board["entries"]:
            yield Fact(WHILE_OPEN, slug)


def _board(slug, board):
    for entry in board["entries"]:
        yield Fact("entry", slug, entry["submission_id"], "visitor")
        yield from _scores(slug, "visitor", entry["scores"])
        yield from (Fact("board answers", slug, key, "visitor") for key in entry["answers"])


def _own_result(stage, slug, truth):
    path = f"/submissions/{stage.own[slug]}"
    if scores := stage.member.get(path)["scores"]:
        yield from _scores(slug, "team", scores["global"])
        if scores["objects"]:
            yield Fact("objects", slug, viewer="team")
    sequence = f"{path}/sequences/{stage.first_sequence[slug]}"
    if (curves := _fetch(stage.member, sequence)) and curves["objects"]:
        yield Fact("frames", slug, viewer="team")
    if stage.member.api.get(f"{sequence}/frames/2").is_success:
        # A truth that waits in a rescore counts too, since the switch is only a matter of time.
        for version in filter(None, (truth["current"], truth["pending"])):
            yield Fact("pictures", slug, version["digest"], "team")


def _scores(slug, viewer, scores):
    """One fact for the scores, and one for each decimal place that any of them has."""
    places = max(
        len(f"{score or 0:.{UNLIMITED}f}".rstrip("0").partition(".")[2]) for score in scores.values()
    )
    yield Fact("scores", slug, viewer=viewer)
    yield from (Fact("decimals", slug, place, viewer) for place in range(places))


def _given(organizer, pages, phases):
    """Organizers see all of it, even in a draft, so what they cannot find is gone."""
    for image in organizer.get(f"{CHALLENGE}/images")["items"]:
        yield Fact("image", what=(image["name"], image["digest"]))
    for page in pages:
        yield Fact("page", what=page["slug"])
    for slug, path in PHASES.items():
        for entry in organizer.get(f"{path}/leaderboard")["entries"]:
            if entry["imported"]:
                yield Fact("imported entry", slug, entry["submission_id"])
        for row in organizer.get(f"{path}/reports")["items"]:
            if row["report"] and phases[slug]["report"] != "none":  # or no page would link to it
                yield Fact("report", slug, row["report"]["sha256"])
        for submission in organizer.get(f"{path}/submissions")["items"]:
            yield Fact("submission", slug, (submission["id"], submission["status"]))
            yield from (
                Fact("answer", slug, (submission["id"], *pair)) for pair in submission["answers"].items()
            )


def _fetch(person, path):
    answer = person.api.get(path)
    assert answer.status_code in (200, 403, 404, 409), answer.text
    return answer.json() if answer.is_success else None

"""A challenge in mid-run with one person in each role, and a way to call every route of the application."""

import io
import re
import zipfile

from fastapi.routing import iter_route_contexts

from maskboard.app.teams.models import Team
from maskboard.app.web.paths import API
from maskboard.scoring import synthetic
from tests.support.interactive import Player
from tests.support.pictures import picture
from tests.support.samples import PHASE

ROLES = ("anonymous", "member", "rival", "other organizer", "organizer", "admin")


def routes(app):
    """Every (method, pattern), in the API and among the pages."""
    found = [
        (method, route.path) for route in iter_route_contexts(app.routes) for method in route.methods or ()
    ]
    return sorted({route for route in found if route[0] != "HEAD"})


def readable(answer):
    """An answer's text. A zip is unpacked whatever its media type, and so is any zip inside it."""
    return _unpacked(answer.content)


def _unpacked(content):
    if not zipfile.is_zipfile(io.BytesIO(content)):
        return content.decode(errors="replace")
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        members = [f"{name}\n{_unpacked(archive.read(name))}" for name in archive.namelist()]
        return "\n".join([archive.comment.decode(errors="replace"), *members])


class World:
    """The phase shows as much detail as it can. `text` is added to everything that a user can name."""

    def __init__(self, site, *, interactive=False, text="", **phase):
        self.site, self.text, self.interactive = site, text, interactive
        self.apply(**phase)
        site.apply(challenge={"slug": "other"}, truth={"path": str(site.samples.truth(scene=2))})
        self.people = {
            "anonymous": site.anonymous,
            "member": site.user(f"member{text}", email="member@example.org"),
            "rival": site.user(f"rival{text}", email="rival@example.org"),
            "other organizer": site.organizer("other organizer", challenge="other"),
            "organizer": site.organizer(f"organizer{text}"),
            "admin": site.user("admin", is_admin=True),
        }
        member, rival = self.people["member"], self.people["rival"]
        self.team, self.rival_team = site.team(f"Ours{text}", member), site.team(f"Theirs{text}", rival)
        for person in (member, rival):
            person.api.post("/challenges/davis/team/terms", json={}).raise_for_status()
        if text:
            member.api.patch("/account", json={"full_name": f"Name{text}", "affiliation": f"Place{text}"})
            byline = {"show_members": True, "show_affiliation": True}
            member.api.put("/challenges/davis/team/byline", json=byline).raise_for_status()
        self.submission, self.second = self._enter(member, 0.83), self._enter(member, 0.61)
        self.rival_submission = self._enter(rival, 0.72)
        self._csrf_tokens = {role: person.csrf_token() for role, person in self.people.items()}
        self.values = self._parameter_values()

    def apply(self, **phase):
        attributes = self.site.settings.data_dir / "db_info.yaml"
        attributes.write_text(synthetic.attributes_yaml(self.site.samples.scene()))
        pages = {
            page: f"The {page}{self.text}" for page in ("title", "description", "data", "rules", "terms")
        }
        (self.site.settings.data_dir / "logo.png").write_bytes(picture())
        prizes = {"slug": "prizes", "title": f"Prizes{self.text}", "text": f"The prizes{self.text}"}
        pages |= {
            "logo": "logo.png",
            "pages": [prizes],
            "overall": [{"slug": "prizes", "title": f"Both{self.text}", "phases": ["main/dev"]}],
        }
        self.site.apply(
            challenge=pages,
            track={
                "title": f"Main{self.text}",
                "protocol": "interactive" if self.interactive else "semi-supervised",
            },
            **{"title": f"Dev{self.text}", "detail": "frames", "decimals": 6} | phase,
            truth={"public": True, "attributes": str(attributes)},
        )

    def url(self, pattern):
        """An address that the pattern matches, about the member's team and submission."""
        values = self.values | {"id": self.submission if "/submissions/" in pattern else self.values["id"]}
        query = {"comparison": f"?with={self.second}", "merge": f"?other={self.rival_team}"}
        path = re.sub(r"\{(\w+)(:\w+)?\}", lambda name: str(values[name[1]]), pattern)
        return path + query.get(pattern.rpartition("/")[2], "")

    def call(self, role, method, pattern, **options):
        """As that role's script would call the API, or its browser a page. The body is empty."""
        person, url = self.people[role], self.url(pattern)
        headers = {"Accept": "application/json"} | options.pop("headers", {})
        if "/interactive/api/" in pattern and person.token:
            headers |= {"User-Key": person.token, "Session-Key": "0" * 64}
        if pattern.startswith(API) or pattern == "/metrics":
            client, body = person.api, {"json": {}}
        else:
            client, body = (
                person.browser,
                {"data": {"csrf_token": self._csrf_tokens[role]}} if method != "GET" else {},
            )
        options |= {} if method == "GET" else body
        return client.request(
            method, f"http://testserver{url}", headers=headers, follow_redirects=False, **options
        )

    def fetch_everything(self, role, containing=""):
        """What every GET route answers that role, by pattern."""
        patterns = [
            pattern for method, pattern in routes(self.site.app) if method == "GET" and containing in pattern
        ]
        return {pattern: self.call(role, "GET", pattern, headers={"Accept": "*/*"}) for pattern in patterns}

    def _enter(self, person, quality):
        about = {"method": f"Method{self.text}", "description": f"Description{self.text}"}
        if not self.interactive:
            return person.submit(self.site.samples.results(quality), **about)["id"]
        player = Player(self.site, person).ready(**about)
        player.play(masks=player.masks(rows=int(50 * (1 - quality)) + 8))
        player.finish()
        return person.get(f"{PHASE}/submissions")["items"][0]["id"]

    def _parameter_values(self):
        member = self.people["member"]
        team, user_id = member.get("/challenges/davis/team")["team"], member.get("/account")["id"]
        reset = self.people["admin"].api.post(f"/admin/users/{user_id}/reset-link").json()["url"]
        with self.site.db() as db:
            code = db.get(Team, self.team).invite_code
        return {
            "challenge": "davis",
            "track": "main",
            "phase": "dev",
            "id": user_id,
            "team": self.team,
            "member": team["members"][0]["id"],
            "code": code,
            "secret": reset.rpartition("/")[2],
            "name": "organizer",
            "sequence": member.get(f"{PHASE}/manifest")["sequences"][0]["name"],
            "frame": 1,
            "slug": "prizes",
            "image": "logo.png",
            "upload": "0" * 32,
            "scribble_idx": 1,
        }

"""The whole application in the test's own process, on a real database, with a real evaluator."""

import functools
import re
from contextlib import ExitStack

from anyio.from_thread import start_blocking_portal
from fastapi.testclient import TestClient

from maskboard.app.accounts import credentials
from maskboard.app.accounts.models import CredentialKind, Organizer, User
from maskboard.app.accounts.passwords import hash_password
from maskboard.app.accounts.service import get_user
from maskboard.app.challenges.access import get_challenge, get_phase
from maskboard.app.kit.backend import Backend
from maskboard.app.kit.text import name_key
from maskboard.app.main import attach, create_app
from maskboard.app.organizing.settings.apply import apply_file
from maskboard.app.submissions.models import Purpose
from maskboard.app.teams.service import enrol
from maskboard.worker.evaluator import Evaluator
from tests.support.samples import PHASE, REFERENCE

PASSWORD = "seven lanterns in a row"
_password_hash = functools.cache(lambda: hash_password(PASSWORD))
_idle_apps = {}  # FastAPI takes most of a second to build a new application's routes


class Person:
    """`api` sends their token, and takes paths without /api/v1. `browser` holds their cookies."""

    def __init__(self, site, name=None, token=None, session=None):
        self.name, self.token, self._site = name, token, site
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        self.api = site.client("http://testserver/api/v1", headers=headers)
        self.browser = site.client("http://testserver")
        if session:
            self.browser.cookies.set("maskboard_session", session, domain="testserver.local")

    def csrf_token(self):
        page = self.browser.get("/login").text
        return re.search(r'name="csrf_token" value="(\w+)"', page)[1]

    def post_form(self, path, /, *, files=None, follow=True, **fields):
        data = {"csrf_token": self.csrf_token(), **fields}
        return self.browser.post(path, data=data, files=files, follow_redirects=follow)

    def upload(self, zip_path=None, phase=PHASE, *, headers=None, **fields):
        """The API's answer, whatever it is."""
        zip_path = zip_path or self._site.samples.results()
        files = {"file": (zip_path.name, zip_path.read_bytes())}
        return self.api.post(f"{phase}/submissions", files=files, data=fields, headers=headers)

    def submit(self, zip_path=None, phase=PHASE, **fields):
        """Upload, let the worker run, and return the submission as this person sees it."""
        response = self.upload(zip_path, phase, **fields)
        assert response.status_code == 202, response.text
        self._site.work()
        return self.get(f"/submissions/{response.json()['id']}")

    def get(self, path, **params):
        response = self.api.get(path, params=params or None)
        assert response.status_code == 200, response.text
        return response.json()


class Site(ExitStack):
    def __init__(self, settings, samples, sandbox, engine=None):
        super().__init__()
        self.settings, self.samples, self._sandbox = settings, samples, sandbox
        self.backend = Backend(settings, engine)
        self.callback(self.backend.broker.close if engine else self.backend.close)
        idle = _idle_apps.setdefault(settings.trusted_proxies, [])
        self.app = idle.pop() if idle else create_app(self.backend)
        attach(self.app, self.backend)
        self.callback(idle.append, self.app)
        # The application has no start-up of its own, and FastAPI's would walk every route for each test.
        self._portal = self.enter_context(start_blocking_portal())
        self.anonymous = Person(self)

    def client(self, base_url, **options):
        client = TestClient(self.app, base_url=base_url, **options)
        client.portal = self._portal  # one event loop for all, as in a real server
        return client

    def db(self):
        return self.backend.session()

    def apply(self, **keys):
        """Apply a challenge file; `Samples.challenge_file` explains the keys."""
        with self.db() as db:
            db.confirm = lambda _consequences: None  # as with --yes
            apply_file(db, self.samples.challenge_file(self.settings.data_dir / "challenge.yaml", **keys))

    def phase(self, db, reference=REFERENCE):
        challenge, track, phase = reference.split("/")
        return get_phase(db, get_challenge(db, challenge), track, phase)

    def user(self, name, **columns):
        """Logged in, with a token, and with PASSWORD."""
        with self.db() as db:
            user = User(name=name, name_key=name_key(name), password_hash=_password_hash(), **columns)
            db.add(user)
            token = credentials.issue(db, user, CredentialKind.TOKEN, "Tests")
            return Person(self, name, token, credentials.issue(db, user, CredentialKind.SESSION))

    def organizer(self, name="organizer", challenge="davis"):
        person = self.user(name)
        with self.db() as db:
            db.add(Organizer(challenge_id=get_challenge(db, challenge).id, user_id=get_user(db, name).id))
            db.commit()
        return person

    def team(self, name, *people, challenge="davis"):
        with self.db() as db:
            return enrol(
                db, None, get_challenge(db, challenge), name, [get_user(db, p.name) for p in people]
            ).id

    def work(self, *purposes):
        """Run what is queued, as a worker would."""
        evaluator = Evaluator(
            self.backend, "tests", purposes or (Purpose.SCORE, Purpose.RESCORE, Purpose.STABILITY)
        )
        evaluator.sandbox = self._sandbox  # already warm
        evaluator.drain()

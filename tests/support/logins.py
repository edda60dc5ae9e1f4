"""A real OpenID Connect provider on loopback, and an authenticator app."""

import base64
import hmac
import json
import time
from contextlib import suppress
from pathlib import Path

import httpx2

from tests.support.needs import PROJECT, missing
from tests.support.services import Server
from tests.support.site import PASSWORD

TOOLS = PROJECT / ".tools/oidc-provider"


class OpenIdProvider(Server):
    """It is `localhost`, and Maskboard is 127.0.0.1, so a browser treats them as two sites."""

    def __init__(self, *origins, like_orcid=False):
        if not (TOOLS / "node_modules").is_dir():
            missing("oidc-provider (run .ci/tools oidc-provider)")
        super().__init__("node")
        self.issuer = f"http://localhost:{self.port}"
        self._client = {
            "client_id": "maskboard",
            "client_secret": "a secret: with+signs/that%need encoding",
            "redirect_uris": [f"{origin}/login/sso/callback" for origin in origins],
        }
        self._quirks = ["orcid"] if like_orcid else []
        if like_orcid:
            self._client["token_endpoint_auth_method"] = "client_secret_post"
        self.settings = {
            "oidc_issuer": self.issuer,
            "oidc_client_id": self._client["client_id"],
            "oidc_client_secret": self._client["client_secret"],
            "oidc_name": "Example University",
        }

    def _prepare(self):
        script = Path(__file__).with_name("provider.mjs")
        return [str(script), str(TOOLS), str(self.port), json.dumps(self._client), *self._quirks]

    def _answers(self):
        with suppress(httpx2.TransportError), self._browser() as browser:
            return browser.get(f"{self.issuer}/jwks").is_success
        return False

    def _browser(self):
        return httpx2.Client(trust_env=False, verify=False, timeout=60)

    def log_in(self, url, subject):
        """Follow an authorization URL, and return where it sends the browser. An empty subject declines."""
        with self._browser() as browser:
            form = browser.get(url, follow_redirects=True)
            resume = browser.post(form.url, data={"subject": subject}).headers["location"]
            return browser.get(resume).headers["location"]


class Authenticator:
    """RFC 6238 written out, so that the server's library is not checked against itself."""

    def __init__(self, secret):
        self.secret = secret.replace(" ", "")

    def code(self, steps_ahead=0):
        counter = (int(time.time()) // 30 + steps_ahead).to_bytes(8)
        digest = hmac.digest(base64.b32decode(self.secret), counter, "sha1")
        number = int.from_bytes(digest[digest[-1] % 16 :][:4]) % 2**31
        return f"{number % 10**6:06}"

    def next_code(self):
        """The set-up used the current one, and the server takes the next a little early."""
        return self.code(1)

    def wrong_code(self):
        near = {self.code(steps) for steps in range(-2, 3)}
        return next(code for digit in "012345" if (code := digit * 6) not in near)


def add_second_factor(person, **more):
    """By REST, which ends the person's sessions. The app has `recovery_codes`."""
    app = Authenticator(person.api.post("/account/second-factor/secret").json()["secret"])
    body = {"secret": app.secret, "code": app.code(), "password": PASSWORD} | more
    answer = person.api.put("/account/second-factor", json=body)
    assert answer.status_code == 200, answer.text
    app.recovery_codes = answer.json()["recovery_codes"]
    return app


def logged_in_as(person):
    return person.browser.get("/api/v1/account").json().get("name")

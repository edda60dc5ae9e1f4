import re

import pytest

from tests.support.samples import PHASE
from tests.support.site import PASSWORD, Person


def test_a_form_needs_its_own_sessions_token(site):
    site.apply()
    person, rival = site.user("team-a"), site.user("rival")
    upload = {"files": {"file": ("a.zip", site.samples.results().read_bytes())}}
    for path, extra in (("/account/tokens", {}), (f"{PHASE}/submissions", upload)):
        for data in ({}, {"csrf_token": rival.csrf_token()}, {"csrf_token": "é"}):
            assert person.browser.post(path, data=data, **extra).status_code == 403
        own = {"csrf_token": person.csrf_token()}
        assert (
            person.browser.post(path, data=own, headers={"Sec-Fetch-Site": "cross-site"}, **extra).status_code
            == 403
        )
        assert person.browser.post(path, data=own, **extra).status_code == 200


def test_logging_in_needs_a_token_too(site):
    site.user("team-a")
    assert (
        site.anonymous.browser.post("/login", data={"name": "team-a", "password": PASSWORD}).status_code
        == 403
    )


def test_the_api_takes_the_cookie_only_for_reading(site):
    person = site.user("team-a")
    assert person.browser.get("/api/v1/account/tokens").status_code == 200
    assert person.browser.post("/api/v1/account/tokens", json={}).status_code == 401


@pytest.mark.parametrize(
    "target",
    [
        "https://example.org",
        "//example.org",
        "/\\example.org",
        "/\t/example.org",
        "javascript:x",
        "///example.org",
    ],
)
def test_a_log_in_leads_nowhere_else(site, target):
    site.user("team-a")
    answer = Person(site).post_form("/login", name="team-a", password=PASSWORD, next=target, follow=False)
    assert answer.headers["Location"] == "/"


def test_a_log_in_leads_back_to_the_page_that_asked_for_it(site):
    site.apply()
    site.user("team-a")
    visitor = Person(site)
    form = visitor.browser.get(f"{PHASE}/submissions?limit=5").text
    back = re.search(r'name="next" value="(.*?)"', form)[1]
    assert (
        visitor.post_form("/login", name="team-a", password=PASSWORD, next=back).url.raw_path.decode() == back
    )
    assert back == f"{PHASE}/submissions?limit=5"


@pytest.mark.parametrize("path", ["/", "/nowhere", "/api/v1/challenges", "/api/v1/account", "/docs"])
def test_every_answer_has_the_security_headers(site, path):
    headers = site.anonymous.browser.get(path).headers
    policy = headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy
    assert "frame-ancestors 'none'" in policy
    assert not re.search(r"unsafe|\*|https?:", policy)
    assert (headers["X-Content-Type-Options"], headers["Cache-Control"]) == ("nosniff", "no-store")


def test_behind_a_tls_proxy_cookies_are_secure_and_links_are_https(site):
    site.apply()
    person = site.user("team-a")
    forwarded = {"X-Forwarded-Proto": "https", "X-Forwarded-For": "192.0.2.7", "Host": "board.example"}
    proxy = site.client("http://testserver", client=("127.0.0.1", 1), headers=forwarded)
    form = proxy.get("/login")
    visitor = form.headers["Set-Cookie"]
    data = {
        "name": "team-a",
        "password": PASSWORD,
        "csrf_token": re.search(r'token" value="(\w+)', form.text)[1],
    }
    answer = proxy.post(
        "/login", data=data, headers={"Cookie": visitor.split(";")[0]}, follow_redirects=False
    )
    cookie = answer.headers["Set-Cookie"]
    assert cookie.startswith("__Host-maskboard_session=")
    assert {"Secure", "HttpOnly", "SameSite=lax", "Path=/"} <= set(cookie.split("; "))
    assert "max-age" in answer.headers["Strict-Transport-Security"]
    assert person.get("/account/sessions")["items"][0]["label"] == "192.0.2.7"

    files = {"file": site.samples.results().read_bytes()}
    sent = proxy.post(f"/api/v1{PHASE}/submissions", files=files, headers=person.api.headers)
    assert sent.headers["Location"].startswith("https://board.example/api/v1/submissions/")


def test_forwarding_headers_from_a_stranger_are_ignored(site):
    person = site.user("team-a")
    stranger = Person(site)
    stranger.browser = site.client(
        "http://testserver", client=("192.0.2.9", 1), headers={"X-Forwarded-For": "192.0.2.1"}
    )
    stranger.post_form("/login", name="team-a", password=PASSWORD)
    assert person.get("/account/sessions")["items"][0]["label"] == "192.0.2.9"


def test_a_body_past_the_limit_is_refused_with_or_without_a_length(site):
    body = b'{"name": "' + b"a" * 2**21 + b'"}'
    for content in (body, iter([body])):
        answer = site.anonymous.api.post(
            "/login", content=content, headers={"Content-Type": "application/json"}
        )
        assert (answer.status_code, answer.json()["code"]) == (413, "too_large")

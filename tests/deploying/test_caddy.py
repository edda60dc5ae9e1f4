"""The Caddyfile, in a real Caddy with its local authority."""

import json
from concurrent.futures import ThreadPoolExecutor, wait

import httpx2
import pytest

from tests.support import tus
from tests.support.deployment import Deployment
from tests.support.fronts import Caddy
from tests.support.samples import PHASE
from tests.support.services import HOST, free_port, wait_until
from tests.support.site import PASSWORD

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def stack(tmp_path_factory, samples):
    folder = tmp_path_factory.mktemp("caddy")
    with Deployment(folder, login_failures_per_address=2) as site, Caddy(site.port) as caddy:
        site.settings |= {"public_url": caddy.url}
        site.run("challenge", "apply", samples.challenge_file(folder / "challenge.yaml"))
        site.run("user", "create", "team-a", "--password-stdin", stdin=PASSWORD)
        site.serve("--no-worker")
        yield site, caddy


def client(caddy, address=HOST, **headers):
    transport = httpx2.HTTPTransport(verify=caddy.client_context(), local_address=address)
    options = {"headers": headers, "transport": transport, "timeout": 120, "trust_env": False}
    return httpx2.Client(base_url=f"{caddy.url}/api/v1", **options)


def test_a_browser_is_sent_to_https_and_logs_in(stack):
    _, caddy = stack
    plain = httpx2.get(
        f"http://{HOST}:{caddy.http_port}/login", headers={"Host": "localhost"}, trust_env=False
    )
    assert plain.headers["location"].startswith("https://localhost")
    with client(caddy) as browser:
        form = browser.get(f"{caddy.url}/login")
        assert "max-age" in form.headers["strict-transport-security"]
        token = form.text.partition('name="csrf_token" value="')[2].partition('"')[0]
        browser.post(form.url, data={"name": "team-a", "password": PASSWORD, "csrf_token": token})
        assert browser.get(f"{caddy.url}/account").status_code == 200
        assert {cookie.secure for cookie in browser.cookies.jar} == {True}


def test_one_users_failures_lock_out_nobody_else(stack):
    def log_in(address, name, **headers):
        with client(stack[1], address, **headers) as api:
            return api.post("/login", json={"name": name, "password": PASSWORD}).status_code

    assert [log_in("127.0.0.2", f"nobody-{number}") for number in range(3)] == [401, 401, 429]
    assert log_in("127.0.0.2", "nobody", **{"X-Forwarded-For": "192.0.2.7"}) == 429
    assert log_in("127.0.0.3", "team-a") < 300


def test_a_cut_upload_resumes_and_a_long_poll_brings_its_score(stack, samples):
    site, caddy = stack
    [token], content = site.tokens("team-b"), samples.results().read_bytes()
    half = len(content) // 2
    with client(caddy, Authorization=f"Bearer {token}") as api, ThreadPoolExecutor() as pool:
        url = httpx2.URL(tus.begin(api, len(content)).headers["Location"])
        head = tus.PATCH | {"Host": url.netloc.decode(), "Authorization": f"Bearer {token}"}
        head |= {"Upload-Offset": 0, "Content-Length": len(content)}
        lines = [f"PATCH {url.path} HTTP/1.1", *(f"{name}: {value}" for name, value in head.items()), "", ""]
        with caddy.connect() as connection:
            connection.sendall("\r\n".join(lines).encode() + content[:half])
            connection.settimeout(2)
            with pytest.raises(TimeoutError):  # the server is waiting for the rest
                connection.recv(1)
        offset = wait_until(lambda: tus.offset_of(api, url))
        assert offset <= half
        tus.append(api, url, offset, content[offset:]).raise_for_status()
        sent = tus.use(api, str(url), f"{PHASE}/submissions")

        poll = pool.submit(api.get, sent.url.join(sent.headers["Location"]), params={"wait": 60})
        assert not wait([poll], timeout=2).done
        site.worker()
        assert poll.result().json()["status"] == "finished"


def test_doctor_reaches_the_site_through_it(stack):
    site, caddy = stack
    said = site.command("doctor", SSL_CERT_FILE=caddy.authority).stdout
    assert f"ok     Public address: {caddy.url} answers" in said


def test_an_outage_puts_no_secret_link_in_its_log():
    with Caddy(free_port()) as caddy, client(caddy, Referer="https://localhost/reset/s3cret") as api:
        assert api.get("/invitations/s3cret").status_code == 502
        wait_until(lambda: '"status":502' in caddy.log.read_text())
        assert "s3cret" not in caddy.log.read_text()
        # The Compose file's health check asks for this.
        assert json.loads(httpx2.get(f"http://{caddy.admin}/config/", trust_env=False).text)["apps"]
